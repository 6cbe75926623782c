"""The demo's witness, and a house that tries to make it cosign a rewritten history."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sabot import canonical
from sabot.app.service import Service
from sabot.auditor.downloads import list_tables
from sabot.errors import Unusable
from sabot.log.checkpoints import Checkpoint, SignedCheckpoint
from sabot.log.cosignatures import Witness
from sabot.log.merkle import Tree
from sabot.log.notes import Signer
from sabot.log.proofs import prove_consistency
from sabot.log.streams import ANCHORS
from sabot.remote.client import Client
from sabot.remote.witnesses import NotCosigned, add_checkpoint
from sabot.stack.children import Child, stop_together
from sabot.stack.folder import OPERATOR
from sabot.stack.ports import claim_port, url_of
from sabot.witness import folder
from sabot.witness.log_keys import Log

_WAIT_SECONDS = 30


@contextmanager
def running_witness(data: Path) -> Iterator[Witness]:
    """Also names it in SABOT_WITNESSES, in place of any other, for the stack that is started next."""
    folder.prepare(data, "demo-witness")
    port = claim_port("127.0.0.1", 0)
    witness = Witness(url_of("127.0.0.1", port), folder.read_cosigner(data).key)
    os.environ["SABOT_WITNESSES"] = f"{witness.url} {witness.key}"
    command = ["witness", "serve", "--data", str(data), "--port", str(port), "--quiet"]
    (child := Child("the witness", [sys.executable, "-P", "-m", "sabot", *command])).start()
    try:
        yield witness
    finally:
        stop_together([child])


def introduce(data: Path, service: Service) -> None:
    with folder.opened(data) as store:
        store.trust([Log(str(service.origin(OPERATOR, 1, ANCHORS)), service.signer.verifier_key)])


def await_cosignature(client: Client) -> None:
    """Wait until a cosignature covers the table's present events."""
    deadline, table_size = time.monotonic() + _WAIT_SECONDS, list_tables(client)["table/demo"].size
    while time.monotonic() < deadline:
        export, needed = client.fetch("GET", "/v1/anchors/export"), None
        for event in map(json.loads, export.splitlines()[1:]):
            if event["data"].get("streams", {}).get("table/demo", {}).get("size", 0) >= table_size:
                needed = event["seq"]
            note = event["data"].get("checkpoint")
            if needed and note and SignedCheckpoint.parse(note).checkpoint.size >= needed:
                return
        time.sleep(0.1)
    raise Unusable(f"the witness did not cosign within {_WAIT_SECONDS} seconds")


def offer_rewritten(witness: Witness, signer: Signer, anchors: bytes, forged_table: bytes) -> str | None:
    """Anchor the forged table in place of the true one, and sign that. Returns why the witness refuses it."""
    header, *events = map(json.loads, anchors.splitlines())
    table = forged_table.splitlines()[1:]
    for event in events:
        if head := event["data"].get("streams", {}).get("table/demo"):
            head["root"] = _root(table, 0, head["size"]).hex()
    lines, origin = list(map(canonical.encode, events)), header["checkpoint"].partition("\n")[0]
    note = signer.sign(Checkpoint(origin, len(lines), _root(lines, 0, len(lines))).text)
    try:
        add_checkpoint(witness, note, 0, partial(prove_consistency, partial(_root, lines), size=len(lines)))
    except NotCosigned as refusal:
        return str(refusal) if refusal.trouble == "inconsistent" else None
    return None


def _root(lines: list[bytes], start: int, end: int) -> bytes:
    (tree := Tree()).extend(lines[start:end])
    return tree.root()
