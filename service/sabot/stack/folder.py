"""The data folder of `sabot up`: what is in it, and who may use it."""

import fcntl
import os
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from sabot.errors import Unusable
from sabot.files import write_durably
from sabot.store.formats import FORMAT, require_known

OPERATOR = "default"

# The limit is 104 bytes on macOS.
_MAX_SOCKET_BYTES = 100


class Credentials(Struct):
    url: str
    admin_key: str
    integrator_key: str
    auditor_key: str
    verifier_key: str


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.redis = self.path / "redis"
        self.secrets = self.path / "secrets.json"
        self.credentials = self.path / "credentials.json"
        self.verifier_key = self.path / "verifier.pub"
        self.demo_operator = self.path / "demo-operator"
        self._socket_note = self.redis / "socket-path"
        self._home_note = self.redis / "home"
        self._format_note = self.redis / "format"
        self._has_chosen = False

    def create(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise Unusable(f"{self.path} is a file, not a data folder")
        self._refuse_newer()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.redis.mkdir(mode=0o700, exist_ok=True)
        self.redis.chmod(0o700)

    def open_lock(self, name: str, cleanup: ExitStack) -> int:
        descriptor = os.open(self.redis / f"{name}.lock", os.O_RDWR | os.O_CREAT, 0o600)
        cleanup.callback(os.close, descriptor)
        return descriptor

    def choose_socket(self, cleanup: ExitStack) -> Path:
        """Choose the path of Redis's socket: in the folder, or in a private temporary folder if that is too long."""
        socket = self.redis / "redis.sock"
        if len(bytes(socket)) > _MAX_SOCKET_BYTES:
            is_short = len(os.fsencode(tempfile.gettempdir())) < _MAX_SOCKET_BYTES - 30
            elsewhere = tempfile.TemporaryDirectory(prefix="sabot-", dir=None if is_short else "/tmp")
            socket = Path(cleanup.enter_context(elsewhere)) / "redis.sock"
        write_durably(self._socket_note, bytes(socket))
        self._has_chosen = True
        return socket

    def variables(self) -> dict[str, str]:
        """The settings that point a process at this folder's stack."""
        self._refuse_newer()
        # In a copied folder, the saved path is the original's socket until `choose_socket` has run.
        if not self._socket_note.exists() or (self.is_a_copy() and not self._has_chosen):
            raise Unusable(f"{self.path} is not the data folder of a running `sabot up`")
        url = "unix://" + quote(self._socket_note.read_bytes())
        return {
            "SABOT_REDIS_URL": url,
            "SABOT_QUEUE_URL": url,
            "SABOT_SECRETS_FILE": str(self.secrets),
            "SABOT_ARCHIVE": os.environ.get("SABOT_ARCHIVE") or str(self.path / "archive"),
        }

    def is_a_copy(self) -> bool:
        """Whether the folder is a copy, which means that both its inode and its path have changed.

        A move changes only the path, and a file system that renumbers changes only the inode.
        """
        was = self._home_note.read_bytes().split(b" ", 1) if self._home_note.exists() else self._home()
        return not set(was) & set(self._home())

    def note_home(self) -> None:
        write_durably(self._home_note, b" ".join(self._home()))

    def note_format(self) -> None:
        write_durably(self._format_note, f"{FORMAT}\n".encode())

    def _refuse_newer(self) -> None:
        """The store has its format too, but starting Redis to read it could already change the folder."""
        if self._format_note.exists():
            with self._format_note.open(encoding="utf-8-sig", errors="replace") as note:
                require_known(f"the data folder {self.path}", note.read(100).strip())

    def _home(self) -> list[bytes]:
        return [str(self.redis.stat().st_ino).encode(), bytes(self.path)]


def take_lock(descriptor: int, patience_seconds: float) -> bool:
    """Try to lock a file, for up to `patience_seconds`.

    The system releases the lock when its last holder exits, so a lock is never stale.
    """
    deadline = time.monotonic() + patience_seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
