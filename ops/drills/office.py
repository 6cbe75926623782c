"""Times what the back office reads, after a month of play and after ten: `ops/drill office [BETS]`.

The log's clock is moved on by hand, so that the history has 300 days.
"""

import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from ops.benchmark.timing import seconds_of
from sabot.app.bets.placing import MAX_BATCH, BetRequest, place_batch
from sabot.store.keyspace import Keys
from tests.support.api import insist
from tests.support.desk import Desk
from tests.support.processes import Up
from tests.support.waiting import until

DAYS, MONTH, TABLES, PLAYERS = 300, 30, 105, 1000
MOST_LIST_MS, MOST_MONTH_MS = 500, 5000
START = datetime.now(UTC).replace(hour=12) + timedelta(1)


def play(desk, days, bets_a_day):
    """One player in every ten bets is the same, so that one history is long."""
    for day in days:
        at = int((START + timedelta(day)).timestamp() * 1000)
        desk.store.redis.hset(Keys(desk.operator).clock, "at", at)
        number = desk.open(table := f"t{day % 3}")
        players = (f"p{n % PLAYERS if n % 10 else 0}" for n in range(bets_a_day))
        bets = [
            (BetRequest(table, number, each, {"banker": 100}, None, None), f"{day} {n}")
            for n, each in enumerate(players)
        ]
        for start in range(0, bets_a_day, MAX_BATCH):
            receipts = desk.do(place_batch, bets[start : start + MAX_BATCH])
        desk.deal(number, table)
        desk.work(table)
    return receipts[0].bet


def month(day, by):
    first, after = ((START + timedelta(each)).date() for each in (day - MONTH, day))
    return f"/revenue?from={first}&to={after}&by={by}"


def measure(api, bet, day):
    paths = {
        "the floor": "/floor",
        "100 tables": "/tables",
        "a player's latest bets": "/players/p0/bets?order=newest&limit=25",
        "a player's transactions": "/players/p0/transactions?order=newest&limit=25",
        "a bet of the first month": f"/bets/{bet}",
        "a table's rounds": "/tables/t0/rounds?limit=25",
        "the journal": "/journal?limit=25",
        "a month by day and table": month(day, "day,table"),
        "a month by player": month(day, "player_id"),
    }
    insist(lambda: api.get("/journal")).ok()
    return {
        name: 1000 * median(seconds_of(lambda at=path: api.get(at).ok()) for _ in range(7))
        for name, path in paths.items()
    }


def main(bets="1000000"):
    bets_a_day = -(-int(bets) // DAYS)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, ExitStack() as ending:
        ending.callback((up := Up(Path(folder) / "data")).process.kill)
        desk = Desk(up.service, (api := up.operator()).name, api.keys)
        for number in range(TABLES):
            desk.table(f"t{number}")
        for number in range(PLAYERS):
            desk.deposit(f"p{number}", 10**9)
        bet = play(desk, range(MONTH), bets_a_day)
        short = measure(api, bet, MONTH)
        play(desk, range(MONTH, DAYS), bets_a_day)
        long = measure(api, bet, DAYS)
        print(f"{'ms, after so many bets':28}{MONTH * bets_a_day:>10}{DAYS * bets_a_day:>10}")
        for name in short:
            print(f"{name:28}{short[name]:10.0f}{long[name]:10.0f}")
        parts = up.redis.keys(Keys(api.name).revenue("UTC", "players:*"))
        size = sum(up.redis.memory_usage(each, 0) for each in parts) // sum(map(up.redis.hlen, parts))
        print(f"Redis holds {size} bytes for each player, table and day")
        api.post("/time-zone", {"time_zone": "Europe/Copenhagen"}).ok()
        began, whole = (
            time.monotonic(),
            f"/revenue?from={(START - timedelta(3)).date()}&to={(START + timedelta(DAYS + 1)).date()}",
        )
        (totals,) = until(lambda: api.get(whole).json.get("totals"), 1200)
        print(f"counting it all again in another time zone takes {time.monotonic() - began:.0f} s")
    slow = [name for name, ms in long.items() if ms > (MOST_MONTH_MS if "month by" in name else MOST_LIST_MS)]
    print(f"bets counted: {totals['bets']} of {DAYS * bets_a_day}; too slow: {', '.join(slow) or 'none'}")
    return bool(slow) or totals["bets"] != DAYS * bets_a_day


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
