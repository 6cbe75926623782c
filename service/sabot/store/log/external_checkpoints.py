"""External checkpoints: the latest checkpoints, saved in the archive to detect that Redis has lost events."""

import io
from typing import Literal

import msgspec

from sabot.event import Value
from sabot.log.checkpoints import SignedCheckpoint
from sabot.store.backends.folder import ArchiveError
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import stream_names


class External(Value, frozen=True):
    format: Literal["sabot-checkpoints/1"]
    epoch: int
    # By stream. A stream that has not been signed in this epoch yet keeps its checkpoint from an earlier epoch.
    checkpoints: dict[str, str]


def read_external(store: Store, operator: str) -> External:
    """Read the external checkpoints of the highest epoch. If there are none, the result has epoch 0."""
    names = store.archive.names(f"checkpoints/{operator}") if store.archive else []
    if not (store.archive and (names := [name for name in names if name.removesuffix(".json").isdigit()])):
        return External("sabot-checkpoints/1", 0, {})
    name = f"checkpoints/{operator}/{names[-1]}"
    try:
        return msgspec.json.decode(store.archive.get(name), type=External)
    except msgspec.DecodeError:
        raise ArchiveError(f"the archive's {name} is damaged") from None


def write_external(store: Store, operator: str, epoch: int, checkpoints: dict[str, str]) -> None:
    """Save the external checkpoints.

    Each epoch has its own file, so an old store that still runs cannot overwrite the file of its promoted copy.
    """
    if store.archive:
        content = msgspec.json.encode(External("sabot-checkpoints/1", epoch, checkpoints))
        store.archive.put(f"checkpoints/{operator}/{epoch:09}.json", io.BytesIO(content))


def extends(store: Store, operator: str, note: str) -> bool:
    """Whether the stream begins with the events that this checkpoint signed."""
    _, (_, size, root), origin = SignedCheckpoint.parse(note)
    tree = StoredTree(store, operator, origin.stream)
    return tree.stream.size() >= size and tree.root(size) == root


def conflict(store: Store, operator: str, epoch: int, external: External) -> str | None:
    if external.epoch > epoch:
        return f"a copy of this store has been promoted to epoch {external.epoch}"
    for stream, note in external.checkpoints.items():
        if SignedCheckpoint.parse(note).origin.epoch == epoch and not extends(store, operator, note):
            return f"{stream} lacks events that a checkpoint kept outside Redis has"
    return None


def latest_checkpoints(store: Store, operator: str) -> dict[str, str]:
    names, reading = stream_names(store, operator), store.of(operator).pipeline(transaction=False)
    for name in names:
        reading.hget(Keys(operator).tree(name), "note")
    return {name: note.decode() for name, note in zip(names, reading.execute(), strict=True) if note}


def later_of(*sets: dict[str, str]) -> dict[str, str]:
    """For each stream, its checkpoint of the highest epoch and size."""

    def rank(named: tuple[str, str]) -> tuple[int, int]:
        signed = SignedCheckpoint.parse(named[1])
        return signed.origin.epoch, signed.checkpoint.size

    return dict(sorted((named for each in sets for named in each.items()), key=rank))
