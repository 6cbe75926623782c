"""Nobody acts on a card that may have been seen."""

import pytest
from msgspec import to_builtins

from sabot.app.tables import rounds, tables
from sabot.app.tables.clock import advance_table
from sabot.app.tables.commands import do_duties
from sabot.errors import Code, Refusal
from sabot.house.idempotency import Idempotency
from sabot.store.derived.placements import Placement, append_placements
from sabot.store.derived.tables import append_events, load_table
from sabot.store.log.append import Conflict
from sabot.table import commands
from sabot.table.betting import accept_bet
from sabot.table.events import BetPlaced
from sabot.table.protection import Protection
from tests.support import relay
from tests.support.dumps import dump, load
from tests.support.waiting import until


@pytest.fixture
def betting(desk):
    desk.table()
    desk.deposit("ann", 1000)
    desk.bet(desk.open(), "ann", {"player": 100}, key="first")
    return desk


def refusal(call):
    with pytest.raises(Refusal) as caught:
        call()
    return caught.value.code


def test_the_append_itself_refuses_what_was_decided_before_a_restart(betting, server):
    betting.table("idle")
    seen, idle = (load_table(betting.store, betting.operator, table) for table in ("t", "idle"))
    server.restart()
    bet = BetPlaced("0" * 32, 1, "ann", "EUR", {"tie": 1}, "a:b")
    accepted = accept_bet(seen.table, bet, Protection(), False, seen.now)
    (outcome,) = append_placements(
        betting.store, [Placement(bet, Idempotency("a", "b"), accepted, seen, Protection())]
    )
    assert isinstance(outcome, Conflict)
    for append in (
        lambda: append_events(betting.store, seen, commands.void_round(seen.table, 1, "why", "key")),
        lambda: append_events(betting.store, seen, commands.add_client_seed(seen.table, "seed", None)),
        lambda: append_events(
            betting.store,
            idle,
            commands.shuffle_if_needed(idle.table, betting.service.dealer("x", "y"), list),
        ),
    ):
        with pytest.raises(Conflict):
            append()


def test_a_coup_that_the_store_forgot_takes_no_bet_or_void_and_is_dealt_the_same(betting, server):
    earlier = dump(server.client)
    shown = betting.deal(1).coup
    server.client.flushall()
    load(server.client, earlier)
    server.restart()

    assert refusal(lambda: betting.bet(1, "ann", {shown.winner: 100})) == Code.BETTING_CLOSED
    assert refusal(lambda: betting.do(rounds.void_round, "t", 1, "why", None)) == Code.ROUND_NOT_VOIDABLE
    assert betting.deal(1).coup == shown
    assert [(each.shoe, each.reason) for each in betting.events("shoe_retired")] == [
        (1, "restart"),
        (2, "restart"),
    ]
    assert betting.do(rounds.open_round, "t", None).opened.shoe == 3
    betting.work()
    assert betting.findings() == []


def test_a_retry_after_a_restart_gets_its_first_answer(betting, server):
    first = betting.bet(1, "ann", {"player": 100}, key="first")
    server.restart()
    assert betting.bet(1, "ann", {"player": 100}, key="first") == first


def test_a_seed_meant_for_a_shoe_from_before_the_restart_is_refused(betting, server):
    commitment = betting.events("shoe_committed")[-1].commitment
    server.restart()
    assert (
        refusal(lambda: betting.do(tables.add_client_seed, "t", "s", commitment, None))
        == Code.COMMITMENT_OUTDATED
    )


def test_a_round_left_closed_by_a_crash_is_dealt_by_a_worker(betting):
    seen = load_table(betting.store, betting.operator, "t")
    append_events(betting.store, seen, commands.close_betting(seen.table, 1))
    assert betting.do(rounds.read_round, "t", 1).status == "closed"
    betting.work()
    assert betting.do(rounds.read_round, "t", 1).status == "settled"


@pytest.mark.parametrize("has_closed", [False, True])
def test_a_restart_in_a_beacon_round_retires_both_shoes(desk, server, has_closed):
    def now():
        return advance_table(desk.service, desk.operator, "t")

    desk.table(rules={"beacon": to_builtins(relay.CHAIN)}, betting_seconds=1, pause_seconds=0)
    until(lambda: now().table.round.phase == ("closed" if has_closed else "open"))
    server.restart()
    awaited = now().table.awaited_beacon
    desk.do(tables.add_client_seed, "t", "while it waits", None, None)
    until(lambda: now().now >= awaited.due_at)
    do_duties(desk.service, desk.operator, "t", {awaited.round: relay.signature(awaited.round)})
    until(lambda: now().table.round.number == 2)
    assert [(each.shoe, each.reason) for each in desk.events("shoe_retired")] == [
        (1, "restart"),
        (2, "restart"),
    ]
    assert ([each.shoe for each in desk.events("round_opened")], desk.findings()) == ([1, 3], [])
