"""What a player may see of a table: no reason that staff wrote, no API key's id, and no `max_loss`."""

from msgspec.structs import replace

from sabot.event import Event
from sabot.table import events as e
from sabot.table.limits import Limits

# Stands in for the id of the API key that made a change.
HOUSE = "house"

REASON_WORDS: dict[e.PublicReason, str] = {
    "house_decision": "a decision of the house",
    "technical_fault": "a technical fault",
    "maintenance": "maintenance",
    "wrong_settings": "a mistake in the table's settings",
    "security_check": "a security check",
}


def public_reason(chosen: e.PublicReason | None, is_abandoned: bool) -> e.PublicReason:
    """The reason that staff chose, or the default. A round is abandoned only if it cannot be dealt."""
    return chosen or ("technical_fault" if is_abandoned else "house_decision")


def public_limits(limits: Limits) -> Limits:
    others = {code: replace(each, max_loss=None) for code, each in limits.other_currencies.items()}
    return replace(limits, max_loss=None, other_currencies=others)


def public_event(event: Event) -> Event:
    """The event without staff's data. The result equals `event` if it holds none."""
    match event:
        case e.TableOpened() | e.ShoeShuffled():
            return replace(event, limits=public_limits(event.limits))
        case e.RulesChanged() | e.LimitsChanged():
            return replace(event, limits=public_limits(event.limits), by=HOUSE)
        case e.ShoeEnded():
            return replace(event, reason=REASON_WORDS["house_decision"], by=HOUSE)
        case e.StatusChange() | e.TableRenamed():
            return replace(event, reason=None, by=HOUSE)
        case e.RoundVoided() | e.RoundAbandoned():
            reason = public_reason(event.public_reason, isinstance(event, e.RoundAbandoned))
            return replace(event, reason=REASON_WORDS[reason], public_reason=reason, by=HOUSE)
    return event
