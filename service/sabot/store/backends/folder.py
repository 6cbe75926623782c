"""Files outside Redis, in a folder or a bucket: the archive, and the latest checkpoints."""

import shutil
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol

from redis import RedisError

from sabot.files import new_file, sync_folder

OWNER = "deployment.txt"


class ArchiveError(RedisError):
    """The shelf is part of the store, so whatever survives an outage of Redis survives one of the shelf."""


class NotInArchive(ArchiveError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the archive lacks {name}")


class Archive(Hashable, Protocol):
    def put(self, name: str, content: IO[bytes]) -> None:
        """Durably, and whole or not at all."""

    def get(self, name: str, start: int = 0, length: int | None = None) -> bytes: ...

    def names(self, folder: str) -> list[str]:
        """Of the files directly in it, without the folder."""

    def delete(self, name: str) -> None: ...


@contextmanager
def _as_archive_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotInArchive(name) from None
    except OSError as error:
        raise ArchiveError(f"the archive failed at {name}: {error.strerror}") from None


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()

    def put(self, name: str, content: IO[bytes]) -> None:
        target = self._path / name
        with _as_archive_errors(name):
            for folder in reversed([each for each in target.parents if not each.exists()]):
                folder.mkdir(mode=0o700, exist_ok=True)
                sync_folder(folder.parent)
            with new_file(target, 0o400) as file:
                shutil.copyfileobj(content, file)

    def get(self, name: str, start: int = 0, length: int | None = None) -> bytes:
        with _as_archive_errors(name), (self._path / name).open("rb") as file:
            file.seek(start)
            return file.read(length)

    def names(self, folder: str) -> list[str]:
        with _as_archive_errors(folder):
            found = (self._path / folder).iterdir() if (self._path / folder).exists() else ()
            return sorted(each.name for each in found if each.is_file() and not each.name.startswith("."))

    def delete(self, name: str) -> None:
        with _as_archive_errors(name):
            (self._path / name).unlink(missing_ok=True)


class Claimed:
    """A shelf that has lost its owner's file, as a bare mount point has, is out of reach and not empty."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.get, self.delete = archive.get, archive.delete

    def put(self, name: str, content: IO[bytes]) -> None:
        if name != OWNER:
            self._archive.get(OWNER)
        self._archive.put(name, content)
        self._archive.get(OWNER)

    def names(self, folder: str) -> list[str]:
        names = self._archive.names(folder)
        self._archive.get(OWNER)
        return names
