"""Writes a sample of solo play and of safer play: `python -m tests.golden.make_solo FOLDER`."""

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
from sabot.store.unlogged.deployment import write_identity
from tests.forger.originals import play_solo_games
from tests.golden.make import KEYS, settings_for
from tests.support.desk import Desk
from tests.support.dumps import dump
from tests.support.processes import RedisServer

if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    with closing(RedisServer()) as server, TemporaryDirectory() as scratch:
        service = Service(settings := settings_for(server, Path(scratch)))
        write_identity(service.store, identity_of(read_keyring(settings.secrets_file)), replace=False)
        create_operator(service.store, "default", KEYS)
        play_solo_games(desk := Desk(service, "default", KEYS))
        with ZipFile(io.BytesIO(b"".join(desk.do(export_operator)))) as files:
            files.extractall(folder, [name for name in files.namelist() if name != "refusals.json"])
        (folder / "store.json").write_text(json.dumps(dump(server.client), indent=1) + "\n")
