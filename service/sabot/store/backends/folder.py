"""The interface of the archive, and its implementation in a folder.

The archive stores old events, their indexes and the external checkpoints.
"""

import shutil
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol

from redis import RedisError

from sabot.files import new_file, sync_folder

OWNER = "deployment.txt"


class ArchiveError(RedisError):
    """The archive failed. This is a `RedisError`, so code that handles a Redis outage also handles this."""


class NotInArchive(ArchiveError):
    def __init__(self, name: str, what: str = "the archive") -> None:
        super().__init__(f"{what} lacks {name}")


class Archive(Hashable, Protocol):
    def put(self, name: str, content: IO[bytes]) -> None:
        """Write a file durably and atomically."""

    def get(self, name: str, start: int = 0, length: int | None = None) -> bytes: ...

    def names(self, folder: str) -> list[str]:
        """List the files directly in a folder. The names do not include the folder."""

    def delete(self, name: str) -> None: ...


class Folder:
    def __init__(self, path: Path, what: str = "the archive") -> None:
        """Errors call the folder's content `what`."""
        self._path, self._what = path.absolute(), what

    def put(self, name: str, content: IO[bytes]) -> None:
        target = self._path / name
        with self._as_archive_errors(name):
            for folder in reversed([each for each in target.parents if not each.exists()]):
                folder.mkdir(mode=0o700, exist_ok=True)
                sync_folder(folder.parent)
            with new_file(target, 0o400) as file:
                shutil.copyfileobj(content, file)

    def get(self, name: str, start: int = 0, length: int | None = None) -> bytes:
        with self._as_archive_errors(name), (self._path / name).open("rb") as file:
            file.seek(start)
            return file.read(length)

    def names(self, folder: str) -> list[str]:
        with self._as_archive_errors(folder):
            found = (self._path / folder).iterdir() if (self._path / folder).exists() else ()
            return sorted(each.name for each in found if each.is_file() and not each.name.startswith("."))

    def delete(self, name: str) -> None:
        with self._as_archive_errors(name):
            (self._path / name).unlink(missing_ok=True)

    @contextmanager
    def _as_archive_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise NotInArchive(name, self._what) from None
        except OSError as error:
            raise ArchiveError(f"{self._what} failed at {name}: {error.strerror}") from None


class Claimed:
    """Wraps an archive, and checks on each write and listing that the `OWNER` file is there.

    Without this check, a mount point with nothing mounted would look like an empty archive.
    """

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
