"""Writes one operator's export and store: `python -m tests.golden.make_operator FOLDER`. The name chooses the play."""

import io
import json
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from sabot.app.history.operator_zip import export_operator
from sabot.app.keyring import read_keyring
from sabot.app.operators.operators import create_operator
from sabot.app.recovery.deployment import identity_of
from sabot.app.service import Service
from sabot.store.derived.projector import Projector
from sabot.store.unlogged.deployment import write_identity
from tests.forger.originals import play_solo_games, run_back_office, run_back_office_with_wallet
from tests.golden.make import KEYS, settings_for
from tests.support.desk import Desk
from tests.support.dumps import dump
from tests.support.peers import wallet
from tests.support.processes import RedisServer


def with_wallet(desk):
    with wallet() as server:
        desk.connect(server)
        run_back_office_with_wallet(desk)


PLAYS = {"solo": play_solo_games, "office": run_back_office, "owed": with_wallet}

if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    with closing(RedisServer()) as server, TemporaryDirectory() as scratch:
        service = Service(settings := settings_for(server, Path(scratch)))
        write_identity(service.store, identity_of(read_keyring(settings.secrets_file)), replace=False)
        create_operator(service.store, "default", KEYS)
        PLAYS[folder.name.partition("-")[0]](desk := Desk(service, "default", KEYS))
        Projector(service.store, "default").catch_up(60)
        with ZipFile(io.BytesIO(b"".join(desk.do(export_operator)))) as files:
            files.extractall(folder, [name for name in files.namelist() if name != "refusals.json"])
        (folder / "store.json").write_text(json.dumps(dump(server.client), indent=1) + "\n")
