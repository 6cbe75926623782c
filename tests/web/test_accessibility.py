"""axe-core finds nothing serious or critical in the table, its dialogs or a bet's page."""

import pytest
from playwright.sync_api import expect

from tests.support.axe import serious_faults
from tests.support.table_page import lay, link, seated, watched_page

pytestmark = pytest.mark.browser

SCREENS = {"en": (1280, 800), "da": (375, 553), "fi": (844, 340)}


def test_the_checker_finds_a_button_with_no_name(browser):
    with watched_page(browser) as page:
        page.set_content("<button></button>")
        assert any(fault.startswith("button-name") for fault in serious_faults(page))


@pytest.mark.parametrize("language", SCREENS)
def test_the_table(page, sandbox, language):
    url, (width, height) = seated(sandbox), SCREENS[language]
    sandbox.bet(sandbox.open(), "ann", {"banker": 100, "tie": 100}).ok()
    sandbox.settled(sandbox.deal(1)["round"])
    sandbox.open()
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{url}&lang={language}")
    expect(page.locator("#mark .verified")).to_be_visible()
    lay(page, "player")
    assert serious_faults(page) == []


def test_every_dialog_and_a_bet_s_page(browser, stack):
    api, language, faults = stack.operator(sandbox=True), "da", {}
    seated(api, rules={"side_bets": ["player_pair"], "shuffle_every_coup": True})
    api.post("/page", {f"{name}_url": "https://casino.example/" for name in ("terms", "help")}).ok()
    for amount in (5000, 6000):
        api.post("/players/ann/own-limits", {"currency": "EUR", "loss": {"day": amount}}).ok()
    url = link(api, lang=language, lobby_url="https://casino.example/")
    bet = api.bet(api.open(), "ann", {"banker": 100, "tie": 100}).ok()["bet"]
    api.settled(api.deal(1)["round"])
    api.open()
    width, height = SCREENS[language]
    with watched_page(browser, viewport={"width": width, "height": height}) as page:

        def check(shown):
            expect(page.locator(shown).first).to_be_visible()
            faults[shown] = serious_faults(page)

        page.clock.install()
        page.goto(url)
        expect(page.locator("#mark .verified")).to_be_visible()
        for dialog, shown in [
            ("help", "#help .rtp:has-text('%')"),
            ("menu", "#menu"),
            ("scores", "#scores"),
        ]:
            page.locator(f"#open-{dialog}").click()
            check(shown)
            page.keyboard.press("Escape")
        page.locator("#open-recall").click()
        check("#history li")
        page.locator("#history li button").click()
        check(".replay")
        page.keyboard.press("Escape")
        api.post("/tables/t/rules", {"rules": {"preset": "ez"}}).ok()
        api.deal(2)
        api.open()
        check("#changes")
        page.locator("#changes button").click()
        page.clock.fast_forward("01:00:00")
        check("#reality-check")
        page.locator("#reality-limits").click()
        check("#own-limits .caution")
        page.locator("#ask-break").click()
        check("#safer-question")
        page.locator("#safer .close").click()
        page.locator("#reality-continue").click()
        page.route("**/rounds/*/bets", lambda route: route.abort())
        lay(page, "banker")
        page.locator("#place").click()
        expect(page.locator(".stake.sending")).to_be_visible()
        page.goto(link(api, lang=language))
        check("#left-over")
        page.goto(f"{api.url}/bet#bet={bet}&token={api.session('ann').keys['admin']}&lang={language}")
        check("#bet .replay")
    assert {shown: found for shown, found in faults.items() if found} == {}
