"""The store's clock is moved by hand here, and the table clock runs only when the test says."""

import pytest

from sabot.app.bets import cancelling
from sabot.app.tables import administration, rounds
from sabot.app.tables.clock import advance_table
from sabot.errors import Refusal
from sabot.store.derived.tables import append_events, load_table
from sabot.store.keyspace import Keys
from sabot.store.log.append import Conflict
from sabot.table import commands
from sabot.table.administration import pause, resume
from tests.support.racing import at_once


@pytest.fixture
def timed(desk, server, still_time):
    desk.tick = lambda: advance_table(desk.service, desk.operator, "t")
    desk.set_time = lambda at: server.client.hset(Keys(desk.operator).clock, "at", at)
    desk.set_time(4_000_000_000_000)
    desk.table(betting_seconds=600, pause_seconds=60)
    desk.deposit("ann", 1000)
    desk.tick()
    desk.closes_at = desk.do(rounds.read_round, "t", 1).opened.closes_at
    return desk


def test_the_append_refuses_what_comes_at_the_deadline_though_no_clock_has_closed_the_round(timed):
    assert timed.closes_at == 4_000_000_600_000
    timed.set_time(timed.closes_at - 1)
    bet, seen = timed.bet(1, "ann", {"tie": 1}).bet, load_table(timed.store, timed.operator, "t")
    timed.set_time(timed.closes_at)
    for late in (lambda: timed.bet(1, "ann", {"tie": 1}), lambda: timed.do(cancelling.cancel_bet, bet, None)):
        with pytest.raises(Refusal, match="has closed"):
            late()
    with pytest.raises(Conflict):
        append_events(timed.store, seen, commands.void_round(seen.table, 1, "late", "key"))
    assert timed.events("betting_closed") == []


def test_nobody_opens_or_deals_a_timed_table_by_hand(timed):
    for call in (timed.open, lambda: timed.deal(1)):
        with pytest.raises(Refusal, match="by itself"):
            call()


def test_racing_clocks_deal_once_keep_the_pause_and_open_once(timed):
    def rounds_after_ticks(at):
        timed.set_time(at)
        at_once([timed.tick] * 6)
        return len(timed.events("round_opened")), len(timed.events("round_resolved"))

    moments = [timed.closes_at + offset for offset in (-1, 0, 59_999, 60_000)]
    assert list(map(rounds_after_ticks, moments)) == [(1, 0), (1, 1), (1, 1), (2, 1)]
    assert timed.findings() == []


def test_a_paused_table_deals_its_round_on_time_and_then_waits(timed, server):
    timed.do(administration.change_status, "t", pause, None, None)
    for offset in (0, 1_000_000):
        timed.set_time(timed.closes_at + offset)
        timed.tick()
    assert (len(timed.events("round_resolved")), len(timed.events("round_opened"))) == (1, 1)
    assert server.client.zcard(Keys(timed.operator).alarms) == 0
    timed.do(administration.change_status, "t", resume, None, None)
    timed.set_time(timed.closes_at + 1_060_000)
    timed.tick()
    assert len(timed.events("round_opened")) == 2
