"""Writes files and folders so that none is ever seen half written, and reads small JSON files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from sabot import canonical
from sabot.errors import Unusable, as_unusable

T = TypeVar("T")


@contextmanager
def new_file(path: Path, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """Yield a temporary file to write. On success it is fsynced and renamed to `path`; on error it is removed."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w+b") as file:
            os.fchmod(descriptor, mode)
            yield file
            file.flush()
            os.fsync(descriptor)
        rename_durably(Path(temporary), path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def write_durably(path: Path, content: bytes, mode: int = 0o600) -> None:
    with new_file(path, mode) as file:
        file.write(content)


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    sync_folder(target.parent)


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def require_parent(path: Path) -> None:
    if not path.absolute().parent.is_dir():
        raise Unusable(f"there is no folder {path.parent} to write into")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder to fill. On success it is renamed to `path`; on error it is removed."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise Unusable(f"{path} exists and is not an empty folder")
    require_parent(path)
    partial = Path(tempfile.mkdtemp(dir=path.parent, prefix=f".{path.name}."))
    try:
        yield partial
        rename_durably(partial, path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_json(path: Path, value: object) -> None:
    write_durably(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def read_json(path: Path, kind: type[T], most_bytes: int = 1 << 20) -> T:
    with path.open("rb") as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise Unusable(f"{path} is larger than {most_bytes} bytes")
    with as_unusable(canonical.BadJson, msgspec.ValidationError, prefix=f"{path} cannot be read: "):
        return msgspec.convert(canonical.parse(content), kind)
