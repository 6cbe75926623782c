"""The disputes desk's work in the back office."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support import peers
from tests.support.axe import serious_faults
from tests.support.back_office import (
    begin,
    confirm,
    download,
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
from tests.support.waiting import until

pytestmark = pytest.mark.browser


@pytest.fixture
def api(api):
    hire(api, "Dana")
    hire(api, "Erik")
    api.table()
    api.open()
    return api


@pytest.fixture
def bet(api):
    api.deposit("ann", 5000).ok()
    return api.bet(1, "ann", {"banker": 1000}).ok()["bet"]


def test_a_complaint_is_looked_into_upheld_once_and_reversed(page, api, bet):
    api.post("/time-zone", {"time_zone": "Asia/Kolkata"}).ok()
    assert api.bet(1, "ann", {"tie": 9000}).status == 409
    api.settled(api.deal(1)["round"])
    latest, balance = api.bet(api.open(), "ann", {"tie": 100}).ok()["bet"], api.balance("ann")
    visit(page, api, "/search", "Dana")
    page.get_by_label("Player id").fill("ann")
    press(page, "Find player")
    expect(rows(page, "Bets").locator("code")).to_have_text([latest, bet])
    expect(rows(page, "Refused bets")).to_contain_text("Insufficient fundst, round 1Tie 90.00 EUR")
    placed = api.get(f"/bets/{latest}").ok()["placed_at"] // 1000
    shown = rows(page, "Bets").first.locator("time")
    expect(shown).to_have_text(f"{datetime.fromtimestamp(placed, ZoneInfo('Asia/Kolkata')):%F %T}")
    page.get_by_label("Times in").select_option("America/St_Johns")
    expect(shown).to_have_text(f"{datetime.fromtimestamp(placed, ZoneInfo('America/St_Johns')):%F %T}")

    dialog = begin(page, f"Uphold a complaint: {bet}", {"Amount (EUR)": "30"})
    expect(dialog).to_contain_text("30.00 EUR in all is 3 times the stake of 10.00 EUR.")
    expect(rows(dialog, "What will change").last).to_contain_text(f"{(balance + 3000) / 100:.2f} EUR")
    # The first request is carried out, but its reply is lost.
    page.route("**/adjustments", lambda route: (route.fetch(), route.abort()), times=1)
    finish(dialog, "slow video")
    assert api.balance("ann") == balance + 3000
    expect(rows(page, "Bets").last).to_contain_text("Compensated 30.00 EUR")
    expect(rows(page, "Adjustments")).to_contain_text("Dana: slow video")
    assert serious_faults(page) == []

    rows(page, "Bets").get_by_role("link", name=bet).click()
    case = download(page, "Case file for the player")
    assert (case.suggested_filename, json.loads(case.path().read_bytes()).keys()) == (
        f"{api.name}-case-{bet}.json",
        api.get(f"/bets/{bet}/case").ok().keys(),
    )
    assert b"slow video" not in case.path().read_bytes()
    finish(begin(page, "Reverse: 30.00 EUR"), "the wrong bet")
    assert api.balance("ann") == balance
    expect(rows(page, "Adjustments").last).to_contain_text("Reversed")
    expect(rows(page, "Adjustments").get_by_role("button")).to_have_count(0)


def test_past_the_cap_a_second_admin_is_asked_and_grants(page, api, bet):
    visit(page, api, "/players/ann", "Dana")
    dialog = begin(page, f"Uphold a complaint: {bet}", {"Amount (EUR)": "900"})
    api.post("/thresholds", {"currency": "EUR", "adjustment_cap": 5000, "reason": "policy"}).ok()
    confirm(dialog, "a long outage")
    expect(dialog.get_by_role("alert")).to_contain_text("this now takes a second admin")
    expect(dialog).to_contain_text("past the cap of 50.00 EUR")
    assert api.get("/approvals").ok()["approvals"] == []
    press(dialog, "Ask a second admin")
    expect(page.locator("#tray")).to_contain_text("waits for a second admin")
    menu(page, "Settings")
    finish(begin(page, "Change: EUR", {"Large win": "2500"}))
    finish(begin(page, "Change: EUR", {"Cap on adjustments": ""}))
    assert serious_faults(page) == []
    menu(page, "Approvals")
    expect(rows(page, "Requests").get_by_role("button")).to_have_text(["Withdraw"] * 2)

    visit(page, api, role="Erik")
    page.get_by_role("link", name="See the requests").click()
    expect(rows(page, "Requests").first).to_contain_text("Dana: a long outage")
    assert serious_faults(page) == []
    dialog = begin(page, "Grant: Credit ann with 900.00 EUR")
    shows_effect(
        dialog,
        ("Compensation for this bet", "0.00 EUR", "900.00 EUR"),
        ("Balance of ann", "40.00 EUR", "940.00 EUR"),
    )
    finish(dialog)
    finish(begin(page, "Refuse: Remove the cap on adjustments in EUR"), "it stays")
    (thresholds,) = api.get("/thresholds").ok()["thresholds"]
    assert (api.balance("ann"), thresholds["adjustment_cap"], thresholds["large_win"]) == (
        94_000,
        5000,
        250_000,
    )
    assert latest_change(api) == ("approval_refused", "Erik", "it stays")
    page.goto(f"{api.url}/console#/journal")
    expect(rows(page, "Journal").first).to_contain_text("Approval refused")
    expect(rows(page, "Journal").first).to_contain_text("No cap in EUR")
    expect(rows(page, "Journal").filter(has_text="Approval granted")).to_contain_text("900.00 EUR")
    expect(rows(page, "Journal").filter(has_text="Two admins")).to_contain_text(
        "Erik granted a requesta long outage"
    )


def test_a_waiting_request_shows_on_its_bet_and_stays_its_asker_s_after_a_rotation(page, api, bet):
    asked = api.post("/approvals/adjustment", {"bet": bet, "amount": 700, "reason": "lag"}, role="Dana").ok()
    api.keys["Dana"] = api.post(f"/keys/{asked['by']}/rotate", {}).ok()["key"]
    visit(page, api, "/players/ann", "Dana")
    expect(rows(page, "Bets")).to_contain_text("Request waiting")
    dialog = begin(page, f"Uphold a complaint: {bet}", {"Amount (EUR)": "7"})
    expect(dialog).to_contain_text("A request to credit 7.00 EUR for this bet is waiting already.")
    press(dialog, "Cancel")
    page.get_by_role("link", name="See the requests").click()
    expect(rows(page, "Requests").get_by_role("button")).to_have_text(["Withdraw"])
    page.goto(f"{api.url}/console#/players/Ann")
    expect(page.get_by_text("Nobody has bet or deposited under this id.")).to_be_visible()


def test_a_request_about_an_earlier_exclusion_is_not_offered_for_a_later_one(page, api):
    api.post("/players/ann/exclusion", {}).ok()
    lift = {"player_id": "ann", "until": None, "reason": "a slip"}
    first, _ = (api.post("/approvals/exclusion", lift, role="Dana").ok() for _ in range(2))
    api.post(f"/approvals/{first['approval']}/grant", {}).ok()
    api.post("/players/ann/exclusion", {"reason": "fraud"}).ok()
    visit(page, api, "/approvals", "Erik")
    press(page, "Grant: Lift the exclusion of ann")
    expect(page.locator("#tray")).to_contain_text("The exclusion has changed since this request")


def test_an_integrator_excludes_for_a_stated_time_and_two_admins_correct_it(page, api, bet):
    def held():
        return api.get("/players/ann/protection").ok()

    api.post("/time-zone", {"time_zone": "Europe/Copenhagen"}).ok()
    api.post("/players/ann/limits", {"currency": "EUR", "stake": {"day": 9000}, "loss": {"week": 7000}}).ok()
    visit(page, api, "/players/ann", "integrator")
    expect(page.locator("main .actions button")).to_have_text(
        ["Change limits", "Exclude", "Record the player's own wish"]
    )
    finish(begin(page, "Change limits", {"Stake per day": "40.5"}))
    assert held()["limits"]["EUR"] == {"stake": {"day": 4050}, "loss": {"week": 7000}, "deposit": {}}

    dialog = begin(page, "Exclude")
    expect(dialog.get_by_role("status")).to_have_text("Choose how long the exclusion lasts.")
    expect(dialog.locator("button.primary")).to_be_disabled()
    fill(dialog, {"For how long?": "Until a date and time", "Until (Europe/Copenhagen)": "2090-07-01T12:00"})
    finish(dialog, "cool-off")
    assert held()["excluded_until"] == datetime.fromisoformat("2090-07-01T12:00+02:00").timestamp() * 1000
    dialog = begin(page, "Exclude", {"For how long?": "For good, with no end"})
    shows_effect(
        dialog, ("Operator's exclusion", "Until 2090-07-01 12:00:00 (Europe/Copenhagen)", "For good")
    )
    assert serious_faults(page) == []
    finish(dialog, "the wrong player")
    wish = {"For how long did the player ask?": "A break of 24 hours"}
    finish(begin(page, "Record the player's own wish", wish), "by telephone")
    assert latest_change(api) == ("protection_changed", None, "by telephone")

    visit(page, api, "/players/ann", "Dana")
    finish(begin(page, "Suspend"))
    finish(begin(page, "Correct the exclusion", {"How long should it have been?": "Lift it"}))
    assert held()["operator_excluded_until"] == 2**53 - 1
    visit(page, api, "/approvals", "Erik")
    dialog = begin(page, "Grant: Lift the exclusion of ann")
    expect(dialog).to_contain_text("the wrong player")
    expect(dialog).to_contain_text("The player's own exclusion stays")
    finish(dialog)
    assert [held()[name] for name in ("operator_excluded_until", "exclusion_kind", "suspended")] == [
        None,
        "break",
        True,
    ]


def test_what_a_remote_wallet_and_a_webhook_lack_is_put_right(page, api):
    def stuck():
        return api.get("/wallet/transfers?status=stuck").ok()["transfers"]

    with peers.wallet() as wallet, peers.receiver() as receiver:
        peers.connect(api, wallet)
        receiver.status = 410
        api.post("/webhooks", {"url": receiver.url, "events": ["round_voided"]}).ok()
        bet = api.bet(1, "ann", {"banker": 1000}, wallet_token="a").ok()["bet"]
        api.bet(1, "bo", {"banker": 2000}, wallet_token="b").ok()
        working = wallet.apply
        wallet.apply = lambda _, call: {
            "status": "RS_ERROR_INVALID_TOKEN",
            "request_uuid": call["request_uuid"],
        }
        api.post("/tables/t/rounds/1/void", {"reason": "a fault"}).ok()
        until(lambda: len(stuck()) == 2 and api.get("/webhooks/failures").ok()["failures"])
        wallet.apply, receiver.status = working, 204

        visit(page, api, "/players/ann", "Dana")
        expect(rows(page, "Bets")).to_contain_text("Not at the wallet")
        dialog = begin(page, f"Uphold a complaint: {bet}", {"Amount (EUR)": "5"})
        expect(dialog).to_contain_text("The wallet has not taken this bet's 10.00 EUR yet.")
        finish(dialog)
        dialog = begin(page, "Reverse: 5.00 EUR")
        expect(dialog).to_contain_text("mark it as carried out first")
        press(dialog, "Cancel")
        expect(rows(page, "Adjustments")).to_contain_text("Owed")
        menu(page, "Floor")
        page.get_by_role("link", name="See the transfers").first.click()
        expect(rows(page, "Transfers").first).to_contain_text("RS_ERROR_INVALID_TOKEN")
        assert serious_faults(page) == []
        finish(begin(page, "Retry: Refund of 10.00 EUR for ann"), None)
        finish(begin(page, "Close: Refund of 20.00 EUR for bo"), "refunded by hand")
        finish(begin(page, "Mark carried out: Credit of 5.00 EUR for ann"), "credit 4711")
        assert latest_change(api) == ("adjustment_carried_out", "Dana", "credit 4711")
        finish(begin(page, f"Retry: {receiver.url}"), None)
        until(
            lambda: api.get("/floor").ok()["alerts"] == api.get("/wallet/transfers").ok()["transfers"] == []
        )
        finish(begin(page, f"Remove: {receiver.url}"))
    page.goto(f"{api.url}/console#/bets/{bet}")
    finish(begin(page, "Reverse: 5.00 EUR"))
    expect(rows(page, "Adjustments").get_by_role("button")).to_have_text(["Mark carried out"])
    expect(rows(page, "Adjustments").first).to_contain_text("ReversalOwed")
    assert api.get("/webhooks").ok()["webhooks"] == []
    ends = {
        (row["player_id"], row["status"])
        for row in api.get("/wallet/reconciliation").ok()["transactions"]
        if row["call"] == "rollback"
    }
    assert ends == {("ann", "done"), ("bo", "closed_by_hand")}
