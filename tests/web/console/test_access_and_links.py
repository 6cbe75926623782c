"""Who sees what in the back office, and what its links and forms must withstand."""

from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from tests.support.axe import serious_faults
from tests.support.back_office import download, fill, hire, menu, press, rows, visit
from tests.support.waiting import until

pytestmark = pytest.mark.browser


def asks_for_a_key(page, why=None):
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    expect(page.get_by_role("navigation", name="Sections")).to_be_hidden()
    if why:
        expect(page.get_by_role("main")).to_contain_text(why)


def test_going_back_after_signing_out_asks_for_a_key(page, api):
    api.table()
    visit(page, api, "/exports")
    page.evaluate("addEventListener('pageshow', (event) => (window.wasCached = event.persisted))")
    page.get_by_role("link", name="offline verifier").click()
    page.wait_for_url("**/verifier")
    page.goto(f"{api.url}/console")
    press(page, "Sign out")
    asks_for_a_key(page)
    # Playwright loses track of a page that comes out of the cache, so ask the browser itself.
    browser = page.context.new_cdp_session(page)
    history = browser.send("Page.getNavigationHistory")
    browser.send(
        "Page.navigateToHistoryEntry", {"entryId": history["entries"][history["currentIndex"] - 2]["id"]}
    )

    def restored():
        state = "window.wasCached && document.querySelector('h1') && document.body.innerText"
        with suppress(Error):
            return browser.send("Runtime.evaluate", {"expression": state})["result"].get("value")

    text = until(restored)
    assert ("API key" in text, "Export" in text, "Sign out" in text) == (True, False, False)


def test_a_link_of_another_operator_shows_a_warning_and_no_coup(page, api, stack):
    other = stack.operator()
    for each in (api, other):
        each.table()
        each.settled(each.deal(each.open())["round"])
    visit(page, api, "/tables/t/rounds/1")
    assert download(page, "Proof of this coup").suggested_filename == f"{api.name}-proof-t-1.json"
    shared = page.url
    visit(page, other)
    page.goto(shared)
    expect(page.get_by_role("alert")).to_contain_text(f"is for {api.name}, but your key is for {other.name}")
    expect(page.get_by_role("region", name="Replay")).to_have_count(0)
    press(page, "Sign in with another key")
    asks_for_a_key(page, f"This link is for the operator {api.name}")
    assert serious_faults(page) == []
    page.get_by_label("API key").fill(api.keys["auditor"])
    press(page, "Sign in")
    expect(page.get_by_role("heading", level=1)).to_have_text("Replay of round 1")


def test_a_player_s_token_and_a_key_that_was_just_revoked_get_the_sign_in_page(page, api):
    token = api.session("ann").keys["admin"]
    page.goto(f"{api.url}/console#key={token}")
    asks_for_a_key(page, "That is a player's token")
    page.reload()
    page.get_by_label("API key").fill(token)
    press(page, "Sign in")
    asks_for_a_key(page, "That is a player's token")

    key_id = hire(api, "Leaver", "auditor")
    visit(page, api, "/exports", "Leaver")
    page.get_by_role("heading", name="Exports").wait_for()
    api.post(f"/keys/{key_id}/revoke").ok()
    press(page, "Export everything")
    asks_for_a_key(page, "That key is not valid, or no longer is.")
    expect(page.locator("#tray")).to_be_empty()


def test_from_after_until_keeps_the_form_and_says_so(page, api):
    visit(page, api, "/players/ann")
    fill(page, {"From (UTC)": "2026-02-01T00:00", "Until (UTC)": "2026-01-01T00:00"})
    press(page, "Show period")
    expect(page.get_by_text("“From” is after “Until”.")).to_be_visible()
    expect(page.get_by_label("From (UTC)")).to_have_value("2026-02-01T00:00")
    page.goto(f"{api.url}/console#/players/ann?from=2026-04-01T00:00&to=2026-03-01T00:00")
    expect(page.get_by_role("alert")).to_contain_text("“From” is after “Until”.")
    expect(page.get_by_label("From (UTC)")).to_have_value("2026-04-01T00:00")


def test_all_of_105_tables_are_listed_and_offered(page, api):
    for number in range(105):
        api.table(f"t{number:03}")
    visit(page, api)
    expect(rows(page, "Floor")).to_have_count(105)
    menu(page, "Tables")
    expect(rows(page, "Tables")).to_have_count(105)
    for name in ("Search", "Audits", "Exports", "Revenue"):
        menu(page, name)
        expect(page.locator("datalist option")).to_have_count(105)


def test_a_long_download_shows_its_progress_and_is_cancelled(page, api):
    visit(page, api, "/exports")
    page.get_by_role("heading", name="Exports").wait_for()
    # A body that never ends, and fails as a real one does when its request is aborted.
    page.evaluate("""() => {
      const real = fetch;
      window.fetch = async (url, options) => !url.endsWith("/export") ? real(url, options) :
        new Response(new ReadableStream({ start(body) {
          body.enqueue(new Uint8Array(2_500_000));
          options.signal.onabort = () => body.error(window.wasAborted = true);
        } }));
    }""")
    press(page, "Export everything")
    menu(page, "Floor")
    expect(page.locator("#tray")).to_contain_text(f"{api.name}-export.zip2.5 MB so far")
    press(page, "Cancel")
    expect(page.locator("#tray")).to_be_empty()
    assert page.evaluate("window.wasAborted")


def test_an_auditor_is_offered_no_change_and_no_page_is_wider_than_a_phone(page, api):
    api.table()
    api.deposit("ann", 1000).ok()
    bet = api.bet(api.open(), "ann", {"tie": 100}).ok()["bet"]
    api.post(f"/bets/{bet}/adjustments", {"amount": 5, "reason": "x" * 300}, key="k").ok()
    api.post("/approvals/adjustment", {"bet": bet, "amount": 5, "reason": "more"}).ok()
    api.post("/thresholds", {"currency": "EUR", "large_win": 7, "reason": "policy"}).ok()
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, api)
    for address, title in {
        "tables/t/settings": "Table t",
        "players/ann": "Player ann",
        f"bets/{bet}": "Replay of round 1",
        **{
            name.lower(): name
            for name in ("Floor", "Approvals", "Revenue", "Journal", "Keys", "Settings", "System")
        },
    }.items():
        page.goto(f"{api.url}/console#/{address}")
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        assert page.locator("main button[aria-haspopup=dialog]").count() == 0, address
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
    visit(page, api, role="admin")
    assert page.locator("main button[aria-haspopup=dialog]").count() == 4
