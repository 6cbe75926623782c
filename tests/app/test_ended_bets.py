"""The feed of ended bets, and the other lists, with the archive, a rebuild and a clock that steps back."""

import json

import pytest

from sabot.app.bets import complaints, ended, lookup
from sabot.app.bets.cancelling import cancel_bet
from sabot.app.money import cashier
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.house.keys import ROLES, make_key
from sabot.store.derived import transactions
from sabot.store.keyspace import Keys, Stop
from sabot.store.log.streams import Stream
from tests.golden.make import settings_for
from tests.support import peers
from tests.support.desk import Desk
from tests.support.dumps import load
from tests.support.paths import GOLDEN
from tests.support.waiting import until

EVER = (0, 2**53)


def follow(desk, after=None, limit=23, newest_first=False, period=EVER):
    latest = int(desk.store.redis.hget(Keys(desk.operator).clock, "at"))
    # The feed holds back the present millisecond.
    until(lambda: desk.store.node(desk.operator).now_ms() != latest)
    rows, page = [], ended.Page([], after, True)
    while page.more:
        page = desk.do(ended.list_ended_bets, period, page.next, limit, newest_first)
        rows += page.bets
    return rows, page.next


def in_the_log(desk, *tables):
    streams = {table: Stream(desk.store, desk.operator, f"table/{table}") for table in tables}
    found = (
        (each.at, table, each.seq, each.event.bet)
        for table, stream in streams.items()
        for each in stream.search(ended.BET_ENDINGS, 0, stream.size())
    )
    return [bet for *_, bet in sorted(found)]


def pages(read):
    found, after = read(None)
    while after:
        page, after = read(after)
        found += page
    return found


def opened(desk, *tables):
    for table in tables:
        desk.table(table, rules={"shuffle_every_coup": True, "burn": False})
    for player in ("ann", "bo"):
        desk.deposit(player, 10**6)
    return desk


def test_every_order_and_period_reads_the_same_from_the_archive(archived, monkeypatch):
    desk = opened(archived, "t", "u")
    for table in "tutu":
        desk.play(7, bets=24, table=table)
    rows, cursor = follow(desk)
    assert [row.bet for row in rows] == in_the_log(desk, "t", "u")
    assert {row.status for row in rows} == {"settled", "voided", "cancelled"}
    history = pages(lambda after: desk.do(lookup.list_player_bets, "ann", EVER, after, 1000))
    assert desk.archive() >= 1024
    monkeypatch.setattr(ended, "MAX_EVENTS", 40)
    assert follow(desk) == (rows, cursor)
    assert follow(desk, newest_first=True) == (rows[::-1], None)
    for start in range(0, len(rows) - 30, 83):
        period = rows[start].settled_at, rows[start + 30].settled_at
        wanted = [row for row in rows if period[0] <= row.settled_at < period[1]]
        assert follow(desk, period=period)[0] == wanted
        assert follow(desk, rows[start].cursor, period=period)[0] == [
            row for row in rows[start + 1 :] if row in wanted
        ]
    assert (
        pages(lambda after: desk.do(lookup.list_player_bets, "ann", EVER, after, 31, True)) == history[::-1]
    )
    of_round = desk.do(lookup.list_round_bets, "t", 2, 0, 100)[0]
    assert pages(lambda after: desk.do(lookup.list_round_bets, "t", 2, after or 0, 5, True)) == of_round[::-1]


def test_no_bet_is_passed_while_the_clock_is_behind_the_log(still_time, desk):
    """Every append then has the same `at`, so table a's events sort before the earlier ones of table b."""
    opened(desk, "a", "b").play(1, table="b")
    rows, cursor = follow(desk)
    clock, ahead = Keys(desk.operator).clock, desk.store.now_ms(desk.operator) + 60_000
    desk.store.redis.hset(clock, "at", ahead)
    for table in "ba":
        desk.play(1, table=table)
        assert follow(desk, cursor) == ([], cursor)
    desk.store.redis.hset(clock, "at", ahead + 1)
    more, cursor = follow(desk, cursor)
    desk.rebuild()
    desk.play(1, table="a")
    desk.store.redis.hincrby(clock, "at")
    assert [row.bet for row in rows + more + follow(desk, cursor)[0]] == in_the_log(desk, "a", "b")


def test_a_lost_list_of_tables_hides_no_bet_and_a_rebuild_in_progress_gives_no_page(desk):
    opened(desk, "t").play(1)
    keys, caller = Keys(desk.operator), desk.caller
    desk.store.redis.delete(keys.tables, keys.bets)
    assert [row.bet for row in follow(desk)[0]] == in_the_log(desk, "t")
    desk.store.redis.hset(keys.house, Stop.REBUILDING, "now")
    with pytest.raises(Refusal, match="rebuilt"):
        ended.list_ended_bets(desk.service, caller, EVER, None, 100)


def test_a_row_names_the_transactions_that_the_wallet_was_sent(desk):
    with peers.wallet() as wallet:
        desk.connect(wallet)
        desk.table()
        number = desk.open()
        desk.bet(number, "ann", {"banker": 100})
        desk.do(cancel_bet, desk.bet(number, "ann", {"tie": 100}).bet, None)
        desk.deal(number)
        desk.work()
    logged = [json.loads(line) for line in desk.exports()["cashier"].splitlines()[1:]]
    sent = {(each["type"], each["data"]["bet"]): each["data"]["transaction"] for each in logged}
    assert [(row.status, row.debit_transaction, row.credit_transaction) for row in follow(desk)[0]] == [
        (status, sent["debit_received", bet], sent["credit_queued", bet])
        for status, bet in zip(("cancelled", "settled"), in_the_log(desk, "t"), strict=True)
    ]


def test_a_released_store_has_its_rows_and_transactions_and_a_late_payout_follows_the_cursor(
    server, tmp_path
):
    load(server.client, json.loads((GOLDEN / "damaged-1" / "store.json").read_text()))
    keys = {role: make_key("dropped", bytes([n]) * 32) for n, role in enumerate(ROLES)}
    desk = Desk(Service(settings_for(server, tmp_path)), "dropped", keys)
    (deposit,), _ = desk.do(cashier.list_transactions, "player ann", EVER, None, 9, False)
    assert (deposit.event.amount, deposit.balance) == (10_000, 10_000)
    desk.work()
    rows, cursor = follow(desk)
    assert {(row.player_id, row.commission, row.late) for row in rows if row.round == 1} == {
        ("bo", 0, False),
        ("cy", 10, False),
    }
    desk.rebuild()
    desk.work()
    (late,), _ = follow(desk, cursor)
    assert (late.player_id, late.round, late.payout, late.commission, late.late) == ("ann", 1, 1950, 50, True)


def test_the_index_of_transactions_follows_the_log_and_comes_back_if_it_is_lost(desk, monkeypatch):
    monkeypatch.setattr(transactions, "_EVENTS_AT_ONCE", 2)
    bet = opened(desk, "t").play(1)[0].bet
    desk.deposit("ann:2", 5)

    def amounts(newest_first=False):
        found = pages(
            lambda after: desk.do(cashier.list_transactions, "player ann", EVER, after, 2, newest_first)
        )
        return [each.event.amount for each in found]

    assert amounts() == [10**6]
    for amount in (1, 2):
        desk.do(complaints.adjust, bet, amount, "why", str(amount))
    assert amounts(newest_first=True) == [2, 1, 10**6]
    desk.store.redis.delete(Keys(desk.operator).transactions)
    monkeypatch.setattr(transactions, "_READER_SECONDS", 0)
    with pytest.raises(Refusal, match="5 events of the cashier are still to be indexed"):
        amounts()
    monkeypatch.setattr(transactions, "_WORKER_LAG", 0)
    monkeypatch.setattr(transactions, "_WORKER_SECONDS", 60)
    transactions.Transactions(desk.store, desk.operator).keep_up()
    assert amounts() == [10**6, 1, 2]
