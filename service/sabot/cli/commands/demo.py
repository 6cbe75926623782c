"""`sabot demo`."""

import json
import os
import shlex
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from sabot import canonical
from sabot.app.keyring import read_keyring
from sabot.audit.explain.search import Complaint, Search
from sabot.audit.verdict import verdict
from sabot.auditor.downloads import MANIFEST_FILE, download_operator
from sabot.cli.demo_play import PLAYERS, play_shoe
from sabot.cli.demo_witness import await_cosignature, introduce, offer_rewritten, running_witness
from sabot.cli.inputs import audit_files, load_witnesses
from sabot.cli.narration import narrate
from sabot.cli.outcome import DISCREPANCY, interrupt_once, json_option, say, say_json
from sabot.cli.verdicts import describe
from sabot.files import read_json, write_durably
from sabot.remote.client import Client
from sabot.stack.folder import Credentials
from sabot.stack.supervisor import Plan, running

_STREAMS = ("table", "cashier", "house", "anchors")


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="sabot-demo",
    help="Folder for the exports.",
)
@json_option
def demo(out: Path, as_json: bool) -> int:
    """Play, export and verify a shoe on a stack of its own, with a witness."""
    interrupt_once()
    out.mkdir(parents=True, exist_ok=True)
    tell = (lambda *_: None) if as_json else say
    exports, key = [str(out / f"{name}.jsonl") for name in _STREAMS], str(out / "verifier.pub")
    sources = [*exports, str(out / MANIFEST_FILE)]
    number, change, files, refused = _play(tell)
    for name, content in files.items():
        write_durably(out / name, content, mode=0o644)

    search = Search(Complaint(round=number))
    audit = audit_files(
        sources, [key], [search], witnesses=load_witnesses([witness := str(out / "witness.pub")], None)
    )
    tell(
        "",
        "3. The stack is gone. Verifying its exports, with only the public keys",
        *describe(audit, complete=True),
    )
    stories = search.stories()
    tell("", f"4. Replaying round {number}", *(line for story in stories for line in narrate(story)))
    refusal = audit_files([str(out / "forged-copy.txt")], [key])
    tell("", f"5. Verifying a copy in which {change}", *describe(refusal))

    tell(
        "",
        "6. The house also signed that copy with its real key, anchored it, and asked the witness to cosign",
        f"REFUSED: this history does not extend the one that the witness has cosigned, so {refused}."
        if refused
        else "The witness did not refuse it.",
    )
    # ops/run sets SABOT_COMMAND to its own path, because `sabot` is then not on the PATH.
    command = shlex.join(
        [os.environ.get("SABOT_COMMAND", "sabot"), "verify", *sources, "--key", key, "--witness", witness]
    )
    tell("", f"The exports are in {out}. Verify them yourself:", f"  {command}")
    if as_json:
        more = {"exports": exports, "key": key, "forgery": verdict(refusal), "command": command}
        say_json(verdict(audit, True) | more | {"witness": witness, "witness_refused": bool(refused)})
    return (
        0
        if audit.report.passes(complete=True) and stories and refused and not refusal.report.passes()
        else DISCREPANCY
    )


class _Played(NamedTuple):
    # A round with the most cards, whose first card the forged copy changes.
    round: int
    change: str
    files: dict[str, bytes]
    # Why the witness refused the rewritten history.
    refusal: str | None


def _play(tell: Callable[..., None]) -> _Played:
    tell("1. Starting Redis, the API, a worker and a witness")
    with ExitStack() as cleanup:
        data = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sabot-demo-")))
        witness = cleanup.enter_context(running_witness(data / "witness"))
        stack = cleanup.enter_context(running(Plan(data / "house"), partial(introduce, data / "witness")))
        signer = read_keyring(stack.folder.secrets).signer()
        client = Client(stack.url, read_json(stack.folder.credentials, Credentials).admin_key)
        tell(f"2. {len(PLAYERS)} players bet through a shoe over HTTP")
        rounds = list(play_shoe(client))
        tell(f"{len(rounds)} coups: {''.join(each['winner'][0].upper() for each in rounds)}")
        await_cosignature(client)
        files = {path.name: path.read_bytes() for path in download_operator(client, data)}
        files["table.jsonl"] = files.pop("table-demo.jsonl")
        files |= {
            "verifier.pub": f"{signer.verifier_key}\n".encode(),
            "witness.pub": f"{witness.key}\n".encode(),
        }
        number = max(rounds, key=_interest)["round"]
        # The name does not end in .jsonl, so `sabot verify` on the folder skips this file.
        files["forged-copy.txt"], change = _change_a_card(files["table.jsonl"], number)
        refusal = offer_rewritten(witness, signer, files["anchors.jsonl"], files["forged-copy.txt"])
    return _Played(number, change, files, refusal)


def _interest(round_: dict[str, Any]) -> tuple[int, bool]:
    return len(round_["player"]["cards"] + round_["banker"]["cards"]), round_["winner"] == "banker"


def _change_a_card(export: bytes, number: int) -> tuple[bytes, str]:
    lines = export.splitlines()
    events = enumerate(map(json.loads, lines[1:]), 1)
    index, event = next(
        (i, each)
        for i, each in events
        if each["type"] == "card_drawn" and each["data"].get("round") == number
    )
    was = event["data"]["card"]
    event["data"]["card"] = now = ("8" if was[0] == "9" else "9") + was[1]
    lines[index] = canonical.encode(event)
    return b"\n".join(lines) + b"\n", f"the first card of round {number} is changed from {was} to {now}"
