"""Finishes wallet transactions: sends wins and rollbacks, and aborts a debit whose process has died."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from sabot.app.money.wallets import balance_in, call_about
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.house import wallet as w
from sabot.house.events import WalletConfigured
from sabot.remote.dialects import BLEND, errors
from sabot.remote.wallet import OK, UNKNOWN, Answer
from sabot.store.derived.house import read_wallet
from sabot.store.derived.outbox import Attempts, Closed, Outbox, Postponed, Result, WalletTransfer
from sabot.store.log.append import Conflict
from sabot.store.log.freeze import admit

FIRST_DELAY_MS = 500
MAX_DELAY_MS = 60_000
# A debit of unknown outcome can land after its rollback, at a wallet that has not remembered the rollback. So the
# rollback is sent again at these times after its first acknowledgement.
REPEATS_MS = (5_000, 30_000, 120_000, 300_000)

# A retry cannot fix these errors. An expired token is not listed, because the wallet must still accept a win.
_FOR_GOOD = errors(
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
_NO_REFUND, _REFUND_TRIES = "no refund", 7
_NO_SUCH_DEBIT = "RS_ERROR_TRANSACTION_DOES_NOT_EXIST"
_DONE_BEFORE = errors("DUPLICATE_TRANSACTION", "TRANSACTION_ROLLED_BACK")


class Sending(NamedTuple):
    """A win or rollback that is ready to be sent."""

    transfer: WalletTransfer
    wallet: WalletConfigured
    call: w.Call
    amount: int


def abort(
    outbox: Outbox,
    generation: str,
    debit: w.DebitRequested,
    cause: str,
    may_be_taken: bool,
    debit_status: str | None = None,
) -> None:
    """Log that a debit is aborted. Does nothing if its bet was placed, or it was aborted, in the meantime."""
    rollback = w.transaction_id(debit.bet, "rollback") if may_be_taken else None
    money = (debit.transaction, debit.player_id, debit.currency, debit.amount)
    attempts = Attempts(debit_status=debit_status) if rollback and debit_status else None
    with suppress(Conflict):
        outbox.record(
            w.DebitAborted(debit.bet, *money, debit.request, cause, rollback),
            "requested",
            generation,
            attempts,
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
            outbox.record_results([Postponed(transfer, transfer.attempts, 0)])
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
    attempts = transfer.attempts
    sent_at = service.store.now_ms(operator) if transfer.may_land_late else None
    try:
        answer = call_about(service, operator, wallet, debit, call, amount) if is_wanted else Answer(OK, OK)
    except Refusal as refusal:
        is_lost = service.has_lost(debit.sealed_token.partition(".")[0])
        answer = Answer("RS_ERROR_INVALID_TOKEN" if is_lost else UNKNOWN, str(refusal))
    # Valkyrie answers a rollback that failed with `RS_OK` and a balance of 0, which no refund leaves.
    is_taken = not transfer.may_land_late and attempts.debit_status in (None, OK)
    if (wallet.protocol, call, answer.status, answer.balance) == ("caleta", "rollback", OK, 0) and is_taken:
        answer = Answer(_NO_REFUND, "RS_OK with a balance of 0, so nothing may have been refunded")
    if not _is_acknowledged(transfer, answer.status):
        delay_ms = min(FIRST_DELAY_MS << min(attempts.count, 20), MAX_DELAY_MS)
        is_stuck = answer.status in _FOR_GOOD or (
            answer.status == _NO_REFUND and attempts.count >= _REFUND_TRIES
        )
        failed = replace(attempts, count=attempts.count + 1, last_error=answer.detail, stuck=is_stuck)
        return Postponed(transfer, failed, delay_ms)
    if sent_at is not None:
        first = attempts.acknowledged_at or sent_at
        if delays_ms := [first + each - sent_at for each in REPEATS_MS if first + each > sent_at]:
            return Postponed(transfer, Attempts(acknowledged_at=first), delays_ms[0])
    balance = balance_in(answer, service, operator, debit.currency)
    # A rollback that did nothing may get a balance of 0, and a repeat may get a stored, old reply.
    is_true = answer.status == OK and sent_at is None and (call == "win" or answer.balance)
    closed = w.TransferClosed(debit.bet, w.transaction_id(debit.bet, call), is_wanted)
    return Closed(transfer, closed, balance if is_true else None)


def _is_acknowledged(transfer: WalletTransfer, status: str) -> bool:
    """Whether the answer leaves nothing owed for now. Some errors do, if the debit is not known to be taken."""
    attempts = transfer.attempts
    if transfer.may_land_late:
        return status in (OK, _NO_SUCH_DEBIT) or (
            attempts.acknowledged_at is not None and status in _DONE_BEFORE
        )
    if attempts.debit_status in BLEND.not_taken | errors("TOKEN_EXPIRED"):
        return status in (OK, _NO_SUCH_DEBIT, attempts.debit_status)
    return status == OK
