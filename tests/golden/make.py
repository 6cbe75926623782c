"""Writes a sample of every stored format: `python -m tests.golden.make FOLDER`.

The sample's secrets and API keys are counting bytes, so they guard nothing.
"""

import json
import sys
import tempfile
from pathlib import Path

from sabot import canonical
from sabot.app import cashier, logs, proofs, rounds, tables
from sabot.app.deployment import identity_of
from sabot.app.files import write_durably
from sabot.app.keyring import read_keyring
from sabot.app.operators import create_operator
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.house.events import MoneyWithdrawn
from sabot.house.keys import ROLES, make_key
from sabot.store.deployment import write_identity
from sabot.table.limits import Limits
from tests.support.desk import Desk
from tests.support.dumps import dump
from tests.support.processes import RedisServer

KEYS = {role: make_key("default", bytes([n]) * 32) for n, role in enumerate(ROLES)}
SECRETS = {
    "format": "sabot-secrets/1",
    "name": "golden",
    "signing_keys": [bytes(range(32)).hex()],
    "master_secrets": [bytes(range(32, 64)).hex()],
    "lost_secret_ids": [],
}


def settings_for(server, folder):
    write_durably(folder / "secrets.json", json.dumps(SECRETS).encode())
    return Settings(server.url, server.url, folder / "secrets.json")


def play(desk, server):
    """Ends with round 5 unsettled and round 6 open. Returns the receipts."""
    desk.table(rules={"decks": 6, "pays": {"tie": {"win": "9:1"}}}, limits=Limits(min=10, max=5000))
    desk.deposit("ann", 100_000, key="deposit")
    desk.do(cashier.transfer, MoneyWithdrawn, "ann", "EUR", 1, "withdrawal")
    receipts = [desk.do(tables.add_client_seed, "t", "onnea ✓", None, None).receipt]
    for number in range(1, 7):
        desk.open()
        receipts.append(
            desk.bet(number, "ann", {"banker": 1010, "player": 500, "tie": 10}, key=str(number)).receipt
        )
        if number == 2:
            desk.do(rounds.void_round, "t", 2, 'a "misdeal"\né', None)
        elif number == 3:
            server.restart()
        elif number < 6:
            desk.deal(number)
        if number < 5:
            desk.work()
    return receipts


def main(folder):
    folder.mkdir()
    server = RedisServer()
    with tempfile.TemporaryDirectory() as scratch:
        service = Service(settings := settings_for(server, Path(scratch)))
        write_identity(service.store, identity_of(read_keyring(settings.secrets_file)), replace=False)
    create_operator(service.store, "default", KEYS)
    receipts = play(desk := Desk(service, "default", KEYS), server)
    for stream, export in desk.exports().items():
        (folder / f"{stream.replace('/', '-')}.jsonl").write_bytes(export)
    (folder / "manifest.txt").write_text(desk.do(logs.read_manifest))
    (folder / "slice.ndjson").write_bytes(b"".join(desk.do(logs.export_slice, "t", range(4, 5))))
    (folder / "coup.json").write_bytes(canonical.encode(desk.do(proofs.coup, "t", 4, None)))
    (folder / "receipts.json").write_text(json.dumps(receipts, indent=1) + "\n")
    (folder / "verifier.pub").write_text(f"{service.signer.verifier_key}\n")
    (folder / "store.json").write_text(json.dumps(dump(server.client), indent=1) + "\n")
    server.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
