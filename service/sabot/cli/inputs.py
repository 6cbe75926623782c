"""The files, folders and keys that the offline commands read."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from io import BufferedReader
from pathlib import Path
from typing import TypeVar

import click
import msgspec
from click.decorators import FC

from sabot import canonical
from sabot.audit.checks.observer import Observer
from sabot.audit.run import Audit
from sabot.auditor.documents import expand, members_of, read_all, reading
from sabot.auditor.monitors import Monitor
from sabot.auditor.scratch import DiskScratch
from sabot.errors import Unusable, as_unusable
from sabot.log import closings
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.cosignatures import MAX_WITNESSES, NO_WITNESSES, Witnesses, WitnessKey
from sabot.log.documents import read_note
from sabot.log.notes import BadKey, BadNote, Note, VerifierKey
from sabot.log.receipts import Receipt
from sabot.log.textfile import read_lines
from sabot.remote.client import is_url

T = TypeVar("T")

MAX_KEY_LINES = 10_000

_KEY_HELP = "A verifier key (name+id+base64) or a file of them. May repeat."


def key_option(required: bool = True) -> Callable[[FC], FC]:
    return click.option("--key", "keys", metavar="K", multiple=True, required=required, help=_KEY_HELP)


quorum_option = click.option(
    "--quorum", type=click.IntRange(min=1), help="How many of the witnesses must cosign. By default all."
)
monitor_option = click.option(
    "--witness",
    "monitors",
    metavar="'URL KEY'",
    multiple=True,
    help="A witness to ask for its latest checkpoints, or a file of such lines. May repeat.",
)


def witness_options(command: FC) -> FC:
    """Add the two options that `load_witnesses` takes."""
    witness = click.option(
        "--witness",
        "witness_keys",
        metavar="KEY",
        multiple=True,
        help="A witness's key, or a file of them. May repeat.",
    )
    return witness(quorum_option(command))


def text_lines(file: BufferedReader, most: int) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor a `#` comment."""
    for number, line in read_lines(file):
        if number > most:
            raise Unusable(f"it has more than {most} lines")
        if not line.lstrip().startswith(b"#") and (text := line.decode(errors="replace").strip()):
            yield number, text


def load_keys(given: Sequence[str]) -> list[VerifierKey]:
    return parse_each(given, "--key", VerifierKey.parse)


def load_witnesses(given: Sequence[str], quorum: int | None) -> Witnesses:
    # A line may start with the witness's address, so that one file serves every command.
    return witnesses_of(parse_each(given, "--witness", _witness_key), quorum)


def _witness_key(line: str) -> WitnessKey:
    return Monitor.parse(line).key if is_url(line) else WitnessKey.parse(line)


def witnesses_of(keys: Sequence[WitnessKey], quorum: int | None) -> Witnesses:
    with as_unusable(BadKey, prefix="--quorum: "):
        return Witnesses.of(keys, quorum)


def load_monitors(given: Sequence[str]) -> list[Monitor]:
    """Each of `given` is `URL KEY`, several with commas between, or a file with one on each line."""
    parts = [part for each in given for part in ([each] if os.path.exists(each) else each.split(","))]  # noqa: PTH110
    monitors = parse_each(parts, "--witness", Monitor.parse)
    if len(monitors := list(dict.fromkeys(monitors))) > MAX_WITNESSES:
        raise Unusable(f"--witness takes at most {MAX_WITNESSES} witnesses")
    return monitors


def parse_each(given: Sequence[str], option: str, parse: Callable[[str], T]) -> list[T]:
    """Each of `given` is a line that holds a key, or a file of such lines."""
    return [key for each in given for key in _keys_from(each, option, parse)]


def _keys_from(given: str, option: str, parse: Callable[[str], T]) -> list[T]:
    # No error quotes what was given: it may be a secret passed by mistake.
    if not os.path.exists(given):  # noqa: PTH110 - `Path.exists` raises for a key that is too long to be a name.
        with as_unusable(BadKey, prefix=f"{option} is neither a file nor a verifier key: "):
            return [parse(given.strip())]
    keys = []
    with reading(given) as file:
        for number, line in text_lines(file, MAX_KEY_LINES):
            with as_unusable(BadKey, prefix=f"line {number} is not a verifier key: "):
                keys.append(parse(line))
        if not keys:
            raise Unusable("it holds no verifier key")
    return keys


def _notes(
    names: Sequence[str], patterns: Sequence[str], parse: Callable[[Note], T], what: str
) -> Iterator[T]:
    for name in expand(names, patterns, what):
        with reading(name) as file, as_unusable(BadNote, prefix=f"not a {what}: "):
            yield parse(read_note(file))


def _announce_kept(audit: Audit, names: Sequence[str], fetched_at: float | None) -> None:
    followed = [name for name in names if name.lower().endswith(closings.SUFFIX)]
    checkpoints = [name for name in names if name not in followed]
    for name in checkpoints:
        for kept in _notes([name], [], SignedCheckpoint.parse, "checkpoint"):
            audit.announce_kept(
                kept, bool(fetched_at and name != "-" and Path(name).stat().st_mtime < fetched_at)
            )
    for name in followed:
        with reading(name) as file:
            for number, line in read_lines(file):
                with as_unusable(
                    canonical.BadJson,
                    msgspec.ValidationError,
                    BadNote,
                    prefix=f"line {number} is not a follower's note: ",
                ):
                    audit.announce_arrival(msgspec.convert(canonical.parse(line), closings.Arrival))


def audit_files(
    names: Sequence[str],
    keys: Sequence[str],
    observers: Sequence[Observer] = (),
    since: Sequence[str] = (),
    receipts: Sequence[str] = (),
    fetched_at: float | None = None,
    witnesses: Witnesses = NO_WITNESSES,
) -> Audit:
    """`fetched_at` is when the download began, if all the exports have just come from a server."""
    with ExitStack() as cleanup:
        audit = Audit(load_keys(keys), cleanup.enter_context(closing(DiskScratch())), observers, witnesses)
        _announce_kept(
            audit, expand(since, ["*.checkpoint", f"*{closings.SUFFIX}"], "checkpoint"), fetched_at
        )
        for receipt in _notes(receipts, ["*"], Receipt.parse, "receipt"):
            audit.announce_receipt(receipt)
        read_all(audit, members_of(names, cleanup), cleanup)
        audit.finish()
        return audit
