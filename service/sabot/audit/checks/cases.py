"""Checks a case file: that the house signed each line, and that the lines agree about the money."""

from base64 import b64encode
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from sabot.audit.checks.coups import check_coup_proof
from sabot.audit.checks.signatures import check_signature
from sabot.audit.checks.vouching import check_vouchings
from sabot.audit.report import Examiner, Fault, Gap, StreamSummary
from sabot.event import Event
from sabot.house import wallet as w
from sabot.house.events import Adjustment, AdjustmentCarriedOut, AdjustmentReversed, CurrencyAdded
from sabot.log.case_file import CASHIER_KINDS, CaseFile, Extract
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.cosignatures import Witnesses
from sabot.log.coup_proof import CoupProof, ProofFile
from sabot.log.lines import Record, UnknownEvent, decode_line
from sabot.log.merkle import leaf_hash
from sabot.log.notes import BadNote, Note, VerifierKey
from sabot.log.proofs import check_inclusion
from sabot.log.receipts import Receipt
from sabot.log.redaction import REDACTED
from sabot.log.streams import CASHIER, HOUSE, Origin, table_of
from sabot.table import events as e

E = TypeVar("E", bound=Event)

_CALLED_OFF = (e.RoundVoided, e.RoundAbandoned)
_UNDEALT_KINDS = (e.RoundOpened, e.BetPlaced, e.BetCancelled, e.BetSettled, *_CALLED_OFF)


class _NotAsMade(Exception):
    """The file is not one that could have been made from a log, so nothing in it counts against the house."""


class CaseAudit:
    def __init__(
        self, case: CaseFile, keys: Sequence[VerifierKey], witnesses: Witnesses, examiner: Examiner
    ) -> None:
        # The lines that the house signed, in order of time. It stays empty if the file is damaged.
        self.records: list[Record] = []
        self.origins: list[Origin] = []
        self._case, self._keys, self._witnesses, self._examiner = case, keys, witnesses, examiner

    def first(self, kind: type[E]) -> E | None:
        return next((each.event for each in self.records if isinstance(each.event, kind)), None)

    def check(self) -> None:
        report = self._examiner.report
        try:
            self._read()
        except (BadNote, UnknownEvent, msgspec.DecodeError, RecursionError) as error:
            self._examiner.find(
                Fault.MALFORMED_EVENT, f"a part of the file cannot be read: {str(error)[:200]}"
            )
        except _NotAsMade:
            pass
        else:
            self._check_money()
            self._check_repeats()
            self._list_gaps()
            # Anyone can take a card or a seed out of a proof. A payout is the house's if all else holds.
            faults = {
                Fault.WRONG_PAYOUT,
                Fault.WRONG_TRANSFER,
                Fault.WRONG_ADJUSTMENT,
                Fault.RECEIPT_NOT_IN_LOG,
            }
            if all(each.code in faults for each in report.findings):
                report.findings[:] = [replace(each, attributable=True) for each in report.findings]
                return
        self.records, report.witnessed_until = [], None
        report.findings[:] = [replace(each, attributable=False) for each in report.findings]

    def _need(self, condition: object, code: Fault, message: str) -> None:
        if not condition:
            self._examiner.find(code, message)
            raise _NotAsMade

    def _need_signature(self, note: Note, what: str) -> str:
        if signer := check_signature(note, what, self._keys, self._examiner):
            return signer
        raise _NotAsMade

    def _read(self) -> None:
        case, examiner = self._case, self._examiner
        # The coup is read last, because its replay adds the table's rules to the report's latest stream.
        for part in filter(None, (*case.extracts, case.coup)):
            self._read_part(part)
        kinds = [origin.stream.partition("/")[0] for origin in self.origins]
        is_one_log = len({origin.prefix for origin in self.origins}) <= 1 and len(set(kinds)) == len(kinds)
        self._need(is_one_log, Fault.MISPLACED_EVENT, "the parts of the file are from different logs")
        self.records.sort(key=_order_of_story)
        bet = self.first(e.BetPlaced)
        self._need(bet or self.first(w.DebitAborted), Fault.CUT_SHORT, "the file lacks the line of its bet")
        for record in self.records:
            is_ours = getattr(record.event, "bet", case.case) == case.case and (
                getattr(record.event, "round", None) in (None, bet and bet.round)
            )
            self._need(is_ours, Fault.MISPLACED_EVENT, f"a {record.event.type} line is not about this bet")
        if case.receipt is not None:
            self._check_receipt(Receipt.parse(Note.parse(case.receipt)))
        if case.coup:
            signed = SignedCheckpoint.parse(case.coup.checkpoint)
            examiner.stream = str(signed.origin)
            check_coup_proof(CoupProof(signed, case.coup), self._keys, examiner, ())
        try:
            check_vouchings(case, self._witnesses, examiner)
        except BadNote as error:
            self._need(False, Fault.WRONG_ANCHOR, str(error))

    def _read_part(self, part: Extract | ProofFile) -> None:
        note, checkpoint, origin = SignedCheckpoint.parse(part.checkpoint)
        self._examiner.stream = str(origin)
        self.origins.append(origin)
        signer, root = self._need_signature(note, "checkpoint"), b64encode(checkpoint.root).decode()
        self._examiner.report.streams.append(StreamSummary(str(origin), checkpoint.size, root, signer))
        records = [decode_line(each.line.encode()) for each in part.events]
        for record, proven in zip(records, part.events, strict=True):
            leaf = leaf_hash(record.line)
            is_in = check_inclusion(leaf, record.seq - 1, checkpoint.size, proven.proof, checkpoint.root)
            self._need(
                is_in, Fault.ROOT_MISMATCH, f"the {record.event.type} line is not what the house signed"
            )
        if part.redacted is not None:
            self._need_signature(note := Note.parse(part.redacted), "note of redacted lines")
            lines = note.text.split("\n")[:-1]
            self._need(
                lines[:2] == [REDACTED, str(origin)], Fault.BAD_SIGNATURE, "a note is not for this log"
            )
            records += [decode_line(line.encode()) for line in lines[2:]]
        is_once = len({each.seq for each in records}) == len(records)
        self._need(is_once, Fault.WRONG_SEQUENCE, "the file has a line twice")
        if isinstance(part, Extract):
            kinds = {CASHIER: CASHIER_KINDS, HOUSE: (CurrencyAdded,)}.get(origin.stream, _UNDEALT_KINDS)
            fits = all(isinstance(each.event, kinds) for each in records)
            self._need(fits, Fault.MISPLACED_EVENT, "the file has a line that no case file holds")
            self._examiner.report.checked["events"] += len(records)
            if part.redacted is not None:
                message = (
                    "lines that hold staff's data are signed without it, and not proven to be in the log"
                )
                self._examiner.leave_unchecked(Gap.LINES_REDACTED, message)
        self.records += records

    def _check_receipt(self, receipt: Receipt) -> None:
        self._need_signature(receipt.note, "receipt")
        promised = receipt.records[1]
        is_ours = (
            receipt.origin[:2] == self.origins[0][:2] and getattr(promised.event, "bet", 0) == self._case.case
        )
        self._need(is_ours, Fault.MISPLACED_EVENT, "the receipt is for another bet")
        logged = [each.line for each in self.records if isinstance(each.event, e.BetPlaced)]
        if logged == [promised.line]:
            self._examiner.count("receipts")
        else:
            self._examiner.stream = str(receipt.origin)
            self._examiner.find(
                Fault.RECEIPT_NOT_IN_LOG, "the log does not have the bet as its receipt gives it"
            )

    def _point_at(self, is_table: bool, seq: int | None) -> Examiner:
        examiner = self._examiner
        origin = next((each for each in self.origins if table_of(each.stream)), self.origins[0])
        examiner.stream = str(origin if is_table else origin._replace(stream=CASHIER))
        examiner.seq, examiner.round = seq, None
        return examiner

    def _check_money(self) -> None:
        if (bet := self.first(e.BetPlaced)) is None:
            return
        cancelled, settled = self.first(e.BetCancelled), self.first(e.BetSettled)
        is_void = any(map(self.first, _CALLED_OFF))
        ended = cancelled.refund if cancelled else settled.payout if settled else None
        adjusted = {
            each.seq: each.event.amount for each in self.records if isinstance(each.event, Adjustment)
        }
        due: int | None
        for record in self.records:
            match event := record.event:
                case e.BetCancelled():
                    code, due, given = Fault.WRONG_PAYOUT, bet.stake, event.refund
                case e.BetSettled():
                    code, due, given = Fault.WRONG_PAYOUT, bet.stake if is_void else None, event.payout
                case w.DebitReceived():
                    code, due, given = Fault.WRONG_TRANSFER, bet.stake, event.amount
                case w.CreditQueued():
                    code, due, given = Fault.WRONG_TRANSFER, ended, event.amount
                case AdjustmentReversed() | AdjustmentCarriedOut():
                    code, due, given = Fault.WRONG_ADJUSTMENT, adjusted.get(event.adjustment), event.amount
                case Adjustment():
                    code, due, given = Fault.WRONG_ADJUSTMENT, None, event.amount
                case _:
                    continue
            examiner = self._point_at(code == Fault.WRONG_PAYOUT, record.seq)
            if (event.player_id, event.currency) != (bet.player_id, bet.currency):
                message = f"the {event.type} line names another player or currency than the bet"
                examiner.find(code, message, at_stake={bet.currency: given})
            elif due is not None and due != given:
                message = f"the {event.type} line has the wrong amount"
                examiner.find(code, message, due, given, {bet.currency: abs(due - given)})

    def _check_repeats(self) -> None:
        followed = set[tuple[str, int]]()
        for record in self.records:
            if isinstance(event := record.event, AdjustmentReversed | AdjustmentCarriedOut):
                if (step := (event.type, event.adjustment)) in followed:
                    message = f"event {event.adjustment} has a second {event.type} line"
                    money = {event.currency: event.amount}
                    self._point_at(False, record.seq).find(Fault.WRONG_ADJUSTMENT, message, at_stake=money)
                followed.add(step)

    def _list_gaps(self) -> None:
        report, examiner = self._examiner.report, self._point_at(True, None)
        # A case file does not show the end of its streams, so nothing in it can be overdue.
        report.unchecked += [debt.if_in_time for debt in report.debts]
        bet, aborted, settled = self.first(e.BetPlaced), self.first(w.DebitAborted), self.first(e.BetSettled)
        stake = {bet.currency: bet.stake} if bet else {aborted.currency: aborted.amount} if aborted else {}
        is_said = any(each.code == Gap.ROUND_UNFINISHED for each in report.unchecked)
        if bet and not (settled or self.first(e.BetCancelled) or is_said):
            examiner.leave_unchecked(
                Gap.ROUND_UNFINISHED, "the file does not show the bet's end", at_stake=stake
            )
        if settled and not (self._case.coup or any(map(self.first, _CALLED_OFF))):
            message = "the file has no cards, so the payout was not worked out again"
            examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message, at_stake=stake)
        if ((bet and bet.transaction) or (aborted and aborted.rollback)) and not self.first(w.TransferClosed):
            owed = {settled.currency: settled.payout} if settled else stake
            message = "the file does not show that the wallet was told how the bet ended"
            self._point_at(False, None).leave_unchecked(Gap.TRANSFER_PENDING, message, at_stake=owed)
        if (table := self.first(e.TableOpened)) and table.sandbox_seed is not None and not report.is_sandbox:
            examiner.leave_unchecked(Gap.SANDBOX, "this is a test table, whose cards anyone can compute")


def _order_of_story(record: Record) -> tuple[int, int, int]:
    """Within one millisecond, a debit comes before the table's lines, and the cashier's other lines after them."""
    rank = (
        0
        if isinstance(record.event, w.DebitReceived)
        else 2
        if isinstance(record.event, CASHIER_KINDS)
        else 1
    )
    return record.at, rank, record.seq
