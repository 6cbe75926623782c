"""Finishes wallet transactions: sends wins and rollbacks, and aborts a debit whose process has died."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sabot.app.money.wallets import call_about
from sabot.app.operators.house import exponent_of
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.house import wallet as w
from sabot.house.events import WalletConfigured
from sabot.ids import MAX_INTEGER
from sabot.remote.wallet import OK, UNKNOWN, Answer
from sabot.store.derived.house import read_wallet
from sabot.store.derived.outbox import Attempts, Closed, Failed, Outbox, Result, WalletTransfer
from sabot.store.log.append import Conflict
from sabot.store.log.freeze import admit

FIRST_DELAY_MS = 500
MAX_DELAY_MS = 60_000

# A retry cannot fix these errors. An expired token is not listed, because the wallet must still accept a win.
_FOR_GOOD = {
    f"RS_ERROR_{name}"
    for name in (
        "INVALID_TOKEN",
        "INVALID_GAME",
        "INVALID_PARTNER",
        "WRONG_CURRENCY",
        "WRONG_SYNTAX",
        "WRONG_TYPES",
        "USER_DISABLED",
        "DUPLICATE_TRANSACTION",
        "TRANSACTION_DOES_NOT_EXIST",
        "TRANSACTION_ROLLED_BACK",
    )
}


class Sending(NamedTuple):
    """A win or rollback that is ready to be sent."""

    transfer: WalletTransfer
    wallet: WalletConfigured
    call: w.Call
    amount: int


def abort(outbox: Outbox, generation: str, debit: w.DebitRequested, cause: str, may_be_taken: bool) -> None:
    """Log that a debit is aborted. Does nothing if its bet was placed, or it was aborted, in the meantime."""
    rollback = w.transaction_id(debit.bet, "rollback") if may_be_taken else None
    money = (debit.transaction, debit.player_id, debit.currency, debit.amount)
    with suppress(Conflict):
        outbox.record(
            w.DebitAborted(debit.bet, *money, debit.request, cause, rollback), "requested", generation
        )


def advance_transfer(service: Service, operator: str, bet: str) -> None:
    """Prepare, send and record one transfer on this thread."""
    for sending in prepare_transfers(service, operator, [bet]):
        if isinstance(sending, Exception):
            raise sending
        Outbox(service.store, operator).record_results([send_transfer(service, operator, sending)])


def prepare_transfers(service: Service, operator: str, bets: Sequence[str]) -> list[Sending | Exception]:
    """Return the calls to make for these bets, and the error of each damaged transfer. Any thread may make the calls.

    Transfers that need no call are dealt with here.
    """
    admit(service.store, operator)
    outbox, wallet, sendings = Outbox(service.store, operator), None, list[Sending | Exception]()
    for bet, transfer in zip(bets, outbox.read_each(bets), strict=True):
        if isinstance(transfer, Exception):
            sendings.append(transfer)
        elif transfer is None or transfer.state == "placed":
            outbox.unschedule(bet, transfer.state if transfer else "")
        elif transfer.owed is None:
            abort(outbox, transfer.generation, transfer.debit, "interrupted", may_be_taken=True)
        elif transfer.attempts.stuck:
            outbox.record_results([Failed(transfer, transfer.attempts, 0)])
        else:
            wallet = wallet or read_wallet(service.store, operator)
            sendings.append(Sending(transfer, wallet, *transfer.owed))
    # Confirm on the thread that has read, because only this thread is pinned to the server that it read from.
    service.store.confirm(operator)
    return sendings


def send_transfer(service: Service, operator: str, sending: Sending) -> Result:
    """Call the wallet. The caller records the result in the outbox."""
    (transfer, wallet, call, amount), debit = sending, sending.transfer.debit
    is_wanted = amount > 0 or wallet.send_losses
    try:
        answer = call_about(service, operator, wallet, debit, call, amount) if is_wanted else Answer(OK, OK)
    except Refusal as refusal:
        is_lost = service.has_lost(debit.sealed_token.partition(".")[0])
        answer = Answer("RS_ERROR_INVALID_TOKEN" if is_lost else UNKNOWN, str(refusal))
    if answer.status == OK:
        closed = w.TransferClosed(debit.bet, w.transaction_id(debit.bet, call), is_wanted)
        return Closed(transfer, closed, _balance_in(answer, service, operator, debit.currency))
    count = transfer.attempts.count
    delay_ms = min(FIRST_DELAY_MS << min(count, 20), MAX_DELAY_MS)
    return Failed(transfer, Attempts(count + 1, answer.detail, answer.status in _FOR_GOOD), delay_ms)


def _balance_in(answer: Answer, service: Service, operator: str, currency: str) -> int | None:
    if answer.balance is None or answer.currency not in (None, currency):
        return None
    balance = w.from_wallet_units(answer.balance, exponent_of(service.store, operator, currency) or 0)
    return balance if balance is not None and 0 <= balance <= MAX_INTEGER else None
