"""The events of a table's stream. Their names and fields are a stored format (docs/log.md)."""

from typing import Annotated, Literal

from msgspec import Meta

from sabot.event import Event
from sabot.game.cards import Card
from sabot.game.coup import Winner
from sabot.game.rules import Rules
from sabot.ids import Amount, BetId, Count, Hash, Ordinal, PlayerId
from sabot.table.limits import Limits

RetireReason = Literal["finished", "restart", "round_abandoned", "secret_lost"]


class TableOpened(Event, frozen=True):
    type = "table_opened"
    table: str
    currency: str
    rules: Rules
    limits: Limits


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


class BetPlaced(Event, frozen=True):
    type = "bet_placed"
    bet: BetId
    round: Ordinal
    player_id: PlayerId
    currency: str
    wagers: Annotated[dict[str, Amount], Meta(min_length=1)]
    request: str

    @property
    def stake(self) -> int:
        return sum(self.wagers.values())


class BettingClosed(Event, frozen=True):
    type = "betting_closed"
    round: Ordinal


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


class RoundAbandoned(Event, frozen=True):
    type = "round_abandoned"
    round: Ordinal
    reason: str
    by: str


class BetSettled(Event, frozen=True):
    type = "bet_settled"
    bet: BetId
    round: Ordinal
    player_id: PlayerId
    currency: str
    payout: Count
    payouts: dict[str, Count]


class RoundSettled(Event, frozen=True):
    type = "round_settled"
    round: Ordinal


class ShoeRetired(Event, frozen=True):
    type = "shoe_retired"
    shoe: Ordinal
    reason: RetireReason
    seed: Hash | None


TABLE_EVENTS: tuple[type[Event], ...] = (
    TableOpened,
    ShoeCommitted,
    ClientSeedAdded,
    ShoeShuffled,
    RoundOpened,
    BetPlaced,
    BettingClosed,
    CardDrawn,
    RoundResolved,
    RoundVoided,
    RoundAbandoned,
    BetSettled,
    RoundSettled,
    ShoeRetired,
)
