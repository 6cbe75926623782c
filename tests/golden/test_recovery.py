"""An earlier release's archive and backup still open, whole."""

import gzip
import json
import shutil
from dataclasses import replace

import pytest

from sabot.app.bets import lookup
from sabot.app.recovery.deployment import check_deployment
from sabot.app.recovery.reading import Backup
from sabot.app.recovery.restore import restore
from sabot.app.service import Service
from sabot.app.tables import rounds
from sabot.store.log.external_checkpoints import read_external
from tests.golden.make import KEYS, settings_for
from tests.support.desk import Desk
from tests.support.dumps import load
from tests.support.paths import GOLDEN

pytestmark = pytest.mark.parametrize("sample", sorted(GOLDEN.glob("recovery-*")), ids=lambda path: path.name)


def test_a_store_reads_its_history_from_its_archive(sample, server, tmp_path):
    load(server.client, json.loads((sample / "store.json").read_text()))
    settings = replace(
        settings_for(server, tmp_path), archive=str(shutil.copytree(sample / "archive", tmp_path / "a"))
    )
    check_deployment(settings)
    desk = Desk(Service(settings), "default", KEYS)
    backed_up = gzip.decompress((sample / "backup" / "default" / "table-t.jsonl.gz").read_bytes())
    assert desk.exports()["table/t"] == backed_up
    assert [each.totals["EUR"].bets for each in desk.do(rounds.list_rounds, "t", 0, 9)[0]] == [3, 3, 3]
    history, _ = desk.do(lookup.list_player_bets, "bo", (0, 2**53), None, 9)
    assert [each.status for each in history] == ["settled", "cancelled"] * 3
    assert (read_external(desk.store, "default").epoch, desk.caller.epoch) == (2, 2)


def test_a_backup_restores(sample, server, tmp_path):
    backup = Backup(sample / "backup")
    assert restore(settings_for(server, tmp_path), backup) == []
    assert sum(server.client.xlen(key) for key in server.client.keys("*:log:*")) == backup.check()["default"]
