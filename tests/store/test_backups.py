"""Incremental backups: each one restores, whatever happens before, during or after it."""

import gzip
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from math import inf
from pathlib import Path
from threading import Barrier

import pytest

from sabot.app.history.exports import take_manifest
from sabot.app.recovery import chain, increments, promotion
from sabot.app.recovery.backups import back_up
from sabot.app.recovery.deployment import check_deployment
from sabot.app.recovery.reading import Backup
from sabot.app.recovery.rebuild import rebuild
from sabot.app.recovery.restore import restore
from sabot.app.recovery.rotation import rotate_signing_key
from sabot.app.service import Service
from sabot.cli.inputs import audit_files
from sabot.cli.sources import local
from sabot.errors import Unusable
from sabot.log.notes import Signer, VerifierKey
from sabot.store.archive import segments
from sabot.store.backends.folder import Folder
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import freeze
from sabot.store.log.streams import Stream, sizes_at_one_instant
from sabot.store.recovery.rebuild import Rebuild
from sabot.store.unlogged.backups import backup_state
from tests.support.casino import SHORT_SHOES
from tests.support.desk import Desk
from tests.support.processes import RedisServer, sabot


@pytest.fixture
def desk(archived, monkeypatch):
    for module in (chain, increments):
        monkeypatch.setattr(module, "PIECE_EVENTS", 256)
    archived.table(rules=SHORT_SHOES)
    for player in ("ann", "bo"):
        archived.deposit(player, 10**6)
    archived.play(1)
    return archived


@pytest.fixture
def place(tmp_path):
    return tmp_path / "chain"


def add(desk, place, **options):
    return back_up(desk.service.settings, str(place), incremental=True, **options)


def lines_in(desk):
    _, sizes, _ = sizes_at_one_instant(desk.store, desk.operator)
    return {name: Stream(desk.store, desk.operator, name).page(0, size + 1) for name, size in sizes.items()}


def lines_of(address, desk):
    (saved,) = (each for each in Backup(address).operators() if each.operator == desk.operator)
    return {name: list(saved.lines(name)) for name in saved.sizes}


def findings_of(address, *keys):
    with local([str(address)], None) as names:
        return [each.code for each in audit_files(names, list(map(str, keys))).report.findings]


@contextmanager
def restored(desk, address):
    """On a new Redis with a new archive, and promoted."""
    with closing(RedisServer()) as server:
        settings = replace(
            desk.service.settings, redis_url=server.url, archive=str(server.folder / "archive")
        )
        assert restore(settings, Backup(address)) == []
        check_deployment(settings)
        promotion.promote(service := Service(settings), desk.operator, "it was restored")
        yield Desk(service, desk.operator, desk.keys)


def test_each_event_is_copied_once_and_each_backup_restores_without_the_archive(desk, place):
    taken = [(add(desk, place), lines_in(desk))]
    for table in ("u", "v"):
        desk.play(16)
        desk.table(table)
        desk.archive()
        taken.append((add(desk, place), lines_in(desk)))
    balance, total = desk.balance("ann"), sum(map(len, taken[-1][1].values()))
    assert sum(each.copied for each, _ in taken) == taken[-1][0].events[desk.operator] == total
    assert desk.store.redis.xlen(Keys(desk.operator).stream("table/t")) < len(taken[-1][1]["table/t"])

    shutil.rmtree(Path(desk.service.settings.archive) / "log")
    segments._lines.cache_clear()
    desk.deposit("cy", 1)
    assert add(desk, place).copied == 1
    assert [lines_of(each.address, desk) for each, _ in taken] == [lines for _, lines in taken]
    # No backup needs another's own file.
    Path(taken[0][0].address).unlink()
    Path(taken[1][0].address).unlink()
    with restored(desk, taken[2][0].address) as copy:
        assert copy.balance("ann") == balance
        copy.play(1)
        assert copy.findings() == []


def test_a_chain_goes_on_through_a_promotion_that_lost_events_and_a_new_key(desk, place):
    old_key, first = desk.service.signer.verifier_key, add(desk, place)
    desk.play(2)
    desk.table("lost")
    abandoned, lost = add(desk, place), lines_in(desk)
    with restored(desk, first.address) as copy:
        copy.play(4)
        promoted, after = add(copy, place), lines_in(copy)
        assert promoted.copied == promoted.events[desk.operator] - first.events[desk.operator]
        new_key = rotate_signing_key(copy.service.settings)
        copy = Desk(Service(copy.service.settings), desk.operator, desk.keys)
        assert add(copy, place).copied == 1
        assert next(Backup(place, [VerifierKey.parse(new_key)]).operators()).manifest.manifest == copy.do(
            take_manifest
        )
    assert [lines_of(each.address, desk) for each in (abandoned, promoted)] == [lost, after]
    assert findings_of(abandoned.address, old_key) == findings_of(place, old_key, new_key) == []
    with pytest.raises(Unusable, match="none of the verifier keys"):
        Backup(place, [old_key])


def test_an_earlier_backup_is_not_promoted_into_an_epoch_that_the_chain_has_used_since(desk, place, tmp_path):
    first = add(desk, place)
    add(desk, place)
    assert Backup(first.address).later_epochs() == {}
    freeze(desk.store, desk.operator, "a replica took over")
    frozen = add(desk, place)
    promotion.promote(desk.service, desk.operator, "a replica took over")
    add(desk, place)
    assert Backup(place).later_epochs() == {}
    Path(add(desk, place).address).write_text("damaged")
    result = sabot("restore", frozen.address, "--data", tmp_path / "data")
    assert result.returncode == 0
    assert f"Balances were not compared for: {desk.operator}." in result.stdout
    with closing(RedisServer()) as server:
        settings = replace(desk.service.settings, redis_url=server.url, archive=None)
        restore(settings, Backup(frozen.address))
        list(rebuild(settings))
        with pytest.raises(Unusable, match="pass --epoch 3"):
            promotion.promote(Service(settings), desk.operator, "it was restored")
        assert promotion.promote(Service(settings), desk.operator, "it was restored", 3).epoch == 3


def test_a_backup_during_a_rebuild_is_not_complete(desk, place):
    with Rebuild(desk.store, desk.operator, 0).rebuilding(), pytest.raises(Unusable, match="being rebuilt"):
        add(desk, place)
    assert backup_state(desk.store) == (inf, True)


def test_an_interrupted_backup_is_no_backup_raises_the_alert_and_is_taken_up(desk, place, monkeypatch):
    def put_until_the_second_piece(folder, name, content, put=Folder.put):
        if "/0000000000000257-" in name:
            raise KeyboardInterrupt
        put(folder, name, content)

    desk.play(10)
    assert backup_state(desk.store) == (inf, False)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Folder, "put", put_until_the_second_piece)
        add(desk, place)
    assert backup_state(desk.store) == (inf, True)
    with pytest.raises(Unusable, match="no finished"):
        Backup(place)
    taken = add(desk, place)
    assert taken.copied == len(lines_in(desk)["table/t"]) - 256
    assert lines_of(place, desk) == lines_in(desk)
    assert backup_state(desk.store) < (3600,) and not backup_state(desk.store).has_failed


def test_two_backups_at_once_are_both_whole_and_the_chain_goes_on(desk, place, monkeypatch):
    def together(*given, describe=increments._describe):
        if meeting.wait() == 0:
            found = describe(*given)
            desk.play(1)
            meeting.wait()
            return found
        meeting.wait()
        return describe(*given)

    add(desk, place)
    desk.play(1)
    meeting = Barrier(2, timeout=60)
    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(increments, "_describe", together)
        both = list(pool.map(lambda _: add(desk, place), range(2)))
    assert [Backup(each.address).check() for each in both] == [each.events for each in both]
    assert both[0].events != both[1].events
    desk.play(1)
    add(desk, place)
    assert lines_of(place, desk) == lines_in(desk)


def changed(content):
    return gzip.compress(gzip.decompress(content).replace(b'"banker":20', b'"banker":21', 1))


@pytest.mark.parametrize(
    ("damage", "told"),
    [(None, "lacks the file with event"), (changed, "not those that"), (lambda it: it[:-30], "cut short")],
)
def test_a_damaged_piece_is_named_spares_earlier_backups_and_is_copied_again(desk, place, damage, told):
    taken = []
    for _ in range(3):
        taken.append(add(desk, place))
        desk.play(1)
    content = (piece := sorted(place.glob("events/*/table/t/*"))[1]).read_bytes()
    piece.unlink()
    if damage:
        piece.write_bytes(damage(content))
    assert Backup(taken[0].address).check() == taken[0].events
    for each in taken[1:]:
        with pytest.raises(Unusable, match=f"table/t.*{told}"):
            Backup(each.address).check()
    assert told in add(desk, place, check=True).damage[0]
    desk.play(1)
    assert add(desk, place, check=True).damage == []
    assert lines_of(place, desk) == lines_in(desk)


def test_a_damaged_backup_file_is_refused_and_the_next_backup_does_without_it(desk, place):
    add(desk, place)
    desk.play(1)
    (last := Path(add(desk, place).address)).chmod(0o600)
    last.write_text(
        json.dumps((held := json.loads(last.read_text())) | {"backup": held["backup"] | {"operators": {}}})
    )
    with pytest.raises(Unusable, match="not what was signed"):
        Backup(place)
    shutil.rmtree(place / "operators")
    taken = add(desk, place)
    assert (len(taken.damage), taken.copied, lines_of(place, desk)) == (2, 0, lines_in(desk))


@pytest.mark.parametrize("incremental", [True, False])
def test_a_frozen_operator_is_saved_to_its_last_event_and_signs_no_checkpoint(
    desk, place, incremental, monkeypatch
):
    other, signed, sign = Desk(desk.service), [], Signer.sign
    desk.bet(desk.open(), "ann", {"tie": 7})
    desk.deposit("cy", 5)
    freeze(desk.store, desk.operator, "a replica took over")
    monkeypatch.setattr(Signer, "sign", lambda signer, text: signed.append(text) or sign(signer, text))
    taken = back_up(desk.service.settings, str(place), incremental)
    assert [any(each.operator in text for text in signed) for each in (desk, other)] == [False, True]
    assert (list(taken.frozen), taken.left_out, backup_state(desk.store).has_failed) == (
        [desk.operator],
        {},
        False,
    )
    assert lines_of(place, desk) == lines_in(desk)
    assert findings_of(place, desk.service.signer.verifier_key) == []
    assert "a replica took over" in next(Backup(place).warnings())
    with restored(desk, place) as copy:
        copy.work()
        assert (copy.balance("cy"), copy.events("bet_settled")[-1].round, copy.findings()) == (5, 2, [])


def test_an_operator_that_cannot_be_read_costs_only_itself_and_says_so(desk, place, tmp_path):
    other, before = Desk(desk.service), lines_in(desk)
    add(desk, place)
    desk.play(1)
    other.deposit("ann", 1)
    desk.store.redis.xdel(Keys(desk.operator).stream("table/t"), f"{len(before['table/t']) + 2}-0")
    assert list(add(desk, place).left_out) == [desk.operator] and backup_state(desk.store).has_failed
    assert (lines_of(place, desk), lines_of(place, other)) == (before, lines_in(other))
    assert "as an earlier backup had it" in next(Backup(place).warnings())

    desk.store.redis.set(Keys(desk.operator).stream("cashier"), "of another type")
    assert list(back_up(desk.service.settings, str(tmp_path / "whole")).events) == [other.operator]
    assert "NOT in this backup" in next(Backup(tmp_path / "whole").warnings())


def test_a_place_that_holds_something_else_is_refused(desk, place, tmp_path):
    for taken, told in ((desk.service.settings.archive, "nor a chain"), (tmp_path / "a" / "b", "no folder")):
        with pytest.raises(Unusable, match=told):
            add(desk, taken)
    add(desk, place)
    identity = check_deployment(desk.service.settings)
    another = type(identity)(identity.format, "other.example", identity.verifier_key, identity.secret_ids)
    with pytest.raises(Unusable, match="not of other"):
        increments.add_backup(desk.service, another, chain.Chain(str(place)), [])


def test_the_commands_keep_a_chain_in_a_bucket(archived, bucket, monkeypatch):
    desk, settings = archived, archived.service.settings
    login = {"SABOT_BACKUP_ACCESS_KEY": "access", "SABOT_BACKUP_SECRET_KEY": "secret-key"}
    store = {"SABOT_REDIS_URL": settings.redis_url, "SABOT_SECRETS_FILE": settings.secrets_file}
    with pytest.raises(Unusable, match="needs SABOT_BACKUP_ACCESS_KEY"):
        add(desk, bucket)
    for name, value in login.items():
        monkeypatch.setenv(name, value)
    desk.deposit("ann", 5)
    add(desk, bucket)
    desk.deposit("ann", 6)
    taken = json.loads(
        sabot("backup", bucket, "--json", env=store | login | {"SABOT_ARCHIVE": settings.archive}).stdout
    )
    assert taken["copied"] == 1
    assert (
        sabot("verify", taken["address"], "--key", desk.service.signer.verifier_key, env=login).returncode
        == 0
    )
    with restored(desk, bucket) as copy:
        assert copy.balance("ann") == 11
