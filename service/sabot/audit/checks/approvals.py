"""Checks that what takes two admins had two, and is what they agreed on (docs/books.md)."""

from msgspec.structs import replace

from sabot.audit.report import Examiner, Fault
from sabot.event import Event
from sabot.house import approvals as a
from sabot.house import events as h
from sabot.house.granting import must_be_older, subject_of


class ApprovalAudit:
    def __init__(self) -> None:
        self._waiting: dict[str, a.Request] = {}
        # The `seq` of each request, and of the latest event about each key and exclusion.
        self._asked: dict[str, int] = {}
        self._made: dict[str, int] = {}
        # The request that the latest event of the house stream granted.
        self.granted: a.Request | None = None
        self._granted_by = ""

    def check(self, event: Event, examiner: Examiner) -> None:
        """Takes every event of the house stream."""
        granted, self.granted = self.granted, None
        is_effect = isinstance(event, h.ProtectionChanged | h.ThresholdsSet) and event.approval is not None
        is_due = isinstance(granted, a.CorrectionRequested | a.CapRequested)
        is_by_granter = getattr(event, "by", None) == self._granted_by
        if (is_effect or is_due) and not (is_by_granter and _carries_out(event, granted)):
            examiner.find(
                Fault.WRONG_AUTHORITY, f"this {event.type} is not what two admins have just approved"
            )
        if isinstance(event, a.Request):
            if event.approval in self._asked:
                examiner.find(Fault.WRONG_AUTHORITY, f"approval {event.approval} is requested twice")
            self._asked[event.approval] = examiner.seq or 0
            self._waiting[event.approval] = event
        elif isinstance(event, a.Decision):
            self._decide(event, examiner)
        elif subject := subject_of(event):
            self._made[subject] = examiner.seq or 0

    def _decide(self, decision: a.Decision, examiner: Examiner) -> None:
        if (request := self._waiting.pop(decision.approval, None)) is None:
            examiner.find(Fault.WRONG_AUTHORITY, f"no request {decision.approval} waits for a decision")
        elif isinstance(decision, a.ApprovalGranted):
            self.granted, self._granted_by = request, decision.by
            if decision.by == request.by:
                examiner.find(Fault.WRONG_AUTHORITY, f"{request.by[:64]} grants their own request")
            for subject in must_be_older(request, decision.by):
                if self._made.get(subject, 0) > self._asked[request.approval]:
                    examiner.find(
                        Fault.WRONG_AUTHORITY, f"{subject} is newer than the request that is granted"
                    )


def _carries_out(event: Event, request: a.Request | None) -> bool:
    if request is None or getattr(event, "approval", None) != request.approval:
        return False
    if isinstance(event, h.ProtectionChanged) and isinstance(request, a.CorrectionRequested):
        is_its_exclusion = (event.player_id, event.before.excluded_until) == (
            request.player_id,
            request.excluded_until,
        )
        return is_its_exclusion and event.after == replace(event.before, excluded_until=request.until)
    if isinstance(event, h.ThresholdsSet) and isinstance(request, a.CapRequested):
        return (event.currency, event.adjustment_cap) == (request.currency, request.adjustment_cap)
    return False
