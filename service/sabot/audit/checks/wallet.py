"""Checks that every debit from a remote wallet ends in exactly one credit or one rollback."""

from sabot.audit.report import Examiner, Fault, Gap
from sabot.house import wallet as w
from sabot.log.lines import Record


class WalletAudit:
    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        # By bet: its debit, and what must come next.
        self._open: dict[str, tuple[w.DebitRequested, tuple[type[w.WalletEvent], ...]]] = {}

    def check(self, record: Record, event: w.WalletEvent) -> None:
        examiner = self._examiner
        if isinstance(event, w.DebitRequested) and not examiner.used_elsewhere(f"debit {event.bet}"):
            self._open[event.bet] = (event, (w.DebitReceived, w.DebitAborted))
            return
        debit, awaited = self._open.get(event.bet, (None, ()))
        if debit is None or not isinstance(event, awaited):
            examiner.find(
                Fault.WRONG_TRANSFER, f"{event.type} for bet {event.bet} is repeated or out of turn"
            )
            return
        if isinstance(event, w.WalletMovement):
            self._check_movement(record, event, debit)
        if isinstance(event, w.TransferClosed) or (isinstance(event, w.DebitAborted) and not event.rollback):
            del self._open[event.bet]
        else:
            comes_next = w.CreditQueued if isinstance(event, w.DebitReceived) else w.TransferClosed
            self._open[event.bet] = (debit, (comes_next,))

    def _check_movement(self, record: Record, event: w.WalletMovement, debit: w.DebitRequested) -> None:
        examiner, is_win = self._examiner, isinstance(event, w.CreditQueued) and event.call == "win"
        expected = (debit.player_id, debit.currency, event.amount if is_win else debit.amount)
        recorded = (event.player_id, event.currency, event.amount)
        examiner.agrees(Fault.WRONG_TRANSFER, f"the transfer for bet {event.bet}", expected, recorded)
        # With a remote wallet, the account must return to 0. Any money left in it was not sent to the wallet.
        passing = event.amount if isinstance(event, w.DebitReceived) else 0
        kept = (record.ledger.balance if record.ledger else 0) - passing
        what = f"what is left in the account of {event.player_id}"
        examiner.agrees(Fault.WRONG_TRANSFER, what, 0, kept, {event.currency: abs(kept)})

    def finish(self) -> None:
        if self._open:
            message = f"{len(self._open)} wallet debit(s) have not ended, first that of bet {next(iter(self._open))}"
            self._examiner.leave_unchecked(Gap.TRANSFER_PENDING, message)
