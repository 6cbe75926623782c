"""The events of a table's stream. Their names and fields are a stored format (docs/log.md)."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from sabot.event import Event, events_defined_in
from sabot.game.beacon import Signature
from sabot.game.cards import Card
from sabot.game.coup import Winner
from sabot.game.rules import Rules
from sabot.ids import Amount, BetId, Count, Hash, Ordinal, PlayerId
from sabot.table.limits import Limits

RetireReason = Literal[
    "finished", "restart", "round_abandoned", "secret_lost", "rules_changed", "table_closed", "ended_early"
]
PassReason = Literal["first_seated", "passed", "player_won", "holder_left"]
# What players are told about a round that was called off.
PublicReason = Literal["house_decision", "technical_fault", "maintenance", "wrong_settings", "security_check"]

MAX_SEATS = 14
MAX_SECONDS = 3600
MAX_NAME = 80

Seat = Annotated[int, Meta(ge=1, le=MAX_SEATS)]
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]


class TableOpened(Event, frozen=True):
    type = "table_opened"
    table: str
    currency: str
    rules: Rules
    limits: Limits
    # The spots whose unusual edge the admin accepted.
    acknowledged: tuple[str, ...] = ()
    betting_seconds: Annotated[int, Meta(ge=1, le=MAX_SECONDS)] | None = None
    pause_seconds: Annotated[int, Meta(ge=0, le=MAX_SECONDS)] | None = None
    seats: Seat | None = None
    # If set, the table is for testing: anyone can compute its cards from this seed.
    sandbox_seed: str | None = None
    name: Name | None = None
    # A solo game has no rounds itself. Each of its players has an own table, which names that player.
    solo: bool = False
    player_id: PlayerId | None = None


class TableRenamed(Event, frozen=True):
    type = "table_renamed"
    name: Name
    by: str
    reason: str | None = None


class RulesChanged(Event, frozen=True):
    type = "rules_changed"
    rules: Rules
    limits: Limits
    by: str
    acknowledged: tuple[str, ...] = ()


class LimitsChanged(Event, frozen=True):
    """Unlike a change of rules, it holds from the next round, and retires no shoe."""

    type = "limits_changed"
    limits: Limits
    by: str


class ShoeEnded(Event, frozen=True):
    """An admin has decided that the live shoe opens no further round."""

    type = "shoe_ended"
    shoe: Ordinal
    reason: str
    by: str


class StatusChange(Event, frozen=True):
    status: ClassVar[Literal["active", "paused", "closed"]]
    by: str
    reason: str | None = None


class TablePaused(StatusChange, frozen=True):
    type = "table_paused"
    status = "paused"


class TableResumed(StatusChange, frozen=True):
    type = "table_resumed"
    status = "active"


class TableClosed(StatusChange, frozen=True):
    type = "table_closed"
    status = "closed"


class SeatEvent(Event, frozen=True):
    seat: Seat
    player_id: PlayerId


class PlayerSeated(SeatEvent, frozen=True):
    type = "player_seated"


class PlayerLeft(SeatEvent, frozen=True):
    type = "player_left"


class ShoePassed(SeatEvent, frozen=True):
    type = "shoe_passed"
    reason: PassReason


class ShoeCommitted(Event, frozen=True):
    type = "shoe_committed"
    shoe: Ordinal
    decks: Literal[6, 8]
    commitment: Hash
    nonce: str
    secret_id: str


class ClientSeedAdded(Event, frozen=True):
    type = "client_seed_added"
    shoe: Ordinal
    seed_hash: Hash


class ShoeShuffled(Event, frozen=True):
    type = "shoe_shuffled"
    shoe: Ordinal
    decks: Literal[6, 8]
    salt: Hash
    rules: Rules
    limits: Limits


class RoundOpened(Event, frozen=True):
    type = "round_opened"
    round: Ordinal
    shoe: Ordinal
    commitment: Hash
    salt: Hash
    position: Ordinal
    rules_hash: Hash
    closes_at: Count | None = None
    beacon_round: Ordinal | None = None
    # The hash of the shoe's earlier beacons. With it, a receipt or a coup's proof fixes the remaining cards' order.
    beacons_hash: Hash | None = None
    # Without `max_loss`, and only if they have changed since the shuffle. A coup's proof then holds them.
    limits: Limits | None = None


class BetPlaced(Event, frozen=True):
    type = "bet_placed"
    bet: BetId
    round: Ordinal
    player_id: PlayerId
    currency: str
    wagers: Annotated[dict[str, Amount], Meta(min_length=1)]
    request: str
    # With a remote wallet: the debit's id, and the balance that the wallet then reported.
    transaction: str | None = None
    wallet_balance: Count | None = None

    @property
    def stake(self) -> int:
        return sum(self.wagers.values())


class BetCancelled(Event, frozen=True):
    type = "bet_cancelled"
    bet: BetId
    round: Ordinal
    player_id: PlayerId
    currency: str
    refund: Count


class BettingClosed(Event, frozen=True):
    type = "betting_closed"
    round: Ordinal
    # The seat of the shoe's holder, if that player asked for the deal.
    seat: Seat | None = None


class BeaconReceived(Event, frozen=True):
    type = "beacon_received"
    round: Ordinal
    beacon_round: Ordinal
    signature: Signature


class CardDrawn(Event, frozen=True):
    type = "card_drawn"
    shoe: Ordinal
    position: Ordinal
    card: Card
    link: Hash
    to: Literal["player", "banker", "burn"]
    round: Ordinal | None = None


class RoundResolved(Event, frozen=True):
    type = "round_resolved"
    round: Ordinal
    winner: Winner


class RoundVoided(Event, frozen=True):
    type = "round_voided"
    round: Ordinal
    reason: str
    by: str
    public_reason: PublicReason | None = None


class RoundAbandoned(Event, frozen=True):
    type = "round_abandoned"
    round: Ordinal
    reason: str
    by: str
    public_reason: PublicReason | None = None


class BetSettled(Event, frozen=True):
    type = "bet_settled"
    bet: BetId
    round: Ordinal
    player_id: PlayerId
    currency: str
    payout: Count
    payouts: dict[str, Count]
    # True if it repairs a bet that was left unpaid, and so comes after its `round_settled`.
    late: bool = False


class RoundSettled(Event, frozen=True):
    type = "round_settled"
    round: Ordinal


class ShoeRetired(Event, frozen=True):
    type = "shoe_retired"
    shoe: Ordinal
    reason: RetireReason
    seed: Hash | None


TABLE_EVENTS = events_defined_in(__name__)
