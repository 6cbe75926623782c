"""The events of the `cashier` and `house` streams. Their names and fields are a stored format."""

from sabot.event import Event, Value
from sabot.game.rules import Rules
from sabot.house.keys import Role
from sabot.ids import Amount, BetId, Hash, PlayerId
from sabot.table.limits import Limits


class Transfer(Event, frozen=True):
    player_id: PlayerId
    currency: str
    amount: Amount
    request: str
    by: str


class MoneyDeposited(Transfer, frozen=True):
    type = "money_deposited"


class MoneyWithdrawn(Transfer, frozen=True):
    type = "money_withdrawn"


class BalanceAdjusted(Transfer, frozen=True):
    """A credit that makes an upheld complaint good."""

    type = "balance_adjusted"
    bet: BetId
    reason: str


class SigningKeyRotated(Event, frozen=True):
    type = "signing_key_rotated"
    before: str
    after: str
    by: str


class OperatorCreated(Event, frozen=True):
    type = "operator_created"
    operator: str
    by: str


class KeyIssued(Event, frozen=True):
    type = "key_issued"
    key_id: str
    key_hash: Hash
    role: Role
    by: str


class TableRegistered(Event, frozen=True):
    type = "table_registered"
    table: str
    by: str


class TableSettings(Value, frozen=True):
    rules: Rules
    limits: Limits


class TableReconfigured(Event, frozen=True):
    type = "table_reconfigured"
    table: str
    before: TableSettings
    after: TableSettings
    by: str
    reason: str | None = None


CASHIER_EVENTS: tuple[type[Event], ...] = (MoneyDeposited, MoneyWithdrawn, BalanceAdjusted)
HOUSE_EVENTS: tuple[type[Event], ...] = (
    OperatorCreated,
    KeyIssued,
    TableRegistered,
    TableReconfigured,
    SigningKeyRotated,
)
