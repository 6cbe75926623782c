"""Writes a sample of every stored format: `python -m tests.golden.make FOLDER`.

The sample's secrets and API keys are counting bytes, so they guard nothing.
"""

import json
import sys
import tempfile
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path

from sabot import canonical
from sabot.app.bets import cancelling, complaints, placing
from sabot.app.history import exports as logs
from sabot.app.history import proofs, webhooks
from sabot.app.keyring import read_keyring
from sabot.app.money import cashier, wallets
from sabot.app.money.wallet_outbox import advance_transfer
from sabot.app.operators import credentials, house
from sabot.app.operators.operators import create_operator
from sabot.app.operators.protection import change_protection
from sabot.app.recovery.deployment import identity_of
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables import administration, rounds, tables
from sabot.app.tables.clock import advance_table
from sabot.app.tables.seats import change_seating
from sabot.errors import Refusal
from sabot.files import write_durably
from sabot.house.events import MoneyWithdrawn
from sabot.house.keys import ROLES, make_key
from sabot.store.unlogged.deployment import write_identity
from sabot.table import seats
from sabot.table.administration import close, pause, resume
from sabot.table.limits import Limits
from sabot.table.protection import exclude
from tests.support import peers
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
    return Settings(
        server.url, server.url, folder / "secrets.json", allowed_networks=(ip_network("127.0.0.1"),)
    )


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
    desk.do(complaints.adjust, desk.events("bet_placed")[0].bet, 5, "sorry", "adjustment")
    return receipts


def play_through_a_wallet(service):
    """Every other kind of event, at a sandbox operator. Ends with one win still owed."""
    keys = {role: make_key("casino", bytes([n]) * 32) for n, role in enumerate(ROLES)}
    create_operator(service.store, "casino", keys, sandbox=True)
    with peers.wallet() as wallet:
        settings = {"url": wallet.url, "signature_header": "X-Auth-Signature", "send_losses": True}
        Desk(service, "casino", keys).do(wallets.configure, settings, None)
        desk = Desk(service, "casino", keys)
        desk.table(
            rules={"preset": "ez", "side_bets": ["dragon_7"]}, seats=2, sandbox_seed="s1", betting_seconds=600
        )
        desk.do(change_seating, "t", lambda seating: seats.sit(seating, "ann", None), None)
        advance_table(service, "casino", "t")

        def bet(key):
            request = placing.BetRequest("t", 1, "ann", {"banker": 100, "player": 100}, None, "token")
            return desk.do(placing.place_bet, request, key).bet

        desk.do(cancelling.cancel_bet, cancelled := bet("1"), None)
        advance_transfer(service, "casino", cancelled)
        bet("2")
        wallet.faults = {"error": 1}
        with suppress(Refusal):
            bet("3")
        webhook, _ = desk.do(webhooks.add_webhook, wallet.url, ["bet_settled"], None)
    desk.do(webhooks.remove_webhook, webhook.webhook, None)
    desk.do(change_seating, "t", lambda seating: seats.leave(seating, "ann"), None)
    desk.do(
        administration.change_rules,
        "t",
        administration.RuleChange({"decks": 6}, Limits(max_loss=10**6)),
        None,
    )
    for command in (pause, resume, close):
        desk.do(administration.change_status, "t", command, "why", None)
    desk.work()
    desk.do(house.add_currency, "FUN", 0, None)
    desk.do(change_protection, "ann", lambda before, _: exclude(before, 1, 0), "asked", None)
    for suspended in (True, False):
        desk.do(house.switch_play, suspended, None, None)
    desk.do(credentials.revoke_key, desk.do(credentials.issue_key, "auditor", 5, None)[0].key_id, None)
    return desk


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
    (folder / "casino").mkdir()
    for stream, export in play_through_a_wallet(service).exports().items():
        (folder / "casino" / f"{stream.replace('/', '-')}.jsonl").write_bytes(export)
    (folder / "manifest.txt").write_text(desk.do(logs.read_manifest))
    (folder / "slice.ndjson").write_bytes(b"".join(desk.do(logs.export_slice, "t", range(4, 5))))
    (folder / "coup.json").write_bytes(canonical.encode(desk.do(proofs.coup, "t", 4, None)))
    (folder / "receipts.json").write_text(json.dumps(receipts, indent=1) + "\n")
    (folder / "verifier.pub").write_text(f"{service.signer.verifier_key}\n")
    (folder / "store.json").write_text(json.dumps(dump(server.client), indent=1) + "\n")
    server.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
