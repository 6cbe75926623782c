"""The events of the `cashier` and `house` streams. Their names and fields are a stored format."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from sabot.event import Event, Value
from sabot.game.rules import Rules
from sabot.house.approvals import APPROVAL_EVENTS, ApprovalId
from sabot.house.keys import Role
from sabot.house.wallet import WALLET_EVENTS
from sabot.ids import Amount, BetId, Count, Hash, Ordinal, PlayerId
from sabot.table.days import Offset
from sabot.table.events import Name
from sabot.table.limits import Limits
from sabot.table.protection import Protection

MAX_REALITY_CHECK_MINUTES = 240


class CashierEvent(Event, frozen=True):
    player_id: PlayerId
    currency: str
    amount: Amount
    request: str
    by: str


class MoneyDeposited(CashierEvent, frozen=True):
    type = "money_deposited"


class MoneyWithdrawn(CashierEvent, frozen=True):
    type = "money_withdrawn"


class Adjustment(CashierEvent, frozen=True):
    """A step in compensating the player of a bet."""

    # What it adds to the compensation, for each unit of `amount`.
    sign: ClassVar[int]
    bet: BetId
    reason: str


class BalanceAdjusted(Adjustment, frozen=True):
    """A credit for an upheld complaint."""

    type = "balance_adjusted"
    sign = 1
    approval: ApprovalId | None = None


class AdjustmentReversed(Adjustment, frozen=True):
    type = "adjustment_reversed"
    sign = -1
    # The `seq` of the adjustment.
    adjustment: Ordinal


# A remote wallet takes no credit without a live token, nor a second win on a closed round. So there an adjustment
# and its reversal move no money in Sabot. Each is owed until staff have carried it out at the wallet.


class AdjustmentOwed(BalanceAdjusted, frozen=True):
    type = "adjustment_owed"


class ReversalOwed(AdjustmentReversed, frozen=True):
    type = "reversal_owed"
    # The adjustment had not been carried out, so neither is owed.
    cancels: bool = False


class AdjustmentCarriedOut(Adjustment, frozen=True):
    type = "adjustment_carried_out"
    sign = 0
    # The `seq` of the adjustment or reversal that was owed.
    adjustment: Ordinal


class SigningKeyRotated(Event, frozen=True):
    type = "signing_key_rotated"
    before: str
    after: str
    by: str
    # A note in which the old key names the new one. See `log/rotations.py`.
    endorsement: str | None = None


class MasterSecretRotated(Event, frozen=True):
    type = "master_secret_rotated"
    secret_id: str
    by: str


class LogResumed(Event, frozen=True):
    """Marks the start of a new epoch. It is the only event that can be in every kind of stream."""

    type = "log_resumed"
    epoch: Ordinal
    cause: str
    checkpoint: str | None = None
    # True if the stream lacks some of the events that `checkpoint` signed.
    events_lost: bool = False


class OperatorCreated(Event, frozen=True):
    type = "operator_created"
    operator: str
    by: str
    sandbox: bool = False


class KeyIssued(Event, frozen=True):
    type = "key_issued"
    key_id: str
    key_hash: Hash
    role: Role
    by: str
    rate: int | None = None
    name: Name | None = None
    reason: str | None = None


class KeyNamed(Event, frozen=True):
    type = "key_named"
    key_id: str
    name: Name
    by: str
    reason: str | None = None


class KeyRevoked(Event, frozen=True):
    type = "key_revoked"
    key_id: str
    expires_at: int
    by: str
    reason: str | None = None


class CurrencyAdded(Event, frozen=True):
    type = "currency_added"
    currency: str
    exponent: int
    by: str
    reason: str | None = None


class ThresholdsSet(Event, frozen=True):
    """All of one currency's thresholds."""

    type = "thresholds_set"
    currency: str
    by: str
    # A second admin must approve what takes a bet's adjustments past this.
    adjustment_cap: Count | None = None
    # Reports list what reaches these.
    large_wager: Amount | None = None
    large_win: Amount | None = None
    large_transaction: Amount | None = None
    reason: str | None = None
    approval: ApprovalId | None = None


class ProtectionChanged(Event, frozen=True):
    type = "protection_changed"
    player_id: PlayerId
    before: Protection
    after: Protection
    by: str
    reason: str | None = None
    approval: ApprovalId | None = None


class TimeZoneSet(Event, frozen=True):
    type = "time_zone_set"
    time_zone: str
    # All of the operator's offsets, also those of the past.
    offsets: tuple[Offset, ...]
    by: str
    reason: str | None = None


class PageConfigured(Event, frozen=True):
    type = "page_configured"
    by: str
    terms_url: str | None = None
    privacy_url: str | None = None
    help_url: str | None = None
    reality_check_minutes: Annotated[int, Meta(ge=1, le=MAX_REALITY_CHECK_MINUTES)] = 60
    reason: str | None = None


# A smaller jump of the store's clock is not recorded.
LEAST_STEP_MS = 1000


class ClockStepped(Event, frozen=True):
    """The store's clock jumped. This only tells of it: no rule is judged otherwise because of this event."""

    type = "clock_stepped"
    # What the clock would have read without the jump, and what it read.
    expected_at: Count
    read_at: Count

    @property
    def step_ms(self) -> int:
        return self.read_at - self.expected_at


class PlaySuspended(Event, frozen=True):
    type = "play_suspended"
    by: str
    reason: str | None = None


class PlayResumed(Event, frozen=True):
    type = "play_resumed"
    by: str
    reason: str | None = None


class WalletConfigured(Event, frozen=True):
    type = "wallet_configured"
    url: str
    signature_header: str
    send_losses: bool
    # Each operator has its own key. With a shared key, one operator could send signed calls to another's wallet.
    public_key: str
    sealed_key: str
    by: str
    operator_key: str | None = None
    launch_url: str | None = None
    # None for the blend of both that version 0.1.0 spoke.
    protocol: Literal["caleta", "hub88"] | None = None
    static_links: bool = False
    # A key that signs nothing yet, so that the operator can install it first.
    next_public_key: str | None = None
    next_sealed_key: str | None = None
    reason: str | None = None


class WebhookAdded(Event, frozen=True):
    type = "webhook_added"
    webhook: str
    url: str
    events: tuple[str, ...]
    secret_id: str
    by: str
    reason: str | None = None


class WebhookRemoved(Event, frozen=True):
    type = "webhook_removed"
    webhook: str
    by: str
    reason: str | None = None


class TableRegistered(Event, frozen=True):
    type = "table_registered"
    table: str
    by: str
    reason: str | None = None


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


FOR_A_REMOTE_WALLET = (AdjustmentOwed, ReversalOwed, AdjustmentCarriedOut)
ADJUSTMENTS = (BalanceAdjusted, AdjustmentReversed, *FOR_A_REMOTE_WALLET)
TRANSACTIONS = (MoneyDeposited, MoneyWithdrawn, *ADJUSTMENTS)
CASHIER_EVENTS: tuple[type[Event], ...] = (*TRANSACTIONS, *WALLET_EVENTS)
HOUSE_EVENTS: tuple[type[Event], ...] = (
    OperatorCreated,
    KeyIssued,
    TableRegistered,
    TableReconfigured,
    SigningKeyRotated,
    MasterSecretRotated,
    KeyRevoked,
    CurrencyAdded,
    ProtectionChanged,
    TimeZoneSet,
    PageConfigured,
    PlaySuspended,
    PlayResumed,
    WalletConfigured,
    WebhookAdded,
    WebhookRemoved,
    KeyNamed,
    ThresholdsSet,
    ClockStepped,
    *APPROVAL_EVENTS,
)
