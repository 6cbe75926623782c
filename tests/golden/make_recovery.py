"""Writes a sample archive and backup, with the store that lists them: `python -m tests.golden.make_recovery FOLDER`."""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from sabot.app.keyring import read_keyring
from sabot.app.operators.operators import COMMAND_LINE, create_operator
from sabot.app.recovery import promotion
from sabot.app.recovery.backups import take_backup
from sabot.app.recovery.deployment import check_deployment, identity_of
from sabot.app.service import Service
from sabot.app.tables import administration
from sabot.house.events import MasterSecretRotated
from sabot.store.log.external_checkpoints import latest_checkpoints
from sabot.store.log.freeze import freeze, save_external
from sabot.store.unlogged.deployment import append_to_house, write_identity
from sabot.table.administration import close
from tests.golden.make import KEYS, settings_for
from tests.support.desk import Desk
from tests.support.dumps import dump
from tests.support.processes import RedisServer


def main(out):
    with closing(RedisServer()) as server, tempfile.TemporaryDirectory() as scratch:
        settings = replace(
            settings_for(server, Path(scratch)), archive=f"{scratch}/archive", archive_events=256
        )
        service, identity = Service(settings), identity_of(read_keyring(settings.secrets_file))
        write_identity(store := service.store, identity, replace=False)
        check_deployment(settings)
        create_operator(store, "default", KEYS)
        desk = Desk(service, "default", KEYS)
        desk.table()
        for player in ("ann", "bo"):
            desk.deposit(player, 10_000)
        desk.play(2, bets=4)
        append_to_house(store, "default", [MasterSecretRotated(identity.secret_ids[-1], COMMAND_LINE)])
        freeze(store, "default", "it was restored from a backup")
        promotion.promote(service, "default", "it was restored from a backup")
        desk = Desk(service, "default", KEYS)
        desk.play(1, bets=4)
        desk.do(administration.change_status, "t", close, None, None)
        desk.work()
        desk.archive()
        save_external(store, "default", latest_checkpoints(store, "default"))
        shutil.copytree(settings.archive, out / "archive", copy_function=shutil.copyfile)
        take_backup(service, identity, out / "backup")
        lasting = {key: value for key, value in dump(server.client).items() if ":usage:" not in key}
        (out / "store.json").write_text(json.dumps(lasting, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
