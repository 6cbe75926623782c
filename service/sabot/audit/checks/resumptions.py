"""Checks a `log_resumed` event, in which the house declares that earlier events may be missing."""

from contextlib import suppress

from msgspec.structs import replace

from sabot.audit.report import Examiner, Fault, Gap
from sabot.house.events import LogResumed
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.lines import Record
from sabot.log.merkle import Tree
from sabot.log.notes import BadNote
from sabot.log.streams import Origin


def check_resumption(
    event: LogResumed, record: Record, origin: Origin, epoch_before: int, examiner: Examiner
) -> None:
    if event.epoch <= epoch_before:
        examiner.find(Fault.MISPLACED_EVENT, f"the log resumes in epoch {event.epoch}, after {epoch_before}")
    try:
        known = SignedCheckpoint.parse(event.checkpoint) if event.checkpoint else None
    except BadNote as error:
        examiner.find(Fault.MALFORMED_EVENT, f"the checkpoint from before the break cannot be read: {error}")
        return
    if known and (known.origin.in_any_epoch != origin.in_any_epoch or known.origin.epoch >= event.epoch):
        examiner.find(Fault.WRONG_EPOCH, f"the checkpoint from before the break is of {known.origin}")
    signed, seq = known.checkpoint.size if known else 0, record.seq
    if is_lost := event.events_lost or signed >= seq:
        message = (
            f"{origin.stream} resumes after event {seq - 1}, without all of the {signed} that were signed"
        )
        find_loss(examiner, message, record.at, signed, seq - 1)
    examiner.leave_unchecked(
        Gap.LOG_RESUMED,
        f"epoch {event.epoch} begins at event {seq}, and events before it may be lost: {event.cause[:200]}",
        routine=not is_lost,
    )


def check_quoted_root(event: LogResumed, before: Tree, examiner: Examiner) -> None:
    """A checkpoint of all the events before the break must be theirs, unless a loss is declared."""
    # `check_resumption` reports a note that cannot be read.
    with suppress(BadNote):
        _, size, root = SignedCheckpoint.parse(event.checkpoint or "").checkpoint
        if size == before.size and root != before.root() and not event.events_lost:
            message = "the checkpoint from before the break is not that of the events before it"
            examiner.find(Fault.HISTORY_REWRITTEN, message, root.hex(), before.root().hex())


def find_loss(examiner: Examiner, message: str, at: int | None, signed: int, held: int | None) -> None:
    """A restore resumes all streams in one append, so the losses that share its time are one finding."""
    findings, operator = examiner.report.findings, examiner.stream.split("/")[:2]
    for place, each in enumerate(findings):
        if (each.code, each.at, each.stream.split("/")[:2]) == (Fault.EVENTS_LOST, at, operator):
            if len(each.message) < 1000 and message not in each.message:
                findings[place] = replace(each, message=f"{each.message}; {message}")
            return
    examiner.find(Fault.EVENTS_LOST, message, signed, held, at=at)
