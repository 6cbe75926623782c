import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from sabot.store.archive.segments import Segments
from sabot.store.connection import StoreError
from tests.support.desk import Desk
from tests.support.processes import sabot
from tests.support.waiting import until
from tests.support.warehouse import Warehouse


def test_a_warehouse_that_follows_the_cursor_through_a_kill_a_rebuild_and_archiving_equals_the_report(
    own_stack, tmp_path
):
    up = own_stack(SABOT_ARCHIVE=tmp_path / "archive", SABOT_ARCHIVE_EVENTS=256)
    api, placed, stop = up.operator(), [], threading.Event()
    live, slow = Warehouse(api, limit=50), Warehouse(api, limit=70)
    for table in "tu":
        api.table(table, rules={"shuffle_every_coup": True, "burn": False})
    api.deposit("ann", 10**7)

    def play(count):
        for table in "tu" * count:
            number = api.open(table)
            wagers = [{"banker": 110 + n, "tie": 5} for n in range(40)]
            bets = [
                {"key": f"{table}{number} {n}", "player_id": "ann", "wagers": each}
                for n, each in enumerate(wagers)
            ]
            results = api.post(f"/tables/{table}/rounds/{number}/bets/batch", {"bets": bets}).ok()["results"]
            placed.extend(each["bet"] for each in results)
            api.post(f"/bets/{placed[-1]}/cancel").ok()
            verb, body = ("deal", None) if number % 3 else ("void", {"reason": "why"})
            api.post(f"/tables/{table}/rounds/{number}/{verb}", body).ok()

    def keep_following():
        while not stop.wait(0.02):
            live.catch_up()

    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(keep_following)
        try:
            play(1)
            slow.catch_up()
            play(2)
            up.process.kill()
            up.start()
            play(2)
            until(lambda: len(live.rows) >= len(placed))
            rebuild_and_archive(up, api)
            play(1)
            until(lambda: len(live.rows) >= len(placed))
        finally:
            stop.set()
    following.result()
    assert sorted(row["bet"] for row in live.rows) == sorted(placed)
    assert slow.catch_up() == live.rows
    files = [tmp_path / f"{n}.jsonl" for n in range(4)]
    for file, export in zip(files, api.exports(), strict=True):
        file.write_bytes(export)
    (totals,) = json.loads(sabot("report", *files, "--key", api.verifier_key).stdout)["totals"]
    assert live.totals().items() <= totals.items()


def rebuild_and_archive(up, api):
    desk = Desk(up.service, api.name, api.keys)

    def is_archived():
        # A worker may be archiving the same stream.
        with suppress(StoreError):
            desk.archive()
        return Segments(desk.store, api.name, "table/t").size() >= 256

    until(is_archived)
    desk.rebuild()
