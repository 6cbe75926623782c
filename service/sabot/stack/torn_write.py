"""Removes a transaction that a crash left half written in Redis's append-only file.

Redis drops a half-written command by itself, but Valkey 9.1 keeps the start of its transaction in the file. At the
restart after that, the start runs with the next transaction, and an event that was never acknowledged takes the
`seq` of one that was. See https://github.com/valkey-io/valkey/pull/4342.
"""

import mmap
from pathlib import Path

_MULTI, _EXEC = b"*1\r\n$5\r\nMULTI\r\n", b"*1\r\n$4\r\nEXEC\r\n"


def drop_torn_transaction(folder: Path) -> None:
    """Call this only while no server runs in `folder`. Redis replies after its fsync, so no reply is undone."""
    manifest = folder / "appendonlydir" / "appendonly.aof.manifest"
    entries = manifest.read_bytes().splitlines() if manifest.exists() else []
    # Redis appends only to the last incremental file: `file NAME seq N type i`.
    names = [entry.split()[1].decode() for entry in entries if b" type i" in entry]
    if names and (path := manifest.with_name(names[-1])).exists() and path.stat().st_size:
        _cut(path)


def _cut(path: Path) -> None:
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            torn = content.find(_MULTI, content.rfind(_EXEC) + 1)
        if torn >= 0:
            file.truncate(torn)
