"""Tells a chain of incremental backups by its address. It imports no Redis, so offline commands can ask cheaply."""

import re
from pathlib import Path

BACKUPS = "backups"
# A backup's number in its chain, its time, and the start of its digest.
BACKUP_NAME = r"[0-9]{6,9}-[0-9]{8}T[0-9]{6}Z-[0-9a-f]{8}\.json"
# The chain inside a whole backup that holds its frozen operators.
FROZEN_CHAIN = "frozen.chain"


def split_address(address: str) -> tuple[str, str | None]:
    """Return a chain's place, and the name of one of its backups if the address has one."""
    whole = address if "://" in address else str(Path(address).absolute())
    found = re.fullmatch(rf"(.+)/{BACKUPS}/({BACKUP_NAME})", whole)
    return (found[1], found[2]) if found else (address, None)


def is_chain(folder: Path) -> bool:
    return any(re.fullmatch(BACKUP_NAME, each.name) for each in folder.glob(f"{BACKUPS}/*.json"))
