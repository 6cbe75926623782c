"""Beacon tables on a real stack, with two relays of the test's own."""

import json
import signal

import msgspec
import pytest
from playwright.sync_api import expect

from sabot.app.recovery.rebuild import rebuild
from sabot.auditor.follower import Follower
from sabot.log.notes import VerifierKey
from sabot.remote.client import Client
from tests.support import relay
from tests.support.api import audit, standard_payout
from tests.support.browser import chromium
from tests.support.processes import BIN, Process, Up, sabot
from tests.support.waiting import until

pytestmark = pytest.mark.beacon

BEACON = msgspec.to_builtins(relay.CHAIN)


@pytest.fixture(scope="module")
def relays():
    with relay.relay("forging") as bad, relay.relay() as good:
        yield bad, good


@pytest.fixture(scope="module")
def up(relays, tmp_path_factory):
    urls = ",".join(each.chain_url for each in relays)
    started = Up(tmp_path_factory.mktemp("beacon") / "data", "--processes", "1", SABOT_BEACON_RELAYS=urls)
    yield started
    started.process.kill()


def opened(up, tables=("t",), seconds=1, **rules):
    api = up.operator()
    api.deposit("ann", 100_000)
    for table in tables:
        api.table(table, rules={"beacon": BEACON, **rules}, betting_seconds=seconds, pause_seconds=0)
    return api


def bet_on_the_next_round(api, table="t"):
    def attempt():
        round_ = api.get(f"/tables/{table}").ok()["round"]
        reply = round_ and api.bet(round_["round"], "ann", {"banker": 1000}, table=table)
        return reply and reply.status == 201 and reply.json

    return until(attempt)


def test_a_relay_outage_in_mid_round_ends_in_the_right_payouts_or_in_a_reported_abandonment(up, relays):
    api = opened(up, ("t", "lost"), seconds=3, abandon_after_seconds=1)
    relays[1].mood = "down"
    bet, lost = bet_on_the_next_round(api), bet_on_the_next_round(api, "lost")
    until(lambda: "late" in (api.get("/tables/t").ok()["waiting_for"] or ""))
    assert (
        api.get("/tables/t").ok()["waiting_for"].endswith("wrong signature; relay 2 answers with status 503")
    )
    path = f"/tables/t/rounds/{bet['round']}"
    assert api.post(f"{path}/void", {"reason": "slow"}).refusal == (409, "round_not_voidable")
    assert api.post(f"{path}/deal").refusal == (409, "round_not_dealt")
    assert (api.get(path).ok()["status"], api.balance("ann")) == ("closed", 98_000)
    until(lambda: api.post(f"/tables/lost/rounds/{lost['round']}/abandon", {"reason": "gone"}).status == 200)
    list(rebuild(up.service.settings, api.name))

    relays[1].mood = "honest"
    dealt = api.settled(bet["round"])
    api.settled(lost["round"], "lost")
    assert dealt["beacon_signature"] == relay.signature(relay.CHAIN.round_for(dealt["closes_at"]))
    assert api.balance("ann") == 99_000 + standard_payout(dealt["winner"], "banker", 1000)
    assert [each.code for each in api.audit().findings] == ["round_abandoned"]
    for table in ("t", "lost"):
        api.post(f"/tables/{table}/close").ok()


def test_a_table_plays_shoe_after_shoe_and_a_follower_that_hears_of_a_close_too_late_says_so(up, tmp_path):
    api, news = opened(up, shuffle_every_coup=True), []
    bet = bet_on_the_next_round(api)
    api.settled(bet["round"])
    until(lambda: api.events("shoe_retired"))
    api.post("/tables/t/close").ok()
    assert api.audit().findings == []
    assert (
        audit(api.verifier_key, api.get("/tables/t/export?first_round=1&last_round=1").content).findings == []
    )

    client = Client(api.url, api.keys["auditor"])
    sent = next(
        line[6:] for line in client.lines("/v1/tables/t/feed", after=0) if b'{"type":"closing' in line
    )
    follower = Follower(client, tmp_path, [VerifierKey.parse(api.verifier_key)], news.append)
    for data in (
        sent,
        sent.replace(b'"round":1,', b'"round":2,', 1),
        sent.replace(b"closes_at", b"closes_at "),
    ):
        follower.take("t", "closing_checkpoint", data, set())
    assert [news[0].in_time, news[1].code, news[2].code] == [False, "misplaced_event", "malformed_event"]
    unwitnessed = set()
    for kind in ("round_opened", "betting_closed"):
        follower.take("t", kind, json.dumps(api.events(kind)[0]).encode(), unwitnessed)
    assert (news[-1].code, news[-1].round) == ("closing_missing", 1)


@pytest.mark.browser
def test_a_follower_and_the_table_page_hold_each_close_in_time(up, tmp_path):
    api, kept = opened(up, beacon=BEACON | {"margin_seconds": 3}), tmp_path / "kept"
    command = [BIN / "sabot", "checkpoints", api.url, "--keep", kept, "--key", api.verifier_key, "--follow"]
    follower = Process(command, tmp_path / "follower.log", SABOT_API_KEY=api.keys["auditor"])
    try:
        with chromium() as browser:
            page = browser.new_page(reduced_motion="reduce")
            page.goto(
                api.post("/sessions", {"player_id": "ann", "currency": "EUR", "table": "t"}).ok()["url"]
            )
            expect(page.locator("#phase")).to_contain_text("Waiting for beacon", timeout=20_000)
            page.locator("#open-recall").click()
            bet = bet_on_the_next_round(api)
            sealed = (
                "? Cards and payout only: bets were sealed before the beacon; the house may run this beacon"
            )
            expect(page.locator("#history .mark")).to_have_text(sealed, timeout=20_000)
            page.locator("#history li button").click()
            with page.expect_download() as download:
                page.get_by_role("button", name="Save checkpoint").click()
            download.value.save_as(kept / "page.checkpoint")
        api.post("/tables/t/close").ok()
        follower.popen.send_signal(signal.SIGINT)
        assert follower.popen.wait(20) == 0, follower.log.read_text()
    finally:
        follower.kill()
    (noted,) = kept.rglob("*.closings.jsonl")
    arrival = next(
        each for each in map(json.loads, noted.read_text().splitlines()) if each["round"] == bet["round"]
    )
    (closed,) = (each for each in api.events("betting_closed") if each["data"]["round"] == bet["round"])
    assert closed["at"] <= arrival["arrived_at"] < arrival["beacon_due_at"]
    assert arrival["checkpoint"].split("\n")[1] == str(closed["seq"])
    key = {"SABOT_API_KEY": api.keys["auditor"]}
    verified = sabot("verify", api.url, "--key", api.verifier_key, "--since", kept, "--json", env=key)
    result = json.loads(verified.stdout)
    assert (result["verdict"], result["checked"]["closings_in_time"] > 0) == ("pass", True)

    proof = api.get(f"/tables/t/rounds/{bet['round']}/proof?bet={bet['bet']}").ok()
    assert audit(api.verifier_key, json.dumps(proof).encode()).findings == []
    proof["beacons"][0][1] = "0" * 64
    edited = audit(api.verifier_key, json.dumps(proof).encode()).findings[0]
    assert (edited.code, edited.attributable) == ("root_mismatch", False)
