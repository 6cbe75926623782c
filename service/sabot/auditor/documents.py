"""Opens the files, folders and zips that an auditor names, and gives them to an audit in order."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import cast

from sabot.audit.run import Audit, reading_order
from sabot.auditor.bundles import EXPORT_PATTERNS, Member, folder_of, is_named_like, is_zip, zip_members
from sabot.errors import Unusable, as_unusable
from sabot.log.documents import Document, open_document
from sabot.log.export import Export
from sabot.log.manifest import SignedManifest


@contextmanager
def reading(name: str) -> Iterator[BufferedReader]:
    """Open a file, or standard input for `-`. Its name is added to any `Unusable` error."""
    source = nullcontext(cast(BufferedReader, sys.stdin.buffer)) if name == "-" else Path(name).open("rb")  # noqa: SIM115
    with source as file, as_unusable(Unusable, prefix=f"{'standard input' if name == '-' else name}: "):
        yield file


def expand(names: Sequence[str], patterns: Sequence[str], what: str) -> list[str]:
    """Replace each folder in `names` with the matching files below it, except hidden files."""
    files = []
    for name in names:
        if name == "-" or not Path(name).is_dir():
            files.append(name)
            continue
        found = {
            path for path in Path(name).rglob("[!.]*") if path.is_file() and is_named_like(path, patterns)
        }
        if not found:
            raise Unusable(f"{name} holds no {what} ({', '.join(patterns)})")
        files += sorted(map(str, found))
    return list(dict.fromkeys(files))


def members_of(names: Sequence[str], cleanup: ExitStack) -> list[Member]:
    members = []
    for name in dict.fromkeys(names):
        if is_zip(name):
            members += zip_members(name, cleanup)
        elif name != "-" and Path(name).is_dir():
            members += [
                Member(each, partial(reading, each), name)
                for each in expand([name], EXPORT_PATTERNS, "export")
            ]
        else:
            members.append(
                Member(name, partial(reading, name), is_pipe=name == "-" or not Path(name).is_file())
            )
    # A file that is named twice is read once, as part of its folder. A zip may hold two files of one name.
    unique: dict[object, Member] = {}
    for each in sorted(members, key=lambda each: not each.source):
        unique.setdefault(each.name if Path(each.name).exists() else each, each)
    return list(unique.values())


def read_all(audit: Audit, members: Sequence[Member], cleanup: ExitStack) -> None:
    # Each document is opened for its header first, and later for its events. A pipe cannot be reopened, so it
    # stays open. Files are closed in between, because there may be thousands.
    pipes = {each: open_document(cleanup.enter_context(each.open())) for each in members if each.is_pipe}
    headers = {}
    for member in members:
        with _document(member, pipes) as document:
            headers[member] = document._replace(events=iter(())) if isinstance(document, Export) else document
    manifests = [member for member, each in headers.items() if isinstance(each, SignedManifest)]
    for member, header in headers.items():
        audit.announce(header, folder_of(member, manifests))
    for member in sorted(members, key=lambda each: reading_order(headers[each])):
        with _document(member, pipes) as document:
            audit.read(document)


@contextmanager
def _document(member: Member, pipes: dict[Member, Document]) -> Iterator[Document]:
    if member in pipes:
        yield pipes[member]
    else:
        with member.open() as file:
            yield open_document(file)
