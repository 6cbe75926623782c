"""Checks a `log_resumed` event, in which the house declares that earlier events may be missing."""

from sabot.audit.report import Examiner, Fault, Gap
from sabot.house.events import LogResumed
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.notes import BadNote


def check_resumption(event: LogResumed, seq: int, epoch_before: int, examiner: Examiner) -> None:
    if event.epoch <= epoch_before:
        examiner.find(Fault.MISPLACED_EVENT, f"the log resumes in epoch {event.epoch}, after {epoch_before}")
    try:
        signed = SignedCheckpoint.parse(event.checkpoint).checkpoint.size if event.checkpoint else 0
    except BadNote as error:
        examiner.find(Fault.MALFORMED_EVENT, f"the checkpoint from before the break cannot be read: {error}")
        return
    if event.events_lost or signed >= seq:
        message = (
            f"the log resumes after event {seq - 1}, without all of the {signed} events that were signed"
        )
        examiner.find(Fault.EVENTS_LOST, message, signed, seq - 1)
    examiner.leave_unchecked(
        Gap.LOG_RESUMED,
        f"epoch {event.epoch} begins at event {seq}, and events before it may be lost: {event.cause[:200]}",
    )
