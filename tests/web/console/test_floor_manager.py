"""A floor manager's work in the back office."""

import pytest
from playwright.sync_api import expect

from tests.support.axe import serious_faults
from tests.support.back_office import (
    begin,
    confirm,
    fill,
    finish,
    hire,
    latest_change,
    menu,
    press,
    rows,
    shows_effect,
    visit,
)

pytestmark = pytest.mark.browser


@pytest.fixture
def api(api):
    hire(api, "Maria")
    api.deposit("ann", 100_000).ok()
    return api


def test_a_table_is_opened_and_its_rules_changed_with_their_exact_edges(page, api):
    visit(page, api, role="Maria")
    settings = {"Id": "salon", "Currency": "KWD", "Dealing": "When your system asks", "Maximum": "1.005"}
    dialog = begin(page, "Open a table", settings | {"Start from": "EZ"})
    expect(rows(dialog, "House edges").filter(has_text="Banker")).to_contain_text("1.0183%")
    expect(dialog).to_contain_text(f"Acting as Maria (admin) for {api.name}")
    assert serious_faults(page) == []
    confirm(dialog, "opening night")
    page.get_by_role("heading", name="Table salon").wait_for()
    table = api.get("/tables/salon").ok()
    assert (table["limits"]["max"], table["rules"]) == (1005, api.get("/presets").ok()["presets"]["ez"])
    assert latest_change(api) == ("table_registered", "Maria", "opening night")

    api.open("salon")
    dialog = begin(page, "Change rules", {"Tie pays": "10:1"})
    dialog.get_by_text("Side bets").click()
    dialog.get_by_label("Dragon 7", exact=True).check()
    shows_effect(dialog, ("Tie pays", "8:1", "10:1"), ("Dragon 7 pays", "None", "40:1"))
    expect(rows(dialog, "House edges").nth(2).locator("td")).to_have_text(
        ["Tie", "10:1", "14.3596%", "−4.6716%"]
    )
    dialog.get_by_label("Reason").fill("a promotion")
    press(dialog, "Change the rules")
    accept = dialog.get_by_label("I accept that the Tie wager favours the player by 4.6716%")
    expect(accept).to_be_focused()
    accept.check()
    finish(dialog, "a promotion")
    expect(rows(page, "From the next shoe")).to_have_count(2)
    assert [each["data"]["acknowledged"] for each in api.events("rules_changed", "tables/salon")] == [["tie"]]

    finish(begin(page, "End shoe"), "start the promotion")
    assert api.get("/tables/salon").ok()["live_shoe"]["ended_early"]
    finish(begin(page, "Rename", {"Name": "Salon <b>Privé</b>"}))
    expect(page.get_by_role("heading", level=1)).to_have_text("Salon <b>Privé</b>")
    assert serious_faults(page) == []
    finish(begin(page, "Close"), "the season is over")
    assert api.get("/tables/salon").ok()["status"] == "closed"
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)


def test_a_change_of_limits_sends_only_what_was_changed_and_is_in_the_journal(page, api):
    api.table(
        limits={"min": 100, "max": 50_000, "max_loss": 900_000, "other_currencies": {"USD": {"min": 200}}}
    )
    api.open()
    visit(page, api, "/tables/t/settings", "Maria")
    dialog = begin(page, "Change limits")
    for typed, fault in [
        ("1,500", "write digits"),
        ("20.001", "EUR has 2 decimals"),
        ("0.5", "above the maximum"),
    ]:
        fill(dialog, {"Maximum": typed})
        expect(dialog.get_by_role("status")).to_contain_text(fault)
        expect(dialog.locator("button.primary")).to_be_disabled()
    fill(dialog, {"Maximum": "19.99", "Add a currency": "JPY"})
    fill(dialog.get_by_role("group", name="In JPY"), {"Minimum": "500"})
    shows_effect(dialog, ("Maximum", "500.00 EUR", "19.99 EUR"), ("Minimum in JPY", "None", "500 JPY"))
    api.post("/tables/t/limits", {"limits": {"max_loss": 800_000}, "reason": "a colleague"}).ok()
    finish(dialog, "a quiet night")
    limits = api.get("/tables/t").ok()["next_limits"]
    assert (limits["min"], limits["max"], limits["max_loss"]) == (100, 1999, 800_000)
    assert {code: each["min"] for code, each in limits["other_currencies"].items()} == {
        "USD": 200,
        "JPY": 500,
    }
    expect(rows(page, "From the next round").first).to_contain_text("19.99 EUR")

    page.get_by_role("link", name="Its journal").click()
    entry = rows(page, "Journal").first
    expect(entry.get_by_role("listitem").first).to_have_text("Maximum: 500.00 EUR → became 19.99 EUR")
    expect(entry).to_contain_text("Mariaa quiet night")
    assert serious_faults(page) == []


def test_the_floor_is_live_and_play_is_voided_paused_and_stopped(page, api):
    api.table()
    api.open()
    visit(page, api, role="Maria")
    page.get_by_role("button", name="Pause: t").focus()
    api.bet(1, "ann", {"banker": 1000, "tie": 200}).ok()
    expect(rows(page, "Floor").locator("[data-title=Exposure]")).to_have_text("16.00 EUR")
    expect(rows(page, "Floor")).to_contain_text("ann12.00 EUR")
    expect(page.get_by_role("button", name="Pause: t")).to_be_focused()
    assert serious_faults(page) == []

    dialog = begin(page, "Void round: t", {"What players are told": "Maintenance"})
    shows_effect(dialog, ("Round 1", "Open", "Called off"), ("1 bet", "12.00 EUR at stake", "Refunded"))
    finish(dialog, "camera fault")
    voided = api.settled(1)
    assert (voided["void_reason"], voided["public_reason"]) == ("camera fault", "maintenance")
    for button, change in [
        ("Pause: t", "table_paused"),
        ("Resume: t", "table_resumed"),
        ("Stop all play", "play_suspended"),
    ]:
        finish(begin(page, button), button)
        assert latest_change(api) == (change, "Maria", button)
    expect(page.get_by_role("list", name="Alerts")).to_contain_text("All play is stopped.")
    finish(begin(page, "Resume all play"))
    assert not api.get("/play").ok()["suspended"]

    floor = api.get("/floor").ok()
    floor["alerts"] = [
        {"kind": "stakes_standing", "table": "t", "round": 1, "since": floor["at"] - 420_000, "count": 2}
    ]
    page.route("**/v1/floor", lambda route: route.fulfill(json=floor))
    expect(page.get_by_role("list", name="Alerts")).to_contain_text(
        "2 bets have stood unpaid for up to 7 minutes"
    )
    page.route("**/v1/floor", lambda route: route.abort())
    expect(page.get_by_text("The server did not answer. This is the floor at")).to_be_visible()


def test_a_void_of_a_timed_round_says_how_long_it_is_possible(page, api):
    api.table(betting_seconds=3600)
    visit(page, api, role="Maria")
    expect(begin(page, "Void round: t")).to_contain_text("Betting closes at")


def test_a_key_is_issued_renamed_rotated_and_revoked(page, api):
    def shown_once(dialog, name):
        confirm(dialog)
        api.keys[name] = dialog.locator(".secret code").inner_text()
        press(dialog, "Close")
        expect(page.locator("#tray")).to_contain_text("✓")
        assert api.keys[name] not in page.content()
        return api.get("/me", role=name).ok()

    visit(page, api, role="Maria")
    menu(page, "Keys")
    issued = shown_once(begin(page, "Issue a key", {"Name of its holder": "Jo", "Role": "Integrator"}), "Jo")
    assert (issued["name"], issued["role"]) == ("Jo", "integrator")
    expect(rows(page, "Keys").filter(has_text=issued["key_id"])).to_contain_text("Maria")
    assert serious_faults(page) == []
    finish(begin(page, "Rename: Jo", {"Name": "Joanna"}))
    shown_once(begin(page, "Rotate: Joanna", {"The old key stops working": "At once"}), "Joanna")
    finish(begin(page, "Revoke: Joanna"), "has left")
    assert [api.get("/me", role=name).status for name in ("Jo", "Joanna")] == [401, 401]
    menu(page, "Journal")
    expect(rows(page, "Journal").first).to_contain_text("Key revokedJoanna")
