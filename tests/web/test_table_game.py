"""The game on the table page: results, sound, the shoe, changed rules, links, solo play and free play."""

import hashlib
import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.table_page import bet_on_banker, hold_the_dealer, lay, link, seated, stakes

pytestmark = pytest.mark.browser

# Counts the notes that the page plays. Only the sound of a win reaches 1,047 Hz.
LISTENING = """window.pitches = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { pitches.push(this.frequency.value); start.call(this, at); };"""


def test_each_wager_shows_its_payout_and_only_a_return_above_the_stake_is_celebrated(page, sandbox):
    page.add_init_script(LISTENING)
    # A payout that comes after the result's time in view makes no sound.
    hold_the_dealer(page)
    sandbox.deposit("ann", 10_000)
    for table, on_player, celebrated in (("loss", 500, 0), ("win", 50, 2)):
        sandbox.table(table, sandbox_seed="s1")
        sandbox.bet(sandbox.open(table), "ann", {"player": on_player}, table).ok()
        page.goto(link(sandbox, table=table))
        expect(page.locator("#table-name")).to_have_text(table)
        bet_on_banker(page, 1)
        sandbox.deal(1, table)
        expect(page.locator(".payout")).to_have_text([f"Lost {on_player / 100:.2f}", "Paid 1.95"])
        expect(page.locator(".return.won, .payout.won")).to_have_count(celebrated)
        assert (1047 in page.evaluate("pitches")) == bool(celebrated)
        if not celebrated:
            expect(page.locator("#result")).to_contain_text("You get back 1.95 EUR of your 6.00 EUR")


def test_sound_that_is_turned_off_stays_off(page, sandbox):
    page.add_init_script(LISTENING)
    page.goto(seated(sandbox))
    sandbox.open()
    lay(page, "banker")
    assert page.evaluate("pitches")
    page.get_by_role("button", name="Sound", pressed=True).click()
    page.reload()
    bet_on_banker(page, 1)
    expect(page.get_by_role("button", name="Sound", pressed=False)).to_be_visible()
    assert page.evaluate("pitches") == []


def test_a_result_stays_in_view_before_the_next_coup_is_dealt(page, sandbox):
    release = hold_the_dealer(page)
    page.goto(seated(sandbox))
    expect(page.locator("#balance")).to_have_text("100.00 EUR")
    sandbox.deal(sandbox.open())
    expect(page.locator("#result")).to_contain_text("Round 1:")
    sandbox.deal(sandbox.open())
    sandbox.bet(sandbox.open(), "ann", {"tie": 100}).ok()
    expect(stakes(page, "placed")).to_have_text(["1"])
    expect(page.locator("#result")).to_contain_text("Round 1:")
    release()
    expect(page.locator("#result")).to_contain_text("Round 2:")


def test_the_shuffle_the_burn_and_the_cut_card_are_shown(page, sandbox):
    page.goto(seated(sandbox, rules={"decks": 6, "cut_card": 260}))
    shoe = page.locator("#shoe-words")
    expect(shoe).to_have_text("A new shoe is shuffled for the next round")
    number = sandbox.open()
    expect(shoe).to_have_text(
        f"Shoe 1 shuffled, cut card placed, {len(sandbox.events('card_drawn'))} cards burned"
    )
    while sandbox.get("/tables/t").ok()["live_shoe"]["cards_left"] > 260:
        sandbox.deal(number)
        number = sandbox.open()
    page.reload()
    expect(shoe).to_have_text("The cut card is out: the shoe's last round")


def test_changed_rules_are_announced_before_the_next_bet_also_to_a_player_who_was_away(page, sandbox):
    url, changes = seated(sandbox, rules={"shuffle_every_coup": True}), page.locator("#changes li")
    page.goto(url)
    expect(page.locator("#balance")).to_have_text("100.00 EUR")
    sandbox.post(
        "/tables/t/rules", {"rules": {"pays": {"tie": {"win": "9:1"}}}, "limits": {"max": 5_000}}
    ).ok()
    sandbox.open()
    expect(changes).to_have_text(
        ["Tie now pays 9:1 (before: 8:1).", "The table: the maximum is now 50.00 EUR (before: unlimited)."]
    )
    page.keyboard.press("Escape")
    page.get_by_role("button", name="I understand").click()
    bet_on_banker(page, 1)

    later = page.context.new_page()
    page.close()
    sandbox.deal(1)
    sandbox.post("/tables/t/rules", {"rules": {"ties": "lost"}}).ok()
    later.goto(link(sandbox))
    expect(later.get_by_role("dialog").locator("li")).to_have_text(
        ["A tie now loses bets on Player and Banker."]
    )


def test_the_table_has_its_name_and_the_operator_s_links(page, sandbox):
    links = {name: f"https://casino.example/{name}" for name in ("lobby", "terms", "privacy", "help")}
    seated(sandbox, name="<b>Salon</b> Privé")
    sandbox.post("/page", {f"{name}_url": links[name] for name in ("terms", "privacy", "help")}).ok()
    page.goto(link(sandbox, lobby_url=links["lobby"]))
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Salon</b> Privé")
    expect(page.get_by_role("link", name="Back to the lobby")).to_have_attribute("href", links["lobby"])
    page.get_by_role("button", name="Menu").click()
    assert page.locator("#menu .links a").evaluate_all("all => all.map((a) => a.href)") == list(
        links.values()
    )


def test_a_solo_player_deals_from_a_shoe_with_their_own_seed(page, sandbox):
    url = seated(sandbox, solo=True)
    own = re.search("table=([^&]+)", url)[1]
    page.goto(url)
    page.get_by_role("button", name="Menu").click()
    page.get_by_label("Your seed").fill("my own")
    page.keyboard.press("Enter")
    expect(page.locator("#seed-notice")).to_contain_text("shoe 1")
    page.keyboard.press("Escape")
    lay(page, "banker")
    page.get_by_role("button", name="Deal · 1.00").dblclick()
    expect(page.locator(".payout")).to_have_count(1)
    expect(page.locator("#mark")).to_have_text("✓ Verified")
    seeds = [each["data"]["seed_hash"] for each in sandbox.events("client_seed_added", f"tables/{own}")]
    assert seeds == [hashlib.sha256(b"my own").hexdigest()]
    assert len(sandbox.events("round_opened", f"tables/{own}")) == 1

    # A round that was left open with a bet is there on return.
    player = sandbox.session("ann")
    player.bet(player.open(own), "ann", {"tie": 500}, own).ok()
    page.reload()
    page.get_by_role("button", name="Deal · 5.00").click()
    expect(page.locator("#result")).to_contain_text("Round 2:")


def test_free_play_is_the_same_game_and_is_marked_even_over_a_panel(page, sandbox):
    sandbox.table(solo=True)
    page.goto(sandbox.post("/sessions/free", {"table": "t"}).ok()["url"])
    lay(page, "banker")
    page.locator("#place").click()
    expect(page.locator(".return")).to_contain_text("FUN")
    expect(page.locator("#mark")).to_have_text("✓ Verified")
    expect(page.locator("#free-play")).to_be_in_viewport()
    page.get_by_role("button", name="Menu").click()
    expect(page.locator("#commitments")).to_contain_text("Your seed in shoe 1")
    assert "Free play" in page.locator("#menu").evaluate(
        "(menu) => getComputedStyle(menu, '::before').content"
    )


def test_new_limits_are_announced_after_the_round_and_a_bet_under_them_is_verified(page, sandbox):
    page.goto(seated(sandbox, limits={"min": 100, "max": 100}))
    bet_on_banker(page, sandbox.open())
    sandbox.post("/tables/t/limits", {"limits": {"max": 5_000}, "reason": "evening"}).ok()
    page.locator("#open-help").click()
    expect(page.locator("#help .caution")).to_have_text([re.compile("limits change with the next round")])
    page.keyboard.press("Escape")
    sandbox.deal(1)
    expect(page.locator("#changes li")).to_have_text(
        "The table: the maximum is now 50.00 EUR (before: 1.00 EUR)."
    )
    page.get_by_role("button", name="I understand").click()
    sandbox.open()
    lay(page, "banker", "banker")
    page.locator("#place").click()
    expect(stakes(page, "placed")).to_have_text(["2"])
    sandbox.deal(2)
    expect(page.locator("#result")).to_contain_text(re.compile("Round 2: .* · "))
    expect(page.locator("#mark")).to_have_text("✓ Verified")


def test_a_shoe_that_is_ended_early_has_a_last_round(page, sandbox):
    page.goto(seated(sandbox))
    sandbox.open()
    sandbox.post("/tables/t/end-shoe", {"reason": "new rules"}).ok()
    expect(page.locator("#shoe-words")).to_have_text("The casino ends this shoe early: its last round")
    sandbox.deal(1)
    expect(page.locator("#mark")).to_have_text("✓ Verified")
    sandbox.open()
    expect(page.locator("#shoe-words")).to_contain_text("Shoe 2 shuffled")


def test_the_page_opens_between_a_shuffle_and_the_first_round(page, sandbox):
    url = seated(sandbox)
    sandbox.open()
    table = sandbox.get("/tables/t").ok() | {"round": None}
    frames = [{"type": "table", "data": table}, {"type": "balances", "data": {"balances": {}}}]
    body = "".join(f"data: {json.dumps(each)}\n\n" for each in frames)
    page.route("**/view", lambda route: route.fulfill(body=body))
    page.goto(url)
    expect(page.locator("#shoe-words")).to_have_text("Shoe 1 shuffled, cut card placed")
