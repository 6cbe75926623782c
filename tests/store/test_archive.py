import gzip
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sabot.app.bets import lookup
from sabot.app.history import exports as logs
from sabot.app.history import proofs
from sabot.app.recovery.deployment import check_deployment, initialise
from sabot.app.recovery.rebuild import rebuild
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables import administration, roads, rounds
from sabot.errors import Refusal, Unusable
from sabot.store.archive import segments, sorted_files
from sabot.store.backends.folder import ArchiveError, Folder
from sabot.store.keyspace import Keys
from sabot.table.administration import close
from tests.support.casino import SHORT_SHOES
from tests.support.desk import Desk
from tests.support.dumps import dump

EVER = (0, 2**53)


def opened(desk):
    desk.table(rules=SHORT_SHOES)
    for player in ("ann", "bo"):
        desk.deposit(player, 10**6, key=player)
    return desk


def history(desk, player, period=EVER):
    found, cursor = desk.do(lookup.list_player_bets, player, period, None, 70)
    while cursor:
        page, cursor = desk.do(lookup.list_player_bets, player, period, cursor, 70)
        found += page
    return found


def everything_read(desk, placed):
    size, middle = len(desk.events()), desk.do(lookup.read_bet, placed[100].bet).record.at
    return {
        "exports": desk.exports(),
        "manifest": desk.do(logs.take_manifest).streams,
        "slice": b"".join(desk.do(logs.export_slice, "t", range(12, 14))),
        "events": desk.do(logs.read_events, "table/t", 250, 1000),
        "rounds": desk.do(rounds.list_rounds, "t", 0, 100),
        "roads": desk.do(roads.read_roads, "t", 2),
        "bets": [desk.do(lookup.read_bet, each.bet) for each in placed[::7]],
        "a round's bets": desk.do(lookup.list_round_bets, "t", 7, 0, 100),
        "history": history(desk, "ann"),
        "a period": [history(desk, "bo", period) for period in ((0, middle), (middle, 2**53))],
        "coups": [desk.do(proofs.coup, "t", each.round, each.bet) for each in placed[:200:110]],
        "inclusion": [desk.do(proofs.inclusion, "table/t", seq, None) for seq in (1, 256, 257, 700, size)],
        "consistency": [desk.do(proofs.consistency, "table/t", old, 900) for old in (3, 256, 513)],
        "retries": [desk.bet(1, "ann", {"banker": 20}, key="t 1 0"), desk.deposit("ann", 10**6, key="ann")],
    }


def sizes_in_redis(desk):
    keys, redis = Keys(desk.operator), desk.store.redis
    hashes = (keys.bets, keys.landmarks("t"), keys.rounds("t"))
    return [redis.xlen(keys.stream("table/t")), redis.zcard(keys.history("ann")), *map(redis.hlen, hashes)]


def test_every_read_is_the_same_after_archiving_and_after_a_rebuild_from_the_archive(archived, server):
    desk = opened(archived)
    placed = desk.play(72)
    for number in range(300):
        desk.deposit("cy", 1 + number)
    before, held = everything_read(desk, placed), sizes_in_redis(desk)
    assert desk.archive() >= 5 * 256
    assert everything_read(desk, placed) == before
    left = sizes_in_redis(desk)
    assert all(now < then / 2 for now, then in zip(left, held, strict=True))

    shutil.rmtree(Path(desk.service.settings.archive) / "index")
    server.client.delete(
        *(key for key in dump(server.client) if ":log:" not in key and ":segments:" not in key)
    )
    list(rebuild(desk.service.settings))
    assert (sizes_in_redis(desk), everything_read(desk, placed)) == (left, before)
    with pytest.raises(Refusal, match="no bet"):
        desk.do(lookup.read_bet, "0" * 32)
    desk.play(1)
    assert desk.findings() == []


def test_a_closed_table_leaves_one_event_in_redis(archived):
    desk = opened(archived)
    placed = desk.play(3)
    desk.do(administration.change_status, "t", close, None, None)
    desk.work()
    before = desk.exports(), desk.do(lookup.read_bet, placed[0].bet)
    assert desk.archive() == len(desk.events()) - 1
    assert sizes_in_redis(desk)[:3] == [1, 0, 0]
    assert (desk.exports(), desk.do(lookup.read_bet, placed[0].bet), desk.archive()) == (*before, 0)


def test_play_needs_no_shelf_and_nothing_leaves_redis_unless_it_reads_back(archived):
    class Forgetful(Folder):
        def put(self, name, content):
            content.truncate(100)
            super().put(name, content)

    desk, path = opened(archived), Path(archived.service.settings.archive)
    desk.play(40)
    desk.store.archive, held = Forgetful(path), sizes_in_redis(desk)
    with pytest.raises(ArchiveError, match="damaged"):
        desk.archive()
    assert sizes_in_redis(desk) == held
    desk.store.archive = Folder(path)
    assert desk.archive()

    desk.store.archive = Folder(path / "not-mounted")
    assert len(desk.play(15)) == 150
    with pytest.raises(ArchiveError, match="lacks log/"):
        desk.exports()


def test_lines_that_were_changed_after_signing_are_not_archived_and_a_changed_file_is_not_served(archived):
    desk = opened(archived)
    desk.play(50)
    desk.store.redis.xdel(Keys(desk.operator).stream("table/t"), "300-0")
    with pytest.raises(LookupError, match=r"257 to 512 .* not those that were signed"):
        desk.archive()
    (file,) = Path(desk.service.settings.archive).glob("log/**/*.gz")
    file.chmod(0o600)
    file.write_bytes(
        gzip.compress(gzip.decompress(file.read_bytes()).replace(b'"banker":20', b'"banker":21'))
    )
    segments._lines.cache_clear()
    with pytest.raises(ArchiveError, match="damaged"):
        desk.events()


def test_runs_find_what_a_sorted_list_finds(archived):
    dice, index, everything = (
        random.Random(1),
        sorted_files.SortedFiles(archived.store, archived.operator),
        [],
    )
    for _ in range(12):
        # Half of them share a beginning, as one busy player's bets do.
        records = [dice.choice([b"\x80" * 12, dice.randbytes(12)]) + dice.randbytes(29) for _ in range(900)]
        run, everything = index.write(sorted(records)), sorted(everything + records)
        archived.store.redis.hset(Keys(archived.operator).archived_bets, run.name, run.records)
        index.merge()
    assert len(index.listed()) == len(list(Path(archived.service.settings.archive).glob("index/*/*"))) <= 4
    for start in [b"", b"\xff" * 41, *dice.sample(everything, 200), *(dice.randbytes(16) for _ in range(50))]:
        assert index.between(start, b"\xff" * 41, 3) == [each for each in everything if each >= start][:3]


def test_a_process_without_the_archive_or_with_another_s_does_not_start(archived, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "deployment.txt").write_text("other.example\n")
    for archive, cause in (
        (None, "not lead to it"),
        (tmp_path / "new", "not lead"),
        (tmp_path / "other", "other.ex"),
    ):
        with pytest.raises(Unusable, match=cause):
            check_deployment(replace(archived.service.settings, archive=archive and str(archive)))


def test_a_bucket_serves_as_a_folder_does(bucket, server, tmp_path):
    keys = {"archive_access_key": "access", "archive_secret_key": "secret-key", "archive_events": 256}
    settings = Settings(server.url, server.url, tmp_path / "secrets.json", archive=bucket, **keys)
    with pytest.raises(ArchiveError, match="SignatureDoesNotMatch"):
        initialise(replace(settings, archive_secret_key="wrong"))
    initialise(settings)
    desk = opened(Desk(Service(settings)))
    placed = desk.play(50)
    before = everything_read(desk, placed)
    assert desk.archive() == 256 * len(desk.store.archive.names(f"log/{desk.operator}/table/t")) > 0
    assert everything_read(desk, placed) == before
