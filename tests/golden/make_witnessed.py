"""Writes a sample of what witnesses and the nightly audit store: `python -m tests.golden.make_witnessed FOLDER`."""

import json
import shutil
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sabot.app.keyring import read_keyring
from sabot.app.operators.operators import create_operator
from sabot.app.recovery.deployment import identity_of
from sabot.app.recovery.rotation import rotate_signing_key
from sabot.app.service import Service
from sabot.store.unlogged.deployment import write_identity
from tests.golden.make import KEYS, settings_for
from tests.support.desk import Desk, served, witness_settings
from tests.support.processes import RedisServer, sabot
from tests.support.witness import RunningWitness

# Counting bytes, so it guards nothing.
WITNESS_KEY = {
    "format": "sabot-witness-key/1",
    "name": "golden-witness",
    "type": 4,
    "seed": bytes(range(32)).hex(),
}


def main(folder, scratch, cleanup):
    (data := scratch / "witness").mkdir()
    (data / "key.json").write_text(json.dumps(WITNESS_KEY))
    cleanup.callback((witness := RunningWitness(data, "--state-lost")).process.kill)
    server = cleanup.enter_context(closing(RedisServer()))
    service = Service(settings := replace(settings_for(server, scratch), witnesses=witness_settings(witness)))
    write_identity(service.store, identity_of(read_keyring(settings.secrets_file)), replace=False)
    create_operator(service.store, "default", KEYS)
    (desk := Desk(service, "default", KEYS)).table()
    for player in ("ann", "bo"):
        desk.deposit(player, 1000)

    def run(command, *arguments):
        with served(desk) as url:
            result = sabot(command, url, *arguments, env={"SABOT_API_KEY": KEYS["auditor"]})
        assert result.returncode == 0, result

    folder.mkdir()
    key = ("--key", first_key := service.signer.verifier_key)
    for night in range(2):
        if night:
            rotate_signing_key(settings)
            desk = Desk(Service(settings), "default", KEYS)
        witness.add("golden/default/1/anchors", desk.service.signer.verifier_key)
        bet = desk.play(1, bets=2)[0].bet
        desk.witness()
        run("nightly", "--keep", scratch / "audit", *key, "--witness", witness.setting)
    shutil.copytree(scratch / "audit" / "nights", folder / "nights")
    shutil.copy(scratch / "audit" / "keys.txt", folder)
    run("export", "--out", folder / "export")
    run("case", "--bet", bet, "--key", folder / "keys.txt", "--out", folder / "case.json")
    (folder / "first.pub").write_text(f"{first_key}\n")
    witness.process.kill()
    # The last to close the store moves its journal into it.
    witness.run("status")
    for name in ("witness.pub", "witness.sqlite3"):
        shutil.copy(data / name, folder)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        main(Path(sys.argv[1]), Path(temporary), stack)
