"""Older and newer versions on one store. `ops/drill upgrade` runs the older version itself."""

import json
import shutil

import pytest

from sabot.app.recovery import promotion
from sabot.app.recovery.deployment import check_deployment
from sabot.app.recovery.reading import Backup
from sabot.app.recovery.rebuild import rebuild
from sabot.app.recovery.restore import restore
from sabot.errors import Refusal
from sabot.store.derived.due_work import lease, scan
from sabot.store.formats import FENCE, FORMAT, NewerFormat
from sabot.store.keyspace import DEPLOYMENT, Keys
from sabot.store.log.freeze import admit, freeze, frozen_for
from sabot.store.unlogged.deployment import append_to_house
from tests.golden.make import settings_for
from tests.support.dumps import dump
from tests.support.paths import GOLDEN
from tests.support.processes import sabot
from tests.support.waiting import until

NEWER = "sabot-store/99"


def set_format(redis, name):
    redis.set(DEPLOYMENT, json.dumps(json.loads(redis.get(DEPLOYMENT)) | {"format": name}))


def held(desk):
    return (desk.store.redis.hget(Keys(desk.operator).house, "held") or b"").decode()


def test_an_older_store_is_upgraded_at_the_start_and_its_operator_is_fenced_by_the_first_append(desk):
    redis, house = desk.store.redis, Keys(desk.operator).house
    before = json.loads(redis.get(DEPLOYMENT))
    set_format(redis, "sabot-store/1")
    redis.hdel(house, "held")
    check_deployment(desk.service.settings)
    assert json.loads(redis.get(DEPLOYMENT)) == before
    assert (house, 0) in scan(desk.store, desk.store.node(desk.operator), [desk.operator])
    append_to_house(desk.store, desk.operator, [])
    assert (held(desk), frozen_for(desk.store, desk.operator)) == (FENCE, None)


def test_the_fence_outlasts_a_restart_a_promotion_and_the_rebuild_of_a_lost_house(desk, server):
    assert held(desk) == FENCE
    server.restart()
    admit(desk.store, desk.operator)
    assert held(desk) == FENCE
    for reason in ("first", "second"):
        freeze(desk.store, desk.operator, reason)
    list(rebuild(desk.service.settings))
    assert held(desk) == "first"
    promotion.promote(desk.service, desk.operator, "first")
    assert held(desk) == FENCE
    desk.store.redis.delete(Keys(desk.operator).house)
    list(rebuild(desk.service.settings))
    assert held(desk) == FENCE


def test_nothing_is_written_or_leased_behind_a_newer_fence(desk):
    desk.table()
    desk.store.redis.zadd(Keys(desk.operator).marks, {"house": 0})
    desk.store.redis.hset(Keys(desk.operator).house, "held", FENCE.replace(FORMAT, NEWER))
    set_format(desk.store.redis, NEWER)
    before = dump(desk.store.redis)
    with pytest.raises(Refusal, match=f"has the format {NEWER}"):
        append_to_house(desk.store, desk.operator, [])
    with pytest.raises(NewerFormat):
        list(rebuild(desk.service.settings))
    freeze(desk.store, desk.operator, "a reason")
    assert lease(desk.store, desk.operator, "marks", 1000, 9) == ([], None)
    assert list(scan(desk.store, desk.store.node(desk.operator), [desk.operator])) == []
    assert dump(desk.store.redis) == before


def test_running_processes_refuse_a_store_that_becomes_newer_and_none_starts_on_it(own_stack):
    up = own_stack()
    api = up.operator()
    until(lambda: "sabot-worker: working" in up.log.read_text())
    set_format(up.redis, NEWER)
    up.redis.hset(Keys(api.name).house, "held", FENCE.replace(FORMAT, NEWER))
    for reply in (api.get("//readyz"), api.deposit("ann", 5)):
        assert (reply.refusal, NEWER in reply.json["detail"]) == ((503, "store_unavailable"), True)
    until(lambda: f"stopping: the store has the format {NEWER}" in up.log.read_text())
    refused = sabot("serve", "--port", 0, env=up.variables)
    assert (refused.returncode, f"the store has the format {NEWER}" in refused.stderr) == (2, True)
    sample = GOLDEN / "format-2"
    assert (up.data / "redis/format").read_text() == (sample / "format").read_text()
    assert (sample / "fence.txt").read_text() == f"{FENCE}\n"


def test_a_newer_data_folder_is_left_untouched(tmp_path):
    (tmp_path / "redis").mkdir()
    (tmp_path / "redis/format").write_text(f"{NEWER}\n")
    refused = sabot("up", "--data", tmp_path, "--port", 0)
    assert (refused.returncode, f"{tmp_path} has the format {NEWER}" in refused.stderr) == (2, True)
    assert [path.name for path in tmp_path.rglob("*")] == ["redis", "format"]


def test_a_backup_of_a_newer_store_is_not_restored(server, tmp_path):
    folder = shutil.copytree(GOLDEN / "recovery-1/backup", tmp_path / "backup")
    (folder / "backup.json").write_text((folder / "backup.json").read_text().replace("sabot-store/1", NEWER))
    with pytest.raises(NewerFormat, match=NEWER):
        restore(settings_for(server, tmp_path), Backup(folder))
    assert server.client.keys() == []
