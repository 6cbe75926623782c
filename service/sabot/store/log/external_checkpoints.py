"""External checkpoints: the latest checkpoints, saved in the archive to detect that Redis has lost events."""

import io
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Literal

import msgspec

from sabot.event import Value
from sabot.log.checkpoints import SignedCheckpoint
from sabot.store.backends.folder import Archive, ArchiveError, NotInArchive
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.merkle import StoredTree
from sabot.store.log.streams import awake_streams
from sabot.table.solo import is_own

# The checkpoints of own tables that stay in the file which is written again and again. The others are set aside.
RECENT_OWN_TABLES = 200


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
    return _read(store.archive, f"checkpoints/{operator}/{names[-1]}")


def _read(archive: Archive, name: str) -> External:
    try:
        return msgspec.json.decode(archive.get(name), type=External)
    except msgspec.DecodeError:
        raise ArchiveError(f"the archive's {name} is damaged") from None


def _write(store: Store, name: str, epoch: int, checkpoints: dict[str, str]) -> None:
    if store.archive:
        content = msgspec.json.encode(External("sabot-checkpoints/1", epoch, checkpoints))
        store.archive.put(name, io.BytesIO(content))


def read_set_aside(store: Store, operator: str) -> dict[str, str]:
    with suppress(NotInArchive):
        return (
            _read(store.archive, f"checkpoints/{operator}/resting.json").checkpoints if store.archive else {}
        )
    return {}


def to_set_aside(checkpoints: dict[str, str], awake: Collection[str]) -> list[str]:
    """The resting own tables, if there are too many."""
    resting = [name for name in checkpoints if name not in awake and is_own(name)]
    return resting if len(resting) > 2 * RECENT_OWN_TABLES else []


def set_aside(
    store: Store, operator: str, epoch: int, checkpoints: dict[str, str], awake: Collection[str]
) -> dict[str, str]:
    """Move the checkpoints of the own tables that have rested longest to their own file, and return the others.

    A store that goes back in time loses its latest events, so the others are enough to notice that.
    """
    if not (resting := to_set_aside(checkpoints, awake)):
        return checkpoints
    last_at = dict(zip(resting, store.of(operator).zmscore(Keys(operator).own_tables, resting), strict=True))
    oldest = sorted(resting, key=lambda name: last_at[name] or 0)[:-RECENT_OWN_TABLES]
    moved = {name: checkpoints[name] for name in oldest}
    _write(
        store, f"checkpoints/{operator}/resting.json", epoch, later_of(read_set_aside(store, operator), moved)
    )
    return {name: note for name, note in checkpoints.items() if name not in moved}


def write_external(store: Store, operator: str, epoch: int, checkpoints: dict[str, str]) -> None:
    """Save the external checkpoints.

    Each epoch has its own file, so an old store that still runs cannot overwrite the file of its promoted copy.
    """
    _write(store, f"checkpoints/{operator}/{epoch:09}.json", epoch, checkpoints)


def is_pausing(store: Store, operator: str, pause_seconds: int) -> bool:
    # A longer pause is left over from a clock that has stepped back.
    return bool(0 <= store.of(operator).pttl(Keys(operator).checkpoint_pause) <= pause_seconds * 1000)


def take_turn(store: Store, operator: str, pause_seconds: int) -> bool:
    """Whether the caller may write the external checkpoints now. If so, nobody else may until the pause ends."""
    redis, key = store.of(operator), Keys(operator).checkpoint_pause
    is_left_over = redis.pttl(key) > pause_seconds * 1000
    # A little less, so that a worker which looks once a second does not just miss the end.
    return bool(redis.set(key, 1, px=pause_seconds * 1000 - 100, nx=not is_left_over))


def rescue(store: Store, operator: str, notes: dict[str, str], are_lost: bool = False) -> None:
    """Add checkpoints to the external ones without asking Redis, which may be down.

    If the store has lost their events, they replace even larger ones, which would be of another history.
    """
    external = read_external(store, operator)
    epoch = max(SignedCheckpoint.parse(note).origin.epoch for note in notes.values())
    kept = later_of(external.checkpoints, notes) | (notes if are_lost else {})
    if external.epoch <= epoch and kept != external.checkpoints:
        write_external(store, operator, epoch, kept)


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


def latest_checkpoints(store: Store, operator: str, names: Sequence[str] = ()) -> dict[str, str]:
    """Of these streams, or else of those that are awake."""
    names, reading = names or awake_streams(store, operator), store.of(operator).pipeline(transaction=False)
    for name in names:
        reading.hget(Keys(operator).tree(name), "note")
    return {name: note.decode() for name, note in zip(names, reading.execute(), strict=True) if note}


def later_of(*sets: dict[str, str]) -> dict[str, str]:
    """For each stream, its checkpoint of the highest epoch and size."""

    def rank(named: tuple[str, str]) -> tuple[int, int]:
        signed = SignedCheckpoint.parse(named[1])
        return signed.origin.epoch, signed.checkpoint.size

    return dict(sorted((named for each in sets for named in each.items()), key=rank))
