"""The main flows in Firefox. The other browser tests use Chromium."""

import pytest

from tests.support.firefox import firefox
from tests.support.table_page import link, seated

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as opened:
        yield opened


def deal_alone(tab):
    """The page adds a seed of its own, so the winner is not known."""
    tab.click("[data-spot=banker][aria-disabled=false]")
    tab.click("#place[aria-disabled=false]")
    tab.shows("#result", "1")
    tab.click("#open-recall")
    tab.shows("#history .mark", "✓")
    tab.click("#recall .close")


def test_a_player_reads_the_help_bets_sees_the_replay_and_sets_a_limit(tab, stack):
    api = stack.operator(sandbox=True)
    tab.goto(seated(api))
    tab.click("#open-help")
    tab.shows("[data-wager=banker]", "98.9421%")
    tab.click("#help .close")

    api.open()
    tab.click("[data-spot=banker][aria-disabled=false]")
    tab.click("#place[aria-disabled=false]")
    tab.shows("#notice", "Bet of 1.00 EUR placed on round 1.")
    api.deal(1)
    tab.shows("#result", "Banker wins 9 to 6")
    tab.shows("#balance", "100.95 EUR")
    tab.shows("#net", "+0.95 EUR")
    tab.shows("#mark", "✓ Verified")

    tab.click("#open-recall")
    tab.click("#history li button")
    tab.shows(".replay", "Won 0.95 EUR")
    tab.shows("#replay .mark", "✓ Verified")
    tab.click("#recall .close")

    tab.click("#open-safer")
    tab.click("#limit-kind [value='loss week']")
    tab.type("#limit-amount", "1,234.50")
    tab.click("#set-limit")
    tab.click("#safer-yes")
    tab.shows("#own-limits", "Weekly loss limit: 1,234.50 EUR")
    assert api.get("/players/ann/protection").ok()["own_limits"]["EUR"]["loss"] == {"week": 123_450}


def test_solo_play_in_danish(tab, api):
    api.table(solo=True)
    api.deposit("ann", 10_000)
    tab.goto(link(api, lang="da"))
    tab.shows("#balance", "100,00 €")
    deal_alone(tab)
    (bet,) = api.get("/players/ann/bets").ok()["bets"]
    assert (bet["status"], bet["wagers"]) == ("settled", {"banker": 100})


def test_free_play_in_finnish(tab, api):
    api.table()
    tab.goto(api.post("/sessions/free", {"table": "t", "lang": "fi"}).ok()["url"])
    tab.shows("#free-play", "ILMAISPELI")
    deal_alone(tab)
    tab.click("#open-safer")
    tab.shows("#safer", "koskevat rahapelejä")
