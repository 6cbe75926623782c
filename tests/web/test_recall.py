"""A player can see any past bet again."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import peers
from tests.support.table_page import link, seated, watched_page

pytestmark = pytest.mark.browser


@pytest.fixture
def page(browser):
    with watched_page(browser, timezone_id="UTC") as opened:
        yield opened


def says(page, *texts):
    for text in texts:
        expect(page.locator(".replay")).to_contain_text(text, use_inner_text=True)


def test_a_replay_has_the_cards_each_wager_the_commission_and_the_balance(page, sandbox):
    url = seated(sandbox, name="Salon")
    bet = sandbox.bet(sandbox.open(), "ann", {"banker": 2000, "player_pair": 100, "tie": 500}).ok()["bet"]
    sandbox.settled(sandbox.deal(1)["round"])
    sandbox.post(f"/bets/{bet}/adjustments", {"amount": 250, "reason": "slow"}, key="sorry").ok(201)
    page.goto(url)
    page.locator("#open-recall").click()
    page.locator("#history li button").click()
    says(page, "REPLAY", "Won 25.00 EUR", "Banker wins 9 to 6", "Table Salon", bet)
    says(page, "Banker 20.00 EUR 39.00 EUR", "Player pair 1.00 EUR 12.00 EUR", "Tie 5.00 EUR 0.00 EUR")
    says(page, "Total 26.00 EUR 51.00 EUR", "Commission taken 1.00 EUR", "Credited by the casino 2.50 EUR")
    says(page, "Balance before 100.00 EUR Balance after 125.00 EUR")
    placed = datetime.fromtimestamp(sandbox.get(f"/bets/{bet}").ok()["placed_at"] // 1000, UTC)
    says(page, f"{placed:%Y, %H:%M:%S}")
    dealt = page.locator(".replay li").evaluate_all(
        "(all) => all.map((each) => `${each.lastChild.textContent} ${each.firstChild.ariaLabel}`).sort()"
    )
    assert dealt == ["1 3 of clubs", "2 jack of hearts", "3 3 of clubs", "4 3 of spades", "5 6 of hearts"]
    expect(page.locator("#replay .mark")).to_have_text("✓ Verified")
    with page.expect_download() as download:
        page.locator("#save-proof").click()
    assert bet in json.dumps(json.loads(download.value.path().read_text())["events"])
    page.locator("#back-to-bets").click()
    expect(page.locator("#history li button")).to_be_focused()

    token = sandbox.session("ann").keys["admin"]
    page.goto(f"{sandbox.url}/bet#bet={bet}&token={token}&lang=da-DK")
    says(page, "GENVISNING", "Vundet 25,00 €", "Bank vinder 9–6", "Saldo efter 125,00 €")


def test_stakes_that_came_back_are_returned_and_each_bet_has_its_own_currency(page, sandbox):
    url = seated(sandbox, sandbox_seed="s3")
    sandbox.table("yen", currency="JPY", name="Tokyo", sandbox_seed="s1")
    sandbox.deposit("ann", 5000, "JPY")
    sandbox.bet(sandbox.open("yen"), "ann", {"player": 1200}, table="yen").ok()
    sandbox.settled(sandbox.deal(1, "yen")["round"], "yen")
    sandbox.bet(sandbox.open(), "ann", {"banker": 100}).ok()
    sandbox.settled(sandbox.deal(1)["round"])
    sandbox.bet(sandbox.open(), "ann", {"banker": 200}).ok()
    sandbox.post("/tables/t/rounds/2/void", {"reason": "secret", "public_reason": "maintenance"}).ok()
    sandbox.settled(2)
    sandbox.post(f"/bets/{sandbox.bet(sandbox.open(), 'ann', {'tie': 300}).ok()['bet']}/cancel").ok()
    sandbox.bet(3, "ann", {"tie": 400}).ok()
    page.goto(url)
    page.locator("#open-recall").click()
    expect(page.locator("#history strong")).to_have_text(
        [
            "In play: 4.00 EUR",
            "Taken back: 3.00 EUR returned",
            "Round called off: 2.00 EUR returned",
            "No win or loss: 1.00 EUR returned",
            "Lost 1,200 JPY",
        ]
    )
    for outcome, text in [("called off", "maintenance"), ("No win", "1.00 EUR returned"), ("JPY", "Tokyo")]:
        page.locator("#history li button", has_text=outcome).click()
        says(page, text)
        page.locator("#back-to-bets").click()
    page.locator("#history li button", has_text="JPY").click()
    page.locator("#verify-bet").click()
    expect(page.locator("#replay .mark")).to_have_text("✓ Verified")
    page.locator("#back-to-bets").click()
    page.locator("#history li button", has_text="In play").click()
    sandbox.deal(3)
    says(page, "Total 4.00 EUR", "Balance after")


def test_a_tap_is_not_lost_when_the_list_changes_under_the_finger(page, sandbox):
    url = seated(sandbox)
    sandbox.bet(sandbox.open(), "ann", {"banker": 100}).ok()
    page.goto(url)
    page.locator("#open-recall").click()
    page.locator("#history strong").hover()
    page.mouse.down()
    sandbox.deal(1)
    expect(page.locator("#history .mark")).to_have_text("✓ Verified")
    page.mouse.up()
    says(page, "Won 0.95 EUR")


def test_older_bets_come_a_page_at_a_time_or_by_date(page, api):
    api.table()
    api.deposit("ann", 10_000)
    number = api.open()
    for stake in range(1, 46):
        api.bet(number, "ann", {"tie": stake}).ok()
    bets = api.get("/players/ann/bets?order=newest").ok()["bets"]
    page.goto(link(api))
    page.locator("#open-recall").click()
    rows = page.locator("#history strong")
    for _ in range(2):
        page.locator("#older-bets[aria-disabled=false]").click()
    expect(page.locator("#older-bets")).to_have_count(0)
    expect(rows).to_have_text([f"In play: 0.{bet['wagers']['tie']:02} EUR" for bet in bets])
    first, last = (datetime.fromtimestamp(bets[at]["placed_at"] / 1000, UTC) for at in (-1, 0))
    page.locator("#recall-day").fill(f"{first - timedelta(days=1):%F}")
    expect(page.locator("#history")).to_have_text("There are no bets to show.")
    page.locator("#recall-day").fill(f"{last:%F}")
    expect(rows.first).to_have_text(f"In play: 0.{bets[0]['wagers']['tie']:02} EUR")


def test_a_remote_wallet_s_adjustment_is_owed_until_it_is_carried_out_and_a_reversal_is_named(page, sandbox):
    def step(path, **body):
        return sandbox.post(
            f"/bets/{bet}/adjustments{path}", {"reason": "why", **body}, key=path or "k"
        ).ok()["seq"]

    def replay():
        page.locator("#history li button").click()
        says(page, "Compensation granted 7.00 EUR")
        text = " ".join(page.locator(".replay").inner_text().split())
        page.locator("#back-to-bets").click()
        assert "Credited" not in text
        return text

    with peers.wallet() as wallet:
        peers.connect(sandbox, wallet)
        sandbox.table()
        bet = sandbox.bet(sandbox.open(), "ann", {"banker": 100}, wallet_token="token").ok()["bet"]
        sandbox.settled(sandbox.deal(1)["round"])
        credit = step("", amount=700)
        page.goto(link(sandbox, wallet_token="token"))
        page.locator("#open-recall").click()
        assert "Not yet paid to your account 7.00 EUR" in replay()
        step(f"/{credit}/carried-out")
        assert "Not yet" not in replay()
        reversal = step(f"/{credit}/reverse")
        assert "Not yet taken from your account 7.00 EUR" in replay()
        step(f"/{reversal}/carried-out")
        assert "Compensation withdrawn \N{MINUS SIGN}7.00 EUR" in (text := replay())
        assert "Not yet" not in text
