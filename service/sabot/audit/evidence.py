"""Compares all that the house has signed. A conflict is a finding; what is only older or newer is a gap."""

from collections.abc import Iterator

from sabot.audit.checks.resumptions import find_loss
from sabot.audit.histories import Histories
from sabot.audit.manifests import Manifests
from sabot.audit.report import Examiner, Fault, Gap
from sabot.audit.statements import Resumption, Statement, Statements
from sabot.audit.stream_replay import EXPORT
from sabot.errors import Unusable
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.lines import Record
from sabot.log.receipts import Receipt
from sabot.log.streams import Origin
from sabot.table.events import BetPlaced

_KEPT, _RECEIPT = "a kept checkpoint", "a receipt"


class Evidence:
    def __init__(self, histories: Histories, manifests: Manifests) -> None:
        self._histories, self._manifests = histories, manifests
        self._kept: list[SignedCheckpoint] = []
        self._receipts: list[Receipt] = []
        self._predating: list[SignedCheckpoint] = []

    def add_kept(self, kept: SignedCheckpoint, predates_exports: bool) -> None:
        if predates_exports:
            self._predating.append(kept)
        _, (_, size, root), origin = kept
        self._histories[origin].signed.roots[size].append(Statement(root, origin.epoch, _KEPT))
        self._kept.append(kept)

    def add_receipt(self, receipt: Receipt) -> None:
        lines = self._histories[receipt.origin].signed.lines
        for record in receipt.records:
            # The receipts of one round all hold its opening.
            if (stated := Statement(record.line, receipt.origin.epoch, _RECEIPT)) not in lines[record.seq]:
                lines[record.seq].append(stated)
        self._receipts.append(receipt)

    def check(self) -> None:
        for origin, history in self._histories.all().items():
            _check_conflicts(origin, history.signed, self._histories.examiner(origin))
        for kept in self._kept:
            self._check_kept(kept)
        for receipt in self._receipts:
            self._check_receipt(receipt)
        is_of_use = any(self._is_due(each.origin) for each in self._kept)
        report = self._histories.report
        if self._kept and not (is_of_use or report.findings or report.checked["kept_checkpoints"]):
            raise Unusable(
                "none of the kept checkpoints is of a stream that was given, so they prove nothing"
            )

    def _is_due(self, origin: Origin) -> bool:
        """Whether the stream was given, or a manifest of its operator claims to list all that there is."""
        return self._histories[origin].is_supplied or self._manifests.lists_all_of(origin)

    def check_order(self) -> None:
        """A log that was fetched after a checkpoint was kept must reach it. Only the auditor knows that order."""
        for _, (_, size, _), origin in self._predating:
            history = self._histories[origin]
            is_resumed = history.signed.next_resumption(origin.epoch)
            if self._is_due(origin) and size > history.signed_size and not is_resumed:
                message = (
                    f"the server now shows {history.signed_size} events, but a checkpoint that you or a witness "
                    f"kept before has {size}, in epoch {origin.epoch}"
                )
                self._histories.examiner(origin).find(
                    Fault.HISTORY_REWRITTEN, message, size, history.signed_size
                )

    def _check_kept(self, kept: SignedCheckpoint) -> None:
        _, (_, size, _), origin = kept
        history, examiner = self._histories[origin], self._histories.examiner(origin)
        is_empty = size == 0 and history.is_supplied
        if is_empty or any(each.source != _KEPT for each in history.signed.roots[size]):
            examiner.count("kept_checkpoints")
        elif (resumed := history.signed.next_resumption(origin.epoch)) and resumed.seq <= size:
            _find_lost(origin, size, resumed, examiner)
        else:
            message = (
                f"no export reaches the kept checkpoint at event {size}; verify a newer or fuller export"
            )
            examiner.leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, message)

    def _check_receipt(self, receipt: Receipt) -> None:
        _, origin, records = receipt
        lines, record = self._histories[origin].signed.lines, records[1]
        examiner, event = self._histories.examiner(origin), record.event
        examiner.seq, examiner.round = record.seq, getattr(event, "round", None)
        at_stake = {event.currency: event.stake} if isinstance(event, BetPlaced) else None
        is_shown = any(each.source != _RECEIPT and each.value == record.line for each in lines[record.seq])
        # A receipt that the log holds is good, whatever a lost or false receipt says of its place.
        others = (
            each
            for own in records
            for each in lines[own.seq]
            if each.value != own.line
            and not (is_shown and (each.source == _RECEIPT or each.epoch < origin.epoch))
        )
        if any(others):
            cause = "it has signed other lines in its place"
        elif is_shown:
            examiner.count("receipts")
            return
        elif self._had_passed(origin, record):
            cause = "it has signed that the log had not reached it at a later time"
        else:
            message = f"no export reaches the receipt for event {record.seq}; verify a newer or fuller export"
            examiner.leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, message, at_stake=at_stake)
            return
        message = f"the house signed a receipt for this {event.type}, but {cause}"
        examiner.find(Fault.RECEIPT_NOT_IN_LOG, message, record.line.decode(), None, at_stake)

    def _had_passed(self, origin: Origin, record: Record) -> bool:
        history = self._histories[origin]
        own = (each.at for each in history.endings if each.size < record.seq and history.is_sound)
        return max([self._manifests.still_at(origin, record.seq - 1), *own]) > record.at


def _conflicts(signed: Statements) -> Iterator[tuple[int, Statement, Statement]]:
    """Pairs that cannot both be true. Receipts are left out, because each gets a finding of its own."""
    for place, statements in (*sorted(signed.roots.items()), *sorted(signed.lines.items())):
        ordered = sorted(
            (each for each in statements if each.source != _RECEIPT),
            key=lambda each: (each.epoch, each.source == EXPORT),
        )
        # Each is compared with the last of its own epoch, and with the last of all.
        last = {each.epoch: each for each in ordered}
        for each in ordered:
            for other in (last[each.epoch], ordered[-1]):
                if each.value != other.value:
                    yield place, each, other


def _check_conflicts(origin: Origin, signed: Statements, examiner: Examiner) -> None:
    is_rewritten, lost_epochs = False, set[int]()
    for place, earlier, later in _conflicts(signed):
        resumed = signed.next_resumption(earlier.epoch)
        if earlier.epoch < later.epoch and (resumed is None or resumed.seq <= place):
            if earlier.epoch not in lost_epochs:
                _find_lost(origin._replace(epoch=earlier.epoch), place, resumed, examiner)
            lost_epochs.add(earlier.epoch)
        elif not is_rewritten:
            is_rewritten = True
            message = (
                f"the house signed two histories: {earlier.source} and {later.source} differ by event {place}"
            )
            examiner.find(Fault.HISTORY_REWRITTEN, message, _shown(earlier.value), _shown(later.value))


def _shown(value: bytes) -> str:
    return value.hex() if len(value) == 32 else value.decode(errors="replace")


def _find_lost(origin: Origin, size: int, resumed: Resumption | None, examiner: Examiner) -> None:
    message = f"event {size} of {origin.stream} was signed in epoch {origin.epoch}, and is gone"
    at, held = (resumed.at, resumed.seq - 1) if resumed else (None, None)
    find_loss(examiner, message, at, size, held)
