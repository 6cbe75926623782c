"""The back office, as staff use it."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.api import Operator
from tests.support.table_page import watched_page

DESKTOP = {"width": 1280, "height": 800}


@contextmanager
def office_page(browser, url):
    """Also fails on a script's own alert, or a request to another host. The browser's zone is nobody's choice."""
    with watched_page(browser, viewport=DESKTOP, timezone_id="Pacific/Auckland") as page:
        strays = []
        page.set_default_timeout(20_000)
        page.on("dialog", lambda dialog: (strays.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: url in sent.url or strays.append(sent.url))
        yield page
        assert strays == []


def hire(api: Operator, name, role="admin"):
    """Issue a named key, which `role=name` then uses."""
    issued = api.post("/keys", {"role": role, "name": name}).ok()
    api.keys[name] = issued["key"]
    return issued["key_id"]


def visit(page, api, address=None, role="auditor"):
    page.goto("about:blank")
    page.goto(f"{api.url}/console#key={api.keys[role]}")
    page.get_by_role("heading", name="Floor", exact=True).wait_for()
    if address:
        page.goto(f"{api.url}/console#{address}")


def menu(page, name):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=name).click()
    page.get_by_role("heading", name=name, exact=True, level=1).wait_for()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value


def downloaded(page, name):
    return download(page, name).path().read_bytes()


def rows(page, name):
    return page.get_by_role("table", name=name, exact=True).locator("tbody tr")


def begin(page, name, fields=None):
    """Open an action's dialog, and fill in fields by their labels."""
    press(page, name)
    dialog = page.get_by_role("dialog")
    dialog.wait_for()
    fill(dialog, fields or {})
    return dialog


def fill(scope, fields):
    for label, value in fields.items():
        control = scope.locator(f'label:has(> span:text-is("{label}")) > :is(input, select)').first
        if control.evaluate("it => it.tagName") == "SELECT":
            control.select_option(label=value)
        else:
            control.fill(value)


def shows_effect(dialog, *changes):
    """Each change is (what, before, after), and there is no other."""
    expect(rows(dialog, "What will change").locator("td")).to_have_text(
        [cell for change in changes for cell in change]
    )


def confirm(dialog, reason="as agreed"):
    """With a double click, as some people do."""
    if reason:
        dialog.locator("textarea").fill(reason)
    dialog.locator("button.primary").dblclick()


def finish(dialog, reason="as agreed"):
    confirm(dialog, reason)
    expect(dialog.page.locator("#tray")).to_contain_text("✓")


def latest_change(api):
    entry = api.get("/journal?limit=1").ok()["entries"][0]
    return entry["type"], entry["by_name"], entry["reason"]
