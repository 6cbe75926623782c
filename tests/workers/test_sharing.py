"""One operator's work does not hold up another's."""

from sabot.app.bets import placing
from sabot.log.lines import decode_line
from sabot.store.derived.accounts import latest_balances
from sabot.store.keyspace import Keys
from tests.support import peers
from tests.support.api import standard_payout
from tests.support.desk import Desk
from tests.support.waiting import until


def bet_many(desk, table, count, player="ann"):
    desk.table(table)
    request = placing.BetRequest(table, desk.open(table), player, {"banker": 10}, None, "token")
    for first in range(0, count, 1000):
        keys = range(first, min(first + 1000, count))
        desk.do(placing.place_batch, [(request, f"{table} {key}") for key in keys])


def settled_at(desk, table):
    line = desk.store.redis.xrevrange(Keys(desk.operator).stream(f"table/{table}"), count=1)[0][1][b"line"]
    record = decode_line(line)
    return record.event.type == "round_settled" and record.at


def test_a_quiet_operator_is_paid_before_a_busy_one_has_finished(up):
    busy, quiet, tables = Desk(up.service), Desk(up.service), list("abcdef")
    for desk in (busy, quiet):
        desk.deposit("ann", 10**9)
    for table in tables:
        bet_many(busy, table, 4000)
        busy.deal(1, table)
    bet_many(quiet, "t", 1)
    before = up.redis.xlen(stream := Keys(busy.operator).stream("table/a"))
    up.hire()
    until(lambda: up.redis.xlen(stream) > before, every=0.002)
    quiet.deal(1)
    last = max(until(lambda table=table: settled_at(busy, table)) for table in tables)
    assert until(lambda: settled_at(quiet, "t")) < last
    assert [len(busy.events("bet_settled", table)) for table in tables] == [4000] * 6


def test_wins_reach_a_wallet_beside_a_silent_one_and_its_balance_is_kept(up):
    silent, healthy = Desk(up.service), Desk(up.service)
    with peers.wallet() as silent_wallet, peers.wallet() as wallet:
        for desk, server in ((silent, silent_wallet), (healthy, wallet)):
            desk.connect(server)
            bet_many(desk, "t", 80)
        bet_many(healthy, "u", 1, "bo")
        # While its lock is held, the wallet takes calls and answers none.
        silent_wallet.lock.acquire()
        silent.deal(1), healthy.deal(1)
        winner = healthy.deal(1, "u").winner
        up.hire()
        until(lambda: not up.redis.exists(Keys(healthy.operator).debit_states))
        assert up.redis.hlen(Keys(silent.operator).debit_states) == 80
        silent_wallet.lock.release()
    ((balance,),) = latest_balances(healthy.store, healthy.operator, ["bo"], is_remote=True)
    assert balance[:2] == ("EUR", 100_000 - 10 + standard_payout(winner, "banker", 10))
