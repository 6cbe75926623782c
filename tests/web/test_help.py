"""The help is made from the table's own rules."""

import pytest
from playwright.sync_api import expect

from sabot.game.presets import PRESETS, SIDE_BETS
from tests.support.table_page import link

pytestmark = pytest.mark.browser

SAID_BY_PRESET = {
    "standard": ["0.95:1", "commission of 5%", "On a tie, the stake is returned", "98.9421%"],
    "ties-lose": ["On a tie, the stake is lost.", "89.4265%"],
    "short-tableau": ["96.4911%"],
    "no-commission": ["Banker wins with a total of 6 0.5:1", "in any other way 1:1", "No commission"],
    "ez": ["a total of 7 in three cards returned", "in any other way 1:1", "No commission"],
}


def open_help(page, url):
    page.goto("about:blank")
    page.goto(url)
    page.locator("#open-help").click()
    expect(page.locator("[data-wager=banker] .rtp")).to_contain_text("%")


def says(page, selector, *texts):
    for text in texts:
        expect(page.locator(selector)).to_contain_text(text, use_inner_text=True)


def agrees_with_the_api(page, api, table):
    """Returns the drawing table as it is written."""
    spots = api.get(f"/tables/{table}/odds").ok()["spots"]
    shown = page.locator("[data-wager]").evaluate_all(
        """(all) => all.map((each) => [each.dataset.wager,
             [...each.querySelectorAll(".chance dd, .rtp dd")].map((figure) => figure.textContent)])"""
    )
    assert dict(shown) == {
        spot: [f"{odds['win']:.2%}", f"{odds['return']:.4f}%"] for spot, odds in spots.items()
    }
    return [row.split("\t") for row in page.locator("#help-drawing tbody tr").all_inner_texts()]


def test_each_preset_reads_differently_and_needs_no_money(page, api):
    assert SAID_BY_PRESET.keys() == PRESETS.keys()
    drawing = {}
    for preset, texts in SAID_BY_PRESET.items():
        api.table(preset, rules={"preset": preset}, acknowledge=["player"])
        open_help(page, link(api, table=preset))
        says(page, "[data-wager=banker]", *texts)
        says(page, "#help-drawing", f"Banker draws on totals of 0–{2 if preset == 'short-tableau' else 5},")
        says(page, "#help-shoe", "8 decks", "416 cards", "that many more are burned", "14 cards from the end")
        expect(page.locator("#help .caution")).to_have_count(0)
        drawing[preset] = agrees_with_the_api(page, api, preset)
    assert drawing["standard"][2:] == [
        ["2", "always", "never"],
        ["3", "0–7 and 9", "8"],
        ["4", "2–7", "0, 1, 8 and 9"],
        ["5", "4–7", "0–3, 8 and 9"],
        ["6", "6 and 7", "0–5, 8 and 9"],
        ["7", "never", "always"],
    ]
    assert drawing["short-tableau"][3::3] == [["3", "always", "never"], ["6", "never", "always"]]


def test_custom_rules_are_all_explained(page, api):
    rules = {
        "decks": 6,
        "burn": False,
        "shuffle_every_coup": True,
        "ties": "naturals-returned",
        "rounding": "refuse",
        "side_bets": list(SIDE_BETS),
        "last_coups": {"dragon_7": 50},
        "pays": {"tie": {"win": "5:1"}, "banker": {"win": "39:40"}},
        "abandon_after_seconds": 120,
    }
    limits = {"min": 200, "max": 50_000, "spots": {"tie": {"min": 100, "max": 2500}}, "both_hands": False}
    api.table(name="<b>Salon</b>", rules=rules, limits=limits, acknowledge=["tie"])
    api.post("/page", {"terms_url": "https://casino.example/terms"}).ok()
    open_help(page, link(api))
    agrees_with_the_api(page, api, "t")
    says(page, "[data-wager=banker]", "commission of 2.5%", "unless both hands", "multiple of 0.40 EUR")
    says(page, "[data-wager=banker]", "Minimum 2.00 EUR Maximum 500.00 EUR")
    says(page, "[data-wager=tie]", "5:1", "Minimum 1.00 EUR Maximum 25.00 EUR", "less than 75%")
    expect(page.locator("#help .caution")).to_have_count(1)
    says(page, "[data-wager=dragon_7]", "40:1", "up to deal 50")
    says(page, "[data-wager=perfect_pair]", "200:1 The first two cards of only one hand")
    says(page, "[data-wager=banker_bonus]", "Banker wins by 9 points, without a natural 30:1")
    says(page, "#help-wagers", "never rounded", "cannot bet on both Player and Banker")
    says(page, "#help-shoe", "312 cards", "No cards are burned", "for every deal")
    says(page, "#help-interruptions", "after 2 minutes")
    says(page, "#help-about", "<b>Salon</b>", f"Sabot {api.session('ann').get('/session').ok()['version']}")
    expect(page.locator("#help a")).to_have_attribute("href", "https://casino.example/terms")


def test_the_odds_are_fetched_only_for_a_reader_and_again_after_a_change_of_rules(page, api):
    api.table(rules={"shuffle_every_coup": True})
    number, asked = api.open(), []
    page.on("response", lambda reply: reply.ok and reply.url.endswith("/odds") and asked.append(reply))
    page.goto(link(api))
    expect(page.locator("#net")).to_have_text("0.00 EUR")
    assert asked == []
    page.locator("#open-help").click()
    says(page, "[data-wager=banker]", "98.9421%")
    api.post("/tables/t/rules", {"rules": {"preset": "no-commission"}}).ok()
    says(page, "#help", "change with the next shoe", "98.9421%")
    api.settled(api.deal(number)["round"])
    api.open()
    says(page, "[data-wager=banker]", "98.5419%", "No commission")
    assert len(asked) == 2
