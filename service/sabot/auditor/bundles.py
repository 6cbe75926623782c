"""The files of an export, in a folder or a zip, and which manifest each one lies under."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from io import BufferedReader
from pathlib import Path, PurePath
from typing import NamedTuple, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from sabot.errors import Unusable, as_unusable
from sabot.log.manifest import MAX_STREAMS
from sabot.log.textfile import CUT_SHORT

EXPORT_PATTERNS = ("*.jsonl", "*.ndjson", "*.gz", "manifest*")


class Member(NamedTuple):
    name: str
    open: Callable[[], AbstractContextManager[BufferedReader]]
    # The folder or zip that was named on the command line. It is empty for a file that was named itself.
    source: str = ""
    is_pipe: bool = False


def is_named_like(path: PurePath, patterns: Sequence[str]) -> bool:
    return not path.name.startswith(".") and any(PurePath(path.name.lower()).match(each) for each in patterns)


def is_zip(name: str) -> bool:
    if name == "-" or not Path(name).is_file():
        return False
    with Path(name).open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def zip_members(name: str, cleanup: ExitStack) -> list[Member]:
    """Nothing is unpacked to disk, so the names inside a zip can do no harm."""
    with as_unusable(
        BadZipFile, ValueError, NotImplementedError, prefix=f"{name}: the zip is damaged or {CUT_SHORT}: "
    ):
        archive = cleanup.enter_context(ZipFile(name))
    found = [each for each in archive.infolist() if is_named_like(PurePath(each.filename), EXPORT_PATTERNS)]
    if not 0 < len(found) <= MAX_STREAMS + 1:
        raise Unusable(f"{name} must hold 1 to {MAX_STREAMS + 1} exports ({', '.join(EXPORT_PATTERNS)})")
    return [Member(f"{name}/{each.filename}", partial(_unzipping, archive, each), name) for each in found]


@contextmanager
def _unzipping(archive: ZipFile, info: ZipInfo) -> Iterator[BufferedReader]:
    where = f"{archive.filename}/{info.filename}: "
    # RuntimeError is for a password or an unknown compression.
    with as_unusable(BadZipFile, RuntimeError, prefix=where):
        file = archive.open(info)
    with file, as_unusable(Unusable, prefix=where):
        yield cast(BufferedReader, file)


def folder_of(member: Member, manifests: Sequence[Member]) -> str | None:
    """The nearest folder above a file that has a manifest. A file that was named itself must lie beside it."""
    if member.is_pipe:
        return None
    parents = Path(member.name).absolute().parents
    closed = {Path(each.name).absolute().parent for each in manifests if each.source == member.source}
    return next((str(each) for each in parents[: None if member.source else 1] if each in closed), None)
