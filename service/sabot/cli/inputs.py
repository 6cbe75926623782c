"""The files that the offline commands read."""

import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from io import BufferedReader
from pathlib import Path
from typing import cast

import click

from sabot.app.scratch import SpillingSet
from sabot.audit.exports import Audit
from sabot.audit.report import Report
from sabot.audit.rounds import Watcher
from sabot.errors import Unusable
from sabot.log.export import Export, open_export
from sabot.log.notes import BadKey, VerifierKey
from sabot.log.textfile import read_lines

MAX_KEY_LINES = 10_000

key_option = click.option(
    "--key",
    "keys",
    metavar="K",
    multiple=True,
    required=True,
    help="A verifier key (name+id+base64) or a file of them. May repeat.",
)


@contextmanager
def reading(name: str) -> Iterator[BufferedReader]:
    """A file, or standard input for `-`. An error from reading it gets its name."""
    with (
        nullcontext(cast(BufferedReader, sys.stdin.buffer)) if name == "-" else Path(name).open("rb") as file
    ):
        try:
            yield file
        except Unusable as error:
            raise Unusable(f"{'standard input' if name == '-' else name}: {error}") from None


def text_lines(file: BufferedReader, most: int) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor a `#` comment."""
    for number, line in read_lines(file):
        if number > most:
            raise Unusable(f"it has more than {most} lines")
        if not line.lstrip().startswith(b"#") and (text := line.decode(errors="replace").strip()):
            yield number, text


def load_keys(given: Sequence[str]) -> list[VerifierKey]:
    return [key for each in given for key in _keys_from(each)]


def _keys_from(given: str) -> list[VerifierKey]:
    # No error quotes what was given: it may be a secret passed by mistake.
    if len(given) > 1000 or not Path(given).exists():
        try:
            return [VerifierKey.parse(given.strip())]
        except BadKey as error:
            raise Unusable(f"--key is neither a file nor a verifier key: {error}") from None
    keys = []
    with reading(given) as file:
        for number, line in text_lines(file, MAX_KEY_LINES):
            try:
                keys.append(VerifierKey.parse(line))
            except BadKey as error:
                raise Unusable(f"line {number} is not a verifier key: {error}") from None
        if not keys:
            raise Unusable("it holds no verifier key")
    return keys


def audit_files(names: Sequence[str], keys: Sequence[str], watch: Watcher | None = None) -> Report:
    with ExitStack() as cleanup:
        audit = Audit(load_keys(keys), secrets.token_bytes(32), cleanup.enter_context(closing(SpillingSet())))
        # A pipe cannot be read twice, so it stays open after its header. A file does not: there may be thousands.
        pipes = {
            name: open_export(cleanup.enter_context(reading(name)))
            for name in dict.fromkeys(names)
            if name == "-" or not Path(name).is_file()
        }
        for name in names:
            with _export(name, pipes) as export:
                audit.announce(export.checkpoint)
        for name in dict.fromkeys(names):
            with _export(name, pipes) as export:
                audit.add(export, watch)
        return audit.finish()


@contextmanager
def _export(name: str, pipes: dict[str, Export]) -> Iterator[Export]:
    if name in pipes:
        yield pipes[name]
    else:
        with reading(name) as file:
            yield open_export(file)
