"""The clock, the net result, reality checks, and the limits that a player sets."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import peers
from tests.support.table_page import bet_on_banker, hold_the_dealer, lay, link, seated

pytestmark = pytest.mark.browser

MINUTE_MS = 60_000


def protection(api):
    return api.get("/players/ann/protection").ok()


def ask_for_limit(page, which, amount):
    page.locator("#limit-kind").select_option(which)
    page.locator("#limit-amount").fill(amount)
    page.locator("#set-limit").click()


def test_the_net_result_waits_for_the_cards_and_survives_a_reload(page, sandbox):
    seated(sandbox)
    # A bet from before the session does not count.
    sandbox.bet(sandbox.open(), "ann", {"tie": 700}).ok()
    page.emulate_media(reduced_motion="no-preference")
    release = hold_the_dealer(page)
    page.goto(link(sandbox))
    expect(page.locator("#net")).to_have_text("0.00 EUR")
    bet_on_banker(page, 1)
    expect(page.locator("#clock")).to_have_text(re.compile(r"^\d\d:\d\d$"))
    page.locator("#open-recall").click()
    expect(page.locator("#history strong")).to_have_text(["In play: 1.00 EUR", "In play: 7.00 EUR"])
    sandbox.settled(sandbox.deal(1)["round"])
    # The view is in order, so once this bet is shown, the page has also been told of the payout.
    sandbox.bet(sandbox.open(), "ann", {"tie": 200}).ok()
    expect(page.locator("#history strong")).to_have_text([f"In play: {each}.00 EUR" for each in (2, 1, 7)])
    expect(page.locator("#net")).to_have_text("0.00 EUR")
    page.locator("#history li button").nth(1).click()
    expect(page.locator(".replay .outcome")).to_have_text("In play: 1.00 EUR")
    release()
    expect(page.locator("#net")).to_have_text("+0.95 EUR")
    expect(page.locator(".replay .outcome")).to_have_text("Won 0.95 EUR")
    page.reload()
    expect(page.locator("#net")).to_have_text("+0.95 EUR")


def test_a_reality_check_waits_for_the_round_and_must_be_answered(page, sandbox):
    seated(sandbox)
    sandbox.post("/page", {"reality_check_minutes": 20}).ok()
    page.clock.install()
    page.goto(link(sandbox, lobby_url="https://casino.example/lobby"))
    bet_on_banker(page, sandbox.open())
    check = page.locator("#reality-check")
    page.clock.fast_forward(20 * MINUTE_MS)
    expect(page.locator("#session-length")).to_have_text(re.compile(r"^2\d min$"))
    expect(check).to_be_hidden()
    sandbox.settled(sandbox.deal(1)["round"])
    expect(page.locator("#net")).to_have_text("+0.95 EUR")
    expect(check).to_contain_text(
        "Staked 1.00 EUR Paid to you 1.95 EUR Net result +0.95", use_inner_text=True
    )
    expect(page.locator("#reality-leave")).to_have_attribute("href", "https://casino.example/lobby")
    for _ in range(3):
        page.keyboard.press("Escape")
    page.locator("#reality-history").click()
    expect(page.locator("#history strong")).to_have_text("Won 0.95 EUR")
    page.locator("#recall .close").click()
    # The dialog covers the table. Even a tap that gets past it cannot bet.
    sandbox.open()
    page.locator("[data-spot=banker][aria-disabled=false]").dispatch_event("click")
    expect(page.locator(".stake.laid")).to_have_count(1)
    expect(page.locator("#place")).to_have_attribute("aria-disabled", "true")
    page.locator("#reality-continue").click()
    page.locator("#place").click()
    expect(page.locator("#notice")).to_have_text("Bet of 1.00 EUR placed on round 2.")


def test_a_solo_player_chooses_the_interval_and_can_stop_where_there_is_no_lobby(page, api):
    api.table(solo=True)
    api.deposit("ann", 10_000)
    page.clock.install()
    page.goto(link(api))
    page.locator("#open-safer").click()
    expect(page.locator("#reality-minutes")).to_have_value("60")
    page.locator("#reality-minutes").select_option("10")
    page.reload()
    lay(page, "banker")
    page.locator("#place").click()
    expect(page.locator("#result")).to_contain_text("Round 1")
    page.clock.fast_forward(10 * MINUTE_MS)
    expect(page.locator("#reality-check")).to_contain_text("Staked 1.00 EUR", use_inner_text=True)
    page.locator("#reality-leave").click()
    expect(page.locator("#reality-check")).to_contain_text("You have stopped playing")
    expect(page.locator("#reality-check button")).to_have_count(0)


def test_a_limit_is_typed_the_local_way_confirmed_and_raised_only_later(page, sandbox):
    seated(sandbox)
    sandbox.post("/players/ann/limits", {"currency": "EUR", "stake": {"week": 9000}}).ok()
    sandbox.bet(sandbox.open(), "ann", {"tie": 500}).ok()
    page.goto(link(sandbox, lang="da"))
    page.locator("#open-safer").click()
    limits, question = page.locator("#own-limits"), page.locator("#safer-question")
    expect(limits).to_contain_text("5,00 € brugt, 85,00 € tilbage")
    expect(limits.get_by_role("button")).to_have_count(0)
    ask_for_limit(page, "loss day", "1,234.50")
    expect(page.locator("#limit-fault")).to_contain_text("1.250,00")
    ask_for_limit(page, "stake week", "100")
    expect(question).to_contain_text("Kasinoets grænse på 90,00 € er lavere")
    page.locator("#safer-no").click()
    ask_for_limit(page, "loss day", "1.234,50")
    expect(question).to_contain_text("1.234,50 €?Grænsen gælder straks")
    assert protection(sandbox)["own_limits"] == {}
    page.locator("#safer-yes").click()
    expect(limits).to_contain_text("Daglig tabsgrænse: 1.234,50 €")
    ask_for_limit(page, "loss day", "2000")
    expect(question).to_contain_text("først om 24 timer")
    page.locator("#safer-yes").click()
    expect(limits).to_contain_text("Hæves til 2.000,00 €")
    page.locator("#remove-loss-day").click()
    page.locator("#safer-yes").click()
    expect(limits).to_contain_text("Fjernes den")
    now = protection(sandbox)
    assert now["own_limits"]["EUR"]["loss"] == {"day": 123_450}
    assert [each["amount"] for each in now["pending_limits"]] == [None]


def test_an_amount_is_read_only_if_it_is_plain(page, stack):
    cases = {
        "en": {"1,234.50": 123_450, "1,234": 123_400, "12,5": 1250, "1.234": None, "1.234,50": None},
        "da": {"1.234,50": 123_450, "1.234": 123_400, "12.5": 1250, "1,234": None, "0.500": None},
        "fi": {"1 234,50": 123_450, "1\xa0234": 123_400, " 7 ": 700, "12 34": None, "1,2,3": None},
    }
    nonsense = dict.fromkeys(["", "0", "0,00", "-5", "1e3", "five", "9" * 20])
    page.goto(f"{stack.url}/bet")
    expect(page.locator("#bet")).to_contain_text("Ask for a new one")
    read = """async ([language, texts, currency]) => {
      const { useCurrencies, useLanguage } = await import("/static/common/language.js");
      useCurrencies({ EUR: 2, JPY: 0 });
      await useLanguage(language);
      const { readAmount } = await import("/static/table/safer/amounts.js");
      return Object.fromEntries(texts.map((text) => [text, readAmount(text, currency)]));
    }"""
    for language, amounts in cases.items():
        assert page.evaluate(read, [language, list(amounts | nonsense), "EUR"]) == amounts | nonsense
    assert page.evaluate(read, ["en", ["1,500", "1.5"], "JPY"]) == {"1,500": 1500, "1.5": None}


def test_a_break_and_a_self_exclusion_are_confirmed_in_words(page, sandbox):
    page.goto(seated(sandbox))
    page.locator("#open-safer").click()
    page.locator("#break-length").select_option(label="7 days")
    page.locator("#ask-break").click()
    expect(page.locator("#safer-question")).to_contain_text("Take a break for 7 days?It starts at once.")
    page.locator("#safer-yes").dispatch_event("click", {"detail": 2})
    expect(page.locator("#safer-yes")).to_be_enabled()
    assert protection(sandbox)["excluded_until"] is None
    page.get_by_role("button", name="Yes, start my break").click()
    expect(page.locator("#exclusion")).to_contain_text("You are taking a break. You cannot bet until")
    left_ms = protection(sandbox)["excluded_until"] - sandbox.session("bo").get("/session").ok()["now"]
    assert round(left_ms / (60 * MINUTE_MS)) == 7 * 24
    page.locator("#exclusion-length").select_option(label="Permanently")
    page.locator("#ask-exclusion").click()
    page.get_by_role("button", name="Yes, exclude me").click()
    expect(page.locator("#exclusion")).to_have_text("You have excluded yourself. This is permanent.")
    assert sandbox.bet(sandbox.open(), "ann", {"tie": 100}).refusal[1] == "player_excluded"


def test_a_remote_wallet_has_no_deposit_limit(page, api):
    api.table()
    with peers.wallet() as wallet:
        peers.connect(api, wallet)
        page.goto(link(api, wallet_token="token"))
        page.locator("#open-safer").click()
        expect(page.locator("#safer")).to_contain_text("Set a deposit limit in your account at the casino")
        expect(page.locator("#limit-kind")).to_contain_text("loss limit")
        expect(page.locator("#limit-kind")).not_to_contain_text("deposit")


def test_a_player_cannot_lengthen_the_operator_s_interval_of_reality_checks(page, sandbox):
    url = seated(sandbox)
    page.goto(url)
    page.locator("#open-safer").click()
    page.locator("#reality-minutes").select_option("30")
    sandbox.post("/page", {"reality_check_minutes": 20}).ok()
    page.reload()
    page.locator("#open-safer").click()
    expect(page.locator("#reality-minutes")).to_have_value("20")
    expect(page.locator("#reality-minutes option")).to_have_text(["10 minutes", "15 minutes", "20 minutes"])


def test_a_solo_player_on_a_break_is_told_that_the_house_deals_their_open_bet(page, sandbox):
    url, player = seated(sandbox, solo=True), sandbox.session("ann")
    own = re.search("table=([^&]+)", url)[1]
    player.post(f"/tables/{own}/client-seeds", {"seed": "mine"}).ok()
    player.bet(player.open(own), "ann", {"tie": 500}, own).ok()
    player.post("/players/ann/break", {"hours": 24}).ok()
    page.goto(url)
    expect(page.locator("#bar")).to_contain_text("the casino deals it within 10 minutes")
    expect(page.locator("#place")).to_have_attribute("aria-disabled", "true")
    page.locator("#take-back").click()
    expect(page.locator("#balance")).to_have_text("100.00 EUR")
    expect(page.locator("#bar")).not_to_contain_text("10 minutes")
