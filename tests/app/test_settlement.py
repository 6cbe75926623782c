from concurrent.futures import ThreadPoolExecutor

import pytest

from sabot.app.bets import lookup
from sabot.app.bets.settlement import BETS_PER_APPEND
from sabot.app.tables import rounds
from sabot.errors import Refusal
from sabot.house.idempotency import Idempotency
from sabot.store.derived.due_work import clear_mark, mark_count
from sabot.store.derived.tables import append_events, load_table
from sabot.store.keyspace import Keys
from sabot.store.unlogged.sessions import Session
from sabot.table import commands
from tests.support.api import standard_payout
from tests.support.waiting import until


def test_cards_can_be_read_and_nothing_is_paid_until_a_worker_runs(desk):
    desk.table()
    desk.deposit("ann", 1000)
    bet = desk.bet(desk.open(), "ann", {"player": 100, "banker": 100, "tie": 100}).bet
    dealt = desk.deal(1)
    assert (dealt.status, desk.balance("ann"), desk.do(lookup.read_bet, bet).status) == (
        "resolved",
        700,
        "placed",
    )
    assert desk.open() == 2

    desk.work()
    projected = desk.do(rounds.read_round, "t", 1)
    assert (projected.status, projected.coup, projected.closed_at) == ("settled", dealt.coup, dealt.closed_at)
    assert desk.balance("ann") == 700 + {"player": 200, "banker": 195, "tie": 1100}[dealt.winner]


def test_overlapping_jobs_pay_each_bet_once(desk):
    desk.table()
    desk.deposit("ann", 1_000_000)
    count, expected = BETS_PER_APPEND + 50, 1_000_000
    for _ in range(2):
        number = desk.open()
        for _ in range(count):
            desk.bet(number, "ann", {"banker": 101})
        expected += count * (standard_payout(desk.deal(number).winner, "banker", 101) - 101)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: desk.work(), range(12)))
    desk.work()
    assert (desk.balance("ann"), len(desk.events("bet_settled"))) == (expected, 2 * count)
    assert desk.do(rounds.read_round, "t", 2).totals["EUR"].staked == count * 101
    assert desk.findings() == []


def test_a_bet_s_key_lasts_its_round_and_then_a_day_and_a_cashier_key_for_ever(desk, server):
    def ttl(key):
        return server.client.ttl(Keys(desk.operator).idempotency(Idempotency.of(key, None, "ann").key_hash))

    desk.table()
    desk.deposit("ann", 1000, key="deposit")
    desk.bet(desk.open(), "ann", {"tie": 1}, key="bet")
    assert ttl("bet") == -1
    desk.deal(1)
    desk.work()
    assert 86_000 < ttl("bet") <= 86_400
    assert ttl("deposit") == -1


def test_a_mark_made_during_a_job_is_not_cleared_by_it(desk, server):
    key = Keys(desk.operator).marks
    desk.table()
    count = mark_count(desk.store, desk.operator, "table/t")
    desk.open()
    clear_mark(desk.store, desk.operator, "table/t", count)
    assert server.client.zscore(key, "table/t") is not None
    desk.work()
    assert server.client.zscore(key, "table/t") is None


def test_a_duty_that_fails_holds_up_no_payout_of_an_earlier_round(desk, server, monkeypatch):
    desk.table()
    desk.deposit("ann", 1000)
    desk.bet(desk.open(), "ann", {"tie": 1})
    desk.deal(1)
    number, seen = desk.open(), load_table(desk.store, desk.operator, "t")
    append_events(desk.store, seen, commands.close_betting(seen.table, number))
    monkeypatch.setattr(desk.service, "_master_secrets", {})
    with pytest.raises(Refusal, match="lacks master secret"):
        desk.work()
    assert [each.round for each in desk.events("bet_settled")] == [1]
    assert server.client.zscore(Keys(desk.operator).marks, "table/t") is not None


def test_one_caller_s_waiting_requests_leave_room_for_the_others(desk, monkeypatch):
    def wait(caller):
        return rounds.wait_until_settled(desk.service, caller, "t", dealt).status

    desk.table()
    dealt = desk.deal(desk.open())
    monkeypatch.setattr(rounds, "WAIT_SECONDS", 60)
    eve, ann = (
        desk.caller._replace(session=Session(name, "EUR", 2**53, "", None)) for name in ("eve", "ann")
    )
    with ThreadPoolExecutor(72) as pool:
        flood = [pool.submit(wait, eve) for _ in range(70)]
        until(lambda: sum(each.done() for each in flood) >= 40)
        others = [pool.submit(wait, caller) for caller in (ann, desk.caller)]
        until(lambda: all(each.running() or each.done() for each in others))
        desk.work()
    assert [each.result() for each in others] == ["settled", "settled"]
    assert [each.result() for each in flood].count("settled") == 2
