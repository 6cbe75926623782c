"""The events of the `cashier` and `house` streams. Their names and fields are a stored format."""

from sabot.event import Event
from sabot.house.keys import Role
from sabot.ids import Amount, Hash, PlayerId


class Transfer(Event, frozen=True):
    player_id: PlayerId
    currency: str
    amount: Amount
    request: str


class MoneyDeposited(Transfer, frozen=True):
    type = "money_deposited"


class MoneyWithdrawn(Transfer, frozen=True):
    type = "money_withdrawn"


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


CASHIER_EVENTS: tuple[type[Event], ...] = (MoneyDeposited, MoneyWithdrawn)
HOUSE_EVENTS: tuple[type[Event], ...] = (OperatorCreated, KeyIssued, TableRegistered)
