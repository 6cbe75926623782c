"""What takes two admins: one requests it, and another grants it. These events are in the house stream."""

from typing import Annotated

from msgspec import Meta

from sabot.event import Event, events_defined_in
from sabot.ids import Amount, BetId, Count, PlayerId

ApprovalId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]


class Request(Event, frozen=True):
    approval: ApprovalId
    by: str
    reason: str


class AdjustmentRequested(Request, frozen=True):
    type = "adjustment_requested"
    bet: BetId
    player_id: PlayerId
    currency: str
    amount: Amount


class CorrectionRequested(Request, frozen=True):
    """Asks to shorten the operator's exclusion of a player, or without `until` to lift it."""

    type = "correction_requested"
    player_id: PlayerId
    excluded_until: Count
    until: Count | None = None


class CapRequested(Request, frozen=True):
    """Asks to raise the cap on adjustments, or without `adjustment_cap` to remove it."""

    type = "cap_requested"
    currency: str
    adjustment_cap: Count | None = None


class Decision(Event, frozen=True):
    approval: ApprovalId
    by: str
    reason: str | None = None


class ApprovalGranted(Decision, frozen=True):
    """What was requested is logged in the same append, and names the approval."""

    type = "approval_granted"


class ApprovalRefused(Decision, frozen=True):
    type = "approval_refused"


APPROVAL_EVENTS = events_defined_in(__name__)


def exceeds(amount: int | None, cap: int | None) -> bool:
    """None stands for no bound, on either side."""
    return cap is not None and (amount is None or amount > cap)
