"""Incremental backups, and a whole one with a frozen operator, still restore."""

import json
from math import inf

import pytest

from sabot.app.recovery.reading import Backup
from sabot.app.recovery.restore import restore
from sabot.app.service import open_store
from sabot.log.notes import VerifierKey
from sabot.store.unlogged.backups import backup_state
from tests.golden.make import settings_for
from tests.support.dumps import load
from tests.support.paths import GOLDEN

SAMPLE, KEY = GOLDEN / "chain-1", VerifierKey.parse((GOLDEN / "v1" / "verifier.pub").read_text().strip())


@pytest.mark.parametrize(("name", "events"), json.loads((SAMPLE / "events.json").read_text()).items())
def test_each_backup_restores(name, events, server, tmp_path):
    assert restore(settings_for(server, tmp_path), Backup(SAMPLE / name, [KEY])) == []
    assert sum(map(server.client.xlen, server.client.keys("*{default}:log:*"))) == events
    assert server.client.exists("sabot:{other}:log:house")


def test_the_latest_left_an_operator_out_and_the_store_knows_that(server, tmp_path):
    load(server.client, json.loads((SAMPLE / "state.json").read_text()))
    age, has_failed = backup_state(open_store(settings_for(server, tmp_path)))
    assert (list(Backup(SAMPLE / "chain").left_out), has_failed, age < inf) == (["other"], True, True)
