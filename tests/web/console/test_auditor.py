"""An auditor's work in the back office."""

import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from sabot.audit.verdict import verdict
from sabot.cli.inputs import audit_files
from sabot.store.keyspace import Keys
from tests.support.api import audit, standard_payout
from tests.support.back_office import downloaded, menu, press, rows, visit
from tests.support.waiting import until

pytestmark = pytest.mark.browser

MARKUP = '<img src=x onerror="alert(1)"><b>camera</b> & <script>alert(2)</script>'
WAGERS = {"player": 1000, "banker": 1010, "tie": 100}


@pytest.fixture(scope="module")
def house(stack):
    """Round 1 has a bet that is paid whoever wins, round 2 is void, round 3 has 30 bets, and there are 27."""
    api = stack.operator()
    api.table()
    api.deposit("ann", 100_000).ok()
    api.paid = api.bet(api.open(), "ann", WAGERS).ok()["bet"]
    api.deal(1)
    api.bet(api.open(), "ann", {"tie": 100}).ok()
    api.post("/tables/t/rounds/2/void", {"reason": MARKUP}).ok()
    bets = [{"key": str(n), "player_id": "ann", "wagers": {"banker": 100 + n}} for n in range(30)]
    api.post(f"/tables/t/rounds/{api.open()}/bets/batch", {"bets": bets}).ok()
    api.deal(3)
    for _ in range(24):
        api.deal(api.open())
    api.settled(27)
    return api


def test_a_paid_bet_is_found_and_replayed_by_keyboard(page, house):
    visit(page, house, "/search")
    page.get_by_label("Bet id").fill(house.paid)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Replay of round 1")).to_be_focused()
    expect(page.get_by_text("the house's own telling").get_by_role("link")).to_have_attribute(
        "href", "verifier"
    )
    replay, round_ = page.get_by_role("region", name="Replay"), house.settled(1)
    events = [each for each in house.events() if each["data"].get("round") == 1]
    page.get_by_role("button", name="Next", exact=True).focus()
    told, cards = {}, 0
    for event in events:
        assert json.loads(replay.locator(".source code").text_content()) == event
        cards += event["type"] == "card_drawn"
        assert replay.get_by_role("img").count() == cards
        told[event["type"]] = told.get(event["type"], "") + replay.locator(".telling").inner_text()
        page.keyboard.press("ArrowRight")
    assert re.search("Player draws on 0-5|neither hand draws", told["card_drawn"] + told["round_resolved"])
    winner = round_["winner"]
    sums = {"player": "10.00 x 1/1 = 10.00", "banker": "= 9.59, rounded down", "tie": "1.00 x 8/1 = 8.00"}
    assert sums[winner] in told["bet_settled"]
    assert f"✓ Paid {standard_payout(winner, winner, WAGERS[winner]) / 100:.2f}" in told["bet_settled"]
    page.reload()
    expect(replay).to_contain_text(f"Step {len(events)} of {len(events)}")
    assert audit(house.verifier_key, downloaded(page, "Proof of this bet")).findings == []


def test_markup_in_a_void_s_reason_stays_text(page, house):
    visit(page, house, "/tables/t/rounds/2")
    expect(page.get_by_text(MARKUP, exact=True)).to_be_visible()
    page.get_by_role("button", name="Round voided").click()
    expect(page.locator(".says")).to_contain_text(f"Reason: {MARKUP}")
    assert page.locator("main img, main script, .says *").count() == 0
    page.locator(".source a").click()
    assert json.loads(page.locator("[aria-current] > code").inner_text())["data"]["reason"] == MARKUP


def test_an_unknown_event_is_shown_raw_and_a_wrong_payout_is_marked(page, house):
    line = '{"at":1,"data":{"round":1},"seq":9,"type":"beacon_received"}'
    reply = house.get(f"/tables/t/rounds/1/replay?bet={house.paid}").ok()
    reply["steps"].insert(0, reply["steps"][0] | {"type": "beacon_received", "says": None, "line": line})
    reply["bet"]["payouts"]["tie"] += 1
    page.route("**/replay?bet=*", lambda route: route.fulfill(json=reply))
    visit(page, house, f"/bets/{house.paid}")
    expect(page.locator(".says")).to_have_text(line)
    expect(page.get_by_text("but the rules give")).to_have_count(1)


def test_lists_are_paged_and_fit_a_phone(page, house):
    page.set_viewport_size({"width": 390, "height": 800})

    def shows(name, count, first):
        table = rows(page, name)
        expect(table).to_have_count(count)
        expect(table.first).to_contain_text(first)
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    visit(page, house, "/tables/t")
    shows("Rounds", 25, "Round 27")
    page.get_by_role("link", name="Older").click()
    shows("Rounds", 2, "Round 2")
    page.go_back()
    page.get_by_role("link", name="Round 3", exact=True).click()
    shows("Bets", 25, "Banker 1.29")
    page.get_by_role("link", name="Older").click()
    shows("Bets", 5, "Banker 1.04")
    page.get_by_role("link", name="ann").first.click()
    shows("Bets", 25, "Banker 1.29")
    page.get_by_role("link", name="Older").click()
    shows("Bets", 7, "Banker 1.04")
    expect(rows(page, "Bets").last).to_contain_text(house.paid)
    page.get_by_label("Until (UTC)").fill("2020-01-01T00:00")
    press(page, "Show period")
    expect(page.get_by_text("no bet in this period")).to_be_visible()
    page.goto(f"{house.url}/console#/tables/t/shoes")
    shows("Shoes", 2, "Waiting")
    page.get_by_role("link", name="Shoe 1").click()
    shows("Rounds", 25, "Round 27")
    assert audit(house.verifier_key, downloaded(page, "Export this shoe")).checked["rounds"] >= 26


def test_the_step_stays_while_a_round_s_bets_are_paged(page, house):
    visit(page, house, "/tables/t/rounds/3")
    press(page, "Next")
    press(page, "Next")
    page.get_by_role("link", name="Older").click()
    expect(rows(page, "Bets")).to_have_count(5)
    expect(page.get_by_role("region", name="Replay")).to_contain_text("Step 3 of")


def test_a_bet_is_found_by_its_id_as_a_list_prints_it(page, house):
    visit(page, house, "/tables/t/rounds/1")
    printed = rows(page, "Bets").get_by_role("link").first.inner_text()
    menu(page, "Search")
    page.get_by_label("Bet id").fill(printed[:12])
    press(page, "Find bet")
    expect(page.get_by_text("A bet's id has 32 digits")).to_be_visible()
    page.get_by_label("Bet id").fill(printed)
    press(page, "Find bet")
    expect(page.get_by_role("heading", name="This bet")).to_be_visible()


def test_the_whole_operator_is_one_download_that_verifies_whole(page, house, tmp_path):
    visit(page, house, "/exports")
    zipfile.ZipFile(io.BytesIO(downloaded(page, "Export everything"))).extractall(tmp_path)
    result = verdict(audit_files([str(tmp_path)], [house.verifier_key]))
    assert (result["verdict"], result["coverage"], result["checked"]["rounds"]) == ("pass", "whole", 27)


def test_an_audit_is_watched_and_its_findings_lead_to_their_events(page, api, stack):
    api.table()
    api.deposit("ann", 10_000).ok()
    api.bet(api.open(), "ann", WAGERS).ok()
    api.deal(1)
    api.settled(1)
    stack.redis.hdel(Keys(api.name).rounds("t"), "1")
    visit(page, api, "/audits")
    press(page, "Start audit")
    page.get_by_text("Discrepancies found").wait_for()
    path = re.search("#([^?]*)", page.url)[1]
    expect(page.get_by_text("Whole: a manifest and all of its streams")).to_be_visible()
    expect(page.get_by_role("heading", name="What no log can show")).to_be_visible()
    expect(
        page.get_by_role("table", name="Left unchecked").locator("[data-title=Routine]")
    ).not_to_have_count(0)
    spots = json.loads(downloaded(page, "Report as JSON"))["spots"]
    assert page.locator("figure").get_by_role("img").count() == len(spots) == 3
    for spot in spots:
        row = page.get_by_role("table", name="Return by spot").locator("tr", has_text=spot["spot"].title())
        shown = [float(each) for each in re.findall(r"([\d.]+)%", row.inner_text())]
        wanted = [spot[name] for name in ("actual_return", "exact_return", "low", "high")]
        assert shown == pytest.approx(wanted, abs=0.0051)
    findings = page.get_by_role("table", name="Findings")
    expect(findings).to_contain_text("live_state_differs")
    findings.get_by_role("link", name="Replay round 1").click()
    page.get_by_role("heading", name="Replay of round 1").wait_for()

    # An honest log has no finding at an event, so this one is given a `seq`.
    reply, (event,) = api.get(path).ok(), api.events("bet_settled")
    reply["result"]["findings"][0]["seq"] = event["seq"]
    page.route(f"**/v1{path}", lambda route: route.fulfill(json=reply))
    page.go_back()
    findings.get_by_role("link", name=f"Table t, event {event['seq']}").click()
    assert json.loads(page.locator("li:focus > code").inner_text()) == event


def test_signing_in_and_out_and_the_loading_empty_and_error_states(page, api):
    visit(page, api)
    assert api.keys["auditor"] not in page.url
    expect(page.get_by_text("No table is open.")).to_be_visible()
    press(page, "Sign out")
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    page.get_by_label("API key").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_text("That key is not valid")).to_be_visible()

    held = []
    page.route("**/v1/floor", lambda route: held.append(route), times=1)
    page.get_by_label("API key").fill(api.keys["auditor"])
    press(page, "Sign in")
    # Playwright calls a route's handler only during another call.
    until(lambda: page.title() and held)
    expect(page.get_by_role("main").get_by_role("status")).to_have_text("Loading…")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer.")
    press(page, "Try again")
    menu(page, "Exports")
    assert downloaded(page, "Export the house") == api.export("house")
    page.goto(f"{api.url}/console#/tables/t/rounds/1")
    expect(page.get_by_role("alert")).to_contain_text("There is no table t")
    page.goto(f"{api.url}/console#key=wrong")
    expect(page.get_by_role("alert")).to_contain_text("That key is not valid")
