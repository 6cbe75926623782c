"""What the hub and its sources exchange."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from sabot import canonical


class Frame(NamedTuple):
    """One event, encoded once for each kind of watcher. An empty text is not sent."""

    for_keys: bytes
    for_players: bytes
    # In place of `for_players`, for these players.
    own: Mapping[str, bytes] = {}
    # Of the event in the log, if a watcher can resume after it.
    seq: int = 0


class Audience(NamedTuple):
    players: Collection[str]
    # The players who have begun to watch since the last reading.
    newcomers: Collection[str]
    # True every few seconds. Then also look for changes that are in no event of the table.
    is_checkup: bool


class Source(Protocol):
    """Turns a table's new events into frames, once for all watchers. It runs on a thread, never two at a time."""

    # How far it has read.
    size: int
    # What a new watcher needs in order to know the present.
    opening: list[Frame]

    def read(self, size: int, audience: Audience) -> list[Frame]:
        """The frames up to event `size`, or of a page of those events."""


def encode(kind: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), canonical.encode({"data": data, "type": kind}))
