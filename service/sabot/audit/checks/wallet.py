"""Checks that every debit from a remote wallet ends in exactly one credit or one rollback (docs/books.md)."""

from typing import NamedTuple

from sabot.audit.checks.house import HouseAudit
from sabot.audit.checks.money import total
from sabot.audit.report import OVERDUE_MS, Examiner, Fault, Gap
from sabot.house import wallet as w
from sabot.log.lines import Record


class _Transfer(NamedTuple):
    debit: w.DebitRequested
    last: w.WalletMovement
    seq: int
    at: int


_MAY_FOLLOW: dict[type, tuple[type, ...]] = {
    w.DebitRequested: (w.DebitReceived, w.DebitAborted),
    w.DebitReceived: (w.CreditQueued,),
    w.DebitAborted: (w.TransferClosed,),
    w.CreditQueued: (w.TransferClosed,),
}


class WalletAudit:
    def __init__(self, examiner: Examiner, house: HouseAudit) -> None:
        self._examiner = examiner
        self._house = house
        self._open: dict[str, _Transfer] = {}
        # The bets whose debits were requested before a slice of the cashier begins, with the latest step of each.
        self.adopted: dict[str, type] = {}

    def check(self, record: Record, event: w.WalletEvent, is_midway: bool) -> w.DebitRequested | None:
        """Returns the event's debit, unless the event is out of turn or the debit is from before a slice."""
        examiner = self._examiner
        if isinstance(event, w.DebitRequested) and not examiner.used_elsewhere(f"debit {event.bet}"):
            self._check_id(event.bet, "bet", event.transaction)
            self._house.require("wallet", record.at, examiner, Fault.WRONG_TRANSFER)
            self._house.require(f"table {event.table}", record.at, examiner, Fault.WRONG_TRANSFER)
            self._house.check_currencies([event.currency], record.at, examiner)
            self._open[event.bet] = _Transfer(event, event, record.seq, record.at)
            return event
        transfer = self._open.get(event.bet)
        if transfer is None and is_midway and self._adopt(event):
            return None
        if transfer is None or type(event) not in _MAY_FOLLOW[type(transfer.last)]:
            examiner.find(
                Fault.WRONG_TRANSFER, f"{event.type} for bet {event.bet} is repeated or out of turn"
            )
            return None
        if isinstance(event, w.TransferClosed):
            self._check_closing(record, event, transfer.last)
            del self._open[event.bet]
        elif isinstance(event, w.WalletMovement):
            self._check_movement(record, event, transfer.debit)
            self._open[event.bet] = _Transfer(transfer.debit, event, record.seq, record.at)
            if isinstance(event, w.DebitAborted) and event.rollback is None:
                del self._open[event.bet]
        return transfer.debit

    def _adopt(self, event: w.WalletEvent) -> bool:
        last = self.adopted.get(event.bet)
        if last is None:
            is_in_turn = not self._examiner.used_elsewhere(f"debit {event.bet}")
        else:
            is_in_turn = type(event) in _MAY_FOLLOW.get(last, ())
        if is_in_turn:
            self.adopted[event.bet] = type(event)
        return is_in_turn

    def _check_id(self, bet: str, call: w.Call, recorded: str) -> None:
        if recorded != (expected := w.transaction_id(bet, call)):
            self._examiner.agrees(Fault.WRONG_TRANSFER, f"the id of the {call} call", expected, recorded)

    def _check_movement(self, record: Record, event: w.WalletMovement, debit: w.DebitRequested) -> None:
        examiner, is_win, transaction = self._examiner, False, debit.transaction
        if isinstance(event, w.CreditQueued):
            is_win, transaction = event.call == "win", w.transaction_id(event.bet, event.call)
        elif isinstance(event, w.DebitAborted) and event.rollback is not None:
            self._check_id(event.bet, "rollback", event.rollback)
        amount, request = event.amount if is_win else debit.amount, getattr(event, "request", debit.request)
        expected = (debit.player_id, debit.currency, amount, transaction, debit.request)
        recorded = (event.player_id, event.currency, event.amount, event.transaction, request)
        if expected != recorded:
            examiner.agrees(Fault.WRONG_TRANSFER, f"the transfer for bet {event.bet}", expected, recorded)
        # With a remote wallet, the account must return to 0. Any money left in it was not sent to the wallet.
        passing = event.amount if isinstance(event, w.DebitReceived) else 0
        if kept := (record.ledger.balance if record.ledger else 0) - passing:
            what = f"what is left in the account of {event.player_id}"
            examiner.agrees(Fault.WRONG_TRANSFER, what, 0, kept, {event.currency: abs(kept)})

    def _check_closing(self, record: Record, event: w.TransferClosed, owed: w.WalletMovement) -> None:
        examiner = self._examiner
        transaction = owed.rollback if isinstance(owed, w.DebitAborted) else owed.transaction
        examiner.agrees(
            Fault.WRONG_TRANSFER, "the transaction that is closed", transaction, event.transaction
        )
        if event.by is not None:
            self._house.check_authority(record, examiner)
            if event.sent or event.reason is None:
                examiner.find(Fault.WRONG_TRANSFER, "a transfer closed by hand is not sent, and has a reason")
        elif not event.sent and owed.amount:
            message = f"the transfer for bet {event.bet} is closed, but was never sent"
            examiner.find(Fault.WRONG_TRANSFER, message, at_stake={owed.currency: owed.amount})
        elif not event.sent:
            self._house.require("setting to leave losses unsent", record.at, examiner, Fault.WRONG_TRANSFER)

    def finish(self, now: int) -> None:
        """`now` is the latest time at which the cashier is known to have had no further event."""
        examiner, in_time, waiting = self._examiner, list[w.WalletMovement](), list[w.WalletMovement]()
        for debit, last, seq, at in self._open.values():
            # A received debit waits for its round, and the table's audit judges that.
            if now <= at + OVERDUE_MS or isinstance(last, w.DebitReceived):
                in_time.append(last)
            elif last is debit:
                message = f"the debit for bet {debit.bet} is neither received nor aborted"
                money = {debit.currency: debit.amount}
                examiner.seq, examiner.round = seq, debit.round
                examiner.leave_owed(
                    at + OVERDUE_MS, Fault.TRANSFER_OVERDUE, Gap.TRANSFER_PENDING, message, money
                )
            else:
                # An honest house cannot make a wallet answer, so this is never a finding.
                waiting.append(last)
        for transfers, state in ((in_time, "have not ended"), (waiting, "have been owed for over a day")):
            if transfers:
                message = f"{len(transfers)} wallet debit(s) {state}, first that of bet {transfers[0].bet}"
                at_stake = total((each.currency, each.amount) for each in transfers)
                examiner.leave_unchecked(Gap.TRANSFER_PENDING, message, transfers is in_time, at_stake)
