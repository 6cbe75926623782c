"""Stores as commit 41bd29e left them, most after it had lost a key. Each operator is one case.

Every player began with 10,000. In each round ann has 1,000 on Banker, bo 500 on Player and cy 200 on Banker,
and Banker wins.

    dropped         round 1 was settled without paying ann
    dropped-wallet  the same with a remote wallet
    settled-twice   round 1 has a second `round_settled`
    forked          ann's account was lost between deposits of 1,000 and 300
    open            no damage: round 2 is half paid, and round 3 is open with cy's bet cancelled
"""

import json
from dataclasses import replace

import pytest

from sabot import canonical
from sabot.app.bets import complaints
from sabot.app.history import exports as logs
from sabot.app.history import proofs
from sabot.app.service import Service
from sabot.app.tables import rounds
from sabot.errors import Refusal
from sabot.house.keys import ROLES, make_key
from sabot.store.keyspace import Keys
from tests.golden.make import settings_for
from tests.support import peers
from tests.support.api import audit
from tests.support.desk import Desk
from tests.support.dumps import load
from tests.support.paths import GOLDEN


@pytest.fixture
def case(server, tmp_path):
    load(server.client, json.loads((GOLDEN / "damaged-1" / "store.json").read_text()))
    service = Service(replace(settings_for(server, tmp_path), allowed_networks=peers.LOOPBACK))
    return lambda name: Desk(
        service, name, {role: make_key(name, bytes([n]) * 32) for n, role in enumerate(ROLES)}
    )


def balances(desk):
    return [desk.balance(player) for player in ("ann", "bo", "cy")]


def test_a_dropped_payout_is_paid_once_after_a_rebuild_and_the_audit_shows_it(case):
    desk = case("dropped")
    desk.work()
    assert desk.findings() == ["payout_missing"]
    assert desk.rebuild() == ["Round 1 of table t left 1 bet(s) unpaid. A worker pays them now."]
    for _ in range(2):
        desk.work()
        assert (balances(desk), desk.server_audit(), desk.rebuild()) == ([11_900, 9_000, 10_380], [], [])
    (late,) = [each for each in desk.events("bet_settled") if each.late]
    assert (late.payout, desk.do(rounds.read_round, "t", 1).totals["EUR"].paid) == (1950, 2340)
    key, sliced = desk.service.signer.verifier_key, b"".join(desk.do(logs.export_slice, "t", range(1, 2)))
    proof = canonical.encode(desk.do(proofs.coup, "t", 1, late.bet))
    timely = next(each.bet for each in desk.events("bet_settled") if not each.late)
    assert b"round_settled" not in canonical.encode(desk.do(proofs.coup, "t", 1, timely))
    for document in (desk.exports()["table/t"], sliced, proof):
        report = audit(key, document)
        assert (report.findings, [each.bet for each in report.late_payouts.values()]) == ([], [late.bet])


def dropped_bet(desk):
    return next(each for each in desk.events("bet_placed") if each.player_id == "ann")


def test_a_dropped_bet_that_was_made_up_for_waits_for_a_person(case):
    desk = case("dropped")
    # The bet can be named only once its entry in the index is back.
    desk.rebuild()
    desk.do(complaints.adjust, bet := dropped_bet(desk).bet, 1950, "never paid", "sorry")
    (notice,) = desk.rebuild()
    desk.work()
    assert (bet in notice, desk.balance("ann")) == (True, 11_900)
    assert [each.partition(":")[0] for each in desk.server_audit()] == ["payout_missing"]
    desk.rebuild(pay_adjusted=True)
    desk.work()
    assert (desk.balance("ann"), desk.server_audit()) == (13_850, [])


def test_a_late_payout_spares_a_later_request_with_the_same_idempotency_key(case, server):
    desk = case("dropped")
    desk.service.settings = replace(desk.service.settings, bet_key_seconds=60)
    desk.rebuild()
    server.client.set(
        key := Keys("dropped").idempotency(dropped_bet(desk).request.partition(":")[0]), "a deposit"
    )
    desk.work()
    assert (desk.balance("ann"), server.client.ttl(key)) == (11_900, -1)


def test_a_dropped_win_reaches_the_wallet(case):
    desk, calls = case("dropped-wallet"), []
    with peers.wallet() as wallet:
        wallet.apply = lambda call, request: (
            calls.append((call, request["amount"])) or {**request, "status": "RS_OK"}
        )
        desk.connect(wallet)
        desk.rebuild()
        desk.work()
        desk.send()
    assert (calls, desk.server_audit()) == ([("win", 1950 * peers.UNITS)], [])


def test_a_round_that_was_settled_twice_can_be_rebuilt_and_its_table_plays_on(case):
    desk = case("settled-twice")
    desk.rebuild()
    desk.deal(desk.open())
    desk.work()
    assert [each.round for each in desk.events("round_settled")] == [1, 1, 2]
    assert (balances(desk), desk.findings()) == ([10_950, 9_500, 10_190], ["misplaced_event"])


def test_an_account_that_was_lost_gets_the_sum_of_its_entries(case):
    desk = case("forked")
    (notice,) = desk.rebuild()
    assert ("account of ann" in notice, desk.balance("ann")) == (True, 1300)
    assert {each.partition(":")[0] for each in desk.server_audit()} == {"wrong_balance"}


def test_an_open_round_plays_on(case, server):
    desk = case("open")
    # As on a Redis that has run through the upgrade. A restart would close the round.
    server.client.hset(Keys("open").table("t"), "incarnation", desk.store.incarnation("open"))
    with pytest.raises(Refusal, match="would pass 2000"):
        desk.bet(3, "bo", {"player": 1501})
    desk.bet(3, "cy", {"banker": 100})
    desk.deal(3)
    desk.work()
    assert (balances(desk), desk.server_audit()) == ([12_850, 8_500, 10_475], [])
