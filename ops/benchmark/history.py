"""A table with a long past."""

import time
from statistics import median

from ops.benchmark.settling import place
from ops.benchmark.timing import Repeats, seconds_of
from sabot.store.log.streams import Stream
from tests.support.processes import sabot
from tests.support.waiting import until

BETS_A_PAST_ROUND, BETS_A_ROUND = 250, 5


def old_table(rig):
    api, stream, names = rig.api, Stream(rig.up.service.store, rig.api.name, "table/old"), iter(range(1000))
    api.table("old")
    while stream.size() < rig.scale.events:
        place(api, "old", number := api.open("old"), BETS_A_PAST_ROUND)
        api.deal(number, "old")
    rig.finish({"old": number})
    # All but the last two shoes and one file.
    until(lambda: stream.size() - stream.segments.size() < 2 * 86 * (2 * BETS_A_PAST_ROUND + 9) + 8192, 600)
    until(lambda: not rig.up.redis.exists(f"sabot:{{{api.name}}}:archiving"), 600)

    def rounds_a_second(table):
        count, started = 0, time.perf_counter()
        while time.perf_counter() - started < rig.scale.seconds:
            place(api, table, last := api.open(table), BETS_A_ROUND)
            api.deal(last, table)
            count += 1
        api.settled(last, table)
        return count / (time.perf_counter() - started)

    def on_a_new_table():
        return rounds_a_second(api.table(f"new-{next(names)}")["id"])

    def replay(round_):
        (proof := rig.up.data.parent / "coup.json").write_bytes(
            api.get(f"/tables/old/rounds/{round_}/proof").content
        )
        assert sabot("replay", proof, "--round", round_, "--key", api.verifier_key).returncode == 0

    bets = sum(
        line.endswith(b'"bet_placed"}') for page in stream.pages(0, stream.segments.size()) for line in page
    )
    files = [*rig.up.data.glob("archive/log/*/table/old/*"), *rig.up.data.glob("archive/index/*/*")]
    archived, events = sum(each.stat().st_size for each in files), stream.size()
    runs = Repeats(rig.scale, old=lambda: rounds_a_second("old"), new=on_a_new_table)
    return {
        "old_table_events": events,
        "archive_bytes_per_bet": round(archived / bets),
        "rounds_per_second": round(runs.median("old")),
        "old_table_vs_new": runs.ratio("old", "new"),
        "replay_one_coup_ms": round(
            1000 * median(seconds_of(lambda n=n: replay(number * n // 10)) for n in (1, 3, 5))
        ),
    }
