"""A closing checkpoint: what a beacon table's watchers are sent when a round takes no more bets."""

from sabot.event import Value
from sabot.log.export import ProvenLine

TYPE = "closing_checkpoint"
SUFFIX = ".closings.jsonl"


class Closing(Value, frozen=True):
    round: int
    # A signed checkpoint whose last event is the round's close or void.
    checkpoint: str
    # The shoe's shuffle, the round's opening and that last event, from which the beacon's time follows.
    events: list[ProvenLine] = []


class Arrival(Value, frozen=True):
    """A follower's record of when a closing checkpoint arrived, by the follower's own clock."""

    table: str
    round: int
    chain: str
    arrived_at: int
    beacon_due_at: int
    in_time: bool
    checkpoint: str
