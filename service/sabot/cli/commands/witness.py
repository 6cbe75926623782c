"""`sabot witness`."""

import socket
from contextlib import suppress
from pathlib import Path

import click

from sabot.cli.inputs import key_option, parse_each
from sabot.cli.outcome import DISCREPANCY, interrupt_once, json_option, say, say_result
from sabot.errors import as_unusable
from sabot.files import write_durably
from sabot.log.checkpoints import Checkpoint
from sabot.log.monitoring import origin_hash
from sabot.log.notes import BadKey, Note
from sabot.log.times import show_moment
from sabot.stack.ports import resolve, url_of
from sabot.witness import folder, server
from sabot.witness.log_keys import Log, checked_origin, parse_log_key
from sabot.witness.protocol import Witness
from sabot.witness.store import Kind, WitnessStore

_data = click.option(
    "--data",
    type=click.Path(path_type=Path, file_okay=False),
    default="sabot-witness",
    help="The folder of the witness's key and store.",
)


@click.group()
def witness() -> None:
    """Cosign other people's logs, and only while they extend what was cosigned before."""


@witness.command()
@_data
@click.option(
    "--log",
    "logs",
    metavar="'ORIGIN KEY'",
    multiple=True,
    help="A log to witness from now on, or a file of such lines. May repeat.",
)
@click.option("--name", help="The name in a new key, such as regulator.example/one.")
@click.option("--ml-dsa", is_flag=True, help="Make a new key ML-DSA-44, and not Ed25519.")
@click.option("--host", default="127.0.0.1", help="Address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8418, help="0 picks a free one.")
@click.option("--rate", type=click.IntRange(min=1), default=500, help="Requests a second from one address.")
@click.option("--state-lost", is_flag=True, help="Go on with a key whose store is gone.")
@click.option("--quiet", is_flag=True, help="Print nothing at the start.")
@json_option
def serve(
    data: Path,
    logs: tuple[str, ...],
    name: str | None,
    ml_dsa: bool,
    host: str,
    port: int,
    rate: int,
    state_lost: bool,
    quiet: bool,
    as_json: bool,
) -> None:
    """Run a witness (C2SP tlog-witness). Its first start makes its key."""
    given, address = parse_each(logs, "--log", Log.parse), resolve(host)
    folder.prepare(data, name, ml_dsa, state_lost)
    with as_unusable(OSError, prefix=f"cannot listen on {address} port {port}: "):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, port), family=family)
    interrupt_once()
    with listener, folder.opened(data) as store, suppress(KeyboardInterrupt):
        store.trust(given)
        cosigner, url = folder.read_cosigner(data), url_of(address, listener.getsockname()[1])
        lines = (
            f"Its key, for auditors and in {data / folder.PUBLIC_FILE}: {cosigner.key}",
            f"For the house: SABOT_WITNESSES='{url} {cosigner.key}'",
            f"It knows {len(store.origins())} log(s); `sabot witness add` tells it of more while it runs.",
            f"The witness is on {url}. Ctrl-C stops it.",
        )
        say_result(as_json, {"url": url, "key": str(cosigner.key)}, *() if quiet else lines)
        server.serve(Witness(store, cosigner), listener, rate)


def _logs(origin: str, keys: tuple[str, ...]) -> list[Log]:
    with as_unusable(BadKey):
        return [Log(checked_origin(origin), key) for key in parse_each(keys, "--key", parse_log_key)]


@witness.command()
@click.argument("origin")
@key_option()
@_data
def add(origin: str, keys: tuple[str, ...], data: Path) -> None:
    """Tell the witness of a log, a new epoch or a rotated key. It needs no restart.

    The origin of a Sabot operator is DEPLOYMENT/OPERATOR/EPOCH/anchors.
    """
    with folder.opened(data) as store:
        store.trust(_logs(origin, keys))
        say(*_describe(store, origin))


@witness.command()
@click.argument("origin")
@key_option()
@_data
def remove(origin: str, keys: tuple[str, ...], data: Path) -> None:
    """Stop trusting a log's key. What was cosigned is still served."""
    with folder.opened(data) as store:
        store.distrust(_logs(origin, keys))
        say(*_describe(store, origin))


@witness.command()
@_data
@json_option
def status(data: Path, as_json: bool) -> None:
    """List each log with its keys and what was last cosigned."""
    with folder.opened(data) as store:
        key, origins = str(folder.read_cosigner(data).key), store.origins()
        logs = [
            {
                "origin": each,
                "keys": list(map(str, store.keys_of(each))),
                "checkpoint": store.latest(origin_hash(each)),
            }
            for each in origins
        ]
        lines = [line for each in origins for line in _describe(store, each)]
    say_result(as_json, {"key": key, "logs": logs}, f"The witness {key} knows {len(logs)} log(s).", *lines)


def _describe(store: WitnessStore, origin: str) -> list[str]:
    state = "nothing cosigned yet"
    if held := store.latest(origin_hash(origin)):
        text, (*_, own) = Note.parse(held)
        when = show_moment(1000 * int.from_bytes(own.signature[:8]))
        state = f"size {Checkpoint.parse(text).size}, cosigned at {when}"
    return [f"{origin}: {state}", *(f"  key {key.label}" for key in store.keys_of(origin))]


@witness.command()
@_data
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Also write the checkpoints there, for `sabot verify --since`.",
)
@json_option
def evidence(data: Path, out: Path | None, as_json: bool) -> int:
    """List the signed checkpoints that were refused. Exits with 1 for a fork or a proof that failed."""
    with folder.opened(data) as store:
        kept = store.evidence()
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for note in {note for each in kept for note in (each.checkpoint, each.cosigned) if note}:
            origin, size, root = Checkpoint.parse(Note.parse(note).text)
            name = f"{origin_hash(origin)[:16]}-{size}-{root[:8].hex()}.checkpoint"
            write_durably(out / name, note.encode(), mode=0o644)
    lines = (f"  {show_moment(each.at)} {each.origin}: {each.kind} at size {each.size}" for each in kept)
    say_result(
        as_json, {"evidence": kept}, f"{len(kept)} signed checkpoint(s) were refused and kept.", *lines
    )
    return DISCREPANCY if any(each.kind != Kind.SMALLER for each in kept) else 0
