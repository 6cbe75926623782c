"""What must not happen between a request and its grant. The server and the audit both use this."""

from sabot.event import Event
from sabot.house.approvals import CorrectionRequested, Request
from sabot.house.events import KeyIssued, ProtectionChanged


def subject_of(event: Event) -> str | None:
    """What a house event has made new, as far as a grant cares."""
    if isinstance(event, KeyIssued):
        return f"key {event.key_id}"
    if isinstance(event, ProtectionChanged) and event.before.excluded_until != event.after.excluded_until:
        return f"the exclusion of {event.player_id}"
    return None


def must_be_older(request: Request, granted_by: str) -> list[str]:
    """The key, so that nobody rotates their own to become a second admin. And the exclusion that is corrected."""
    exclusion = [f"the exclusion of {request.player_id}"] if isinstance(request, CorrectionRequested) else []
    return [f"key {granted_by}", *exclusion]
