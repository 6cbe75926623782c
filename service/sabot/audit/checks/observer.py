"""The interface through which reports and searches receive an audit's events and replayed rounds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from sabot.audit.checks.bets import BetAudit
from sabot.audit.checks.shoes import LiveShoe
from sabot.game.cards import Card
from sabot.game.coup import Coup, Side
from sabot.log.lines import Record
from sabot.table import events as e
from sabot.table.limits import Limits

# The most changes to its table that a round's story tells.
MAX_CHANGES = 100


class ReplayedCard(Struct):
    position: int
    card: Card
    to: Side
    link: str


@dataclass
class ReplayedRound:
    stream: str
    number: int
    shoe: LiveShoe
    position: int
    opened_at: int
    closes_at: int | None
    bets: BetAudit
    beacon_round: int | None = None
    # The limits that its opening names, and the first changes that came while it was under way.
    new_limits: Limits | None = None
    changes: list[e.LimitsChanged | e.ShoeEnded] = field(default_factory=list)
    beacon: e.BeaconReceived | None = None
    status: Literal["open", "closed", "resolved", "voided"] = "open"
    closed_at: int | None = None
    ended_at: int = 0
    coup: Coup = field(default_factory=Coup)
    cards: list[ReplayedCard] = field(default_factory=list)
    void: e.RoundVoided | e.RoundAbandoned | e.ShoeEnded | None = None
    is_settled: bool = False
    # The slice or proof ends before the round is settled, but the log goes on. Its stakes may be long paid.
    is_beyond_slice: bool = False

    def is_open(self, at: int) -> bool:
        return self.status == "open" and (self.closes_at is None or at < self.closes_at)

    @property
    def is_over(self) -> bool:
        return self.status in ("resolved", "voided")


class Observer:
    """Receives each event and round once, even if several exports contain it. Override the methods you need."""

    def on_record(self, stream: str, record: Record) -> None: ...

    def on_round(self, round_: ReplayedRound) -> None:
        """Called when a round is settled, or when the log ends before that."""

    def on_void(self, round_: ReplayedRound, coup: Coup | None) -> None:
        """Called for a voided round. `coup` is what would have been dealt, if the log has revealed it."""

    def on_early_end(self, round_: ReplayedRound, coup: Coup | None) -> None:
        """Called for a shoe that an admin ended, with its last round and the coup that would have come next."""


Observers = Sequence[Observer]
