"""Finds a Redis server on this machine, and says how to run it durably and privately."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sabot.errors import Unusable
from sabot.store.health.server_requirements import DURABLE_SETTINGS, MIN_VERSION

_NAMES = ("redis-server", "valkey-server")


def find_server() -> str:
    if chosen := os.environ.get("SABOT_REDIS_SERVER"):
        if not (found := shutil.which(chosen)) or not _is_recent(found):
            raise Unusable(
                f"SABOT_REDIS_SERVER is {chosen}, which is not Redis {MIN_VERSION} or later, or Valkey"
            )
        return found
    if found := next(filter(_is_recent, _candidates()), None):
        return found
    raise Unusable(
        f"found no redis-server {MIN_VERSION} or later and no valkey-server. Install one with `apt-get install"
        " redis-server`, `brew install valkey` or `conda install -c conda-forge valkey-server`"
    )


def _candidates() -> Iterator[str]:
    # The second place is where ops/run unpacks one.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    for folders in (None, cache / "sabot" / "redis" / "bin"):
        yield from filter(None, (shutil.which(name, path=folders) for name in _NAMES))


def _is_recent(program: str) -> bool:
    try:
        banner = subprocess.run([program, "--version"], capture_output=True, timeout=10, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    version = re.search(rb"v=(\d+)", banner)
    return version is not None and int(version[1]) >= MIN_VERSION


def server_command(program: str, folder: Path, socket: Path) -> list[str]:
    """The command that starts Redis. It opens no TCP port, only a Unix socket that no other user can reach."""
    settings = DURABLE_SETTINGS | {
        "port": "0",
        "unixsocket": str(socket),
        "unixsocketperm": "600",
        "dir": str(folder),
        "logfile": "redis.log",
        "save": "",
    }
    return [program, *(part for name, value in settings.items() for part in (f"--{name}", value))]
