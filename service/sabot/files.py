"""Small files that must never be seen half written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from sabot import canonical
from sabot.errors import Unusable

T = TypeVar("T")


def write_durably(path: Path, content: bytes, mode: int = 0o600) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        rename_durably(Path(temporary), path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A hidden folder to fill, which takes this name only if nothing goes wrong."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise Unusable(f"{path} exists and is not an empty folder")
    if not path.parent.is_dir():
        raise Unusable(f"there is no folder {path.parent} to write into")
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
    try:
        return msgspec.convert(canonical.parse(content), kind)
    except (canonical.BadJson, msgspec.ValidationError) as error:
        raise Unusable(f"{path} cannot be read: {error}") from None
