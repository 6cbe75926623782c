"""Finishes wallet transactions: sends wins and rollbacks, and aborts a debit whose process has died."""

from contextlib import suppress

from sabot.app.money.wallets import call_about
from sabot.app.service import Service
from sabot.errors import Refusal
from sabot.house import wallet as w
from sabot.remote.wallet import OK, UNKNOWN, Answer
from sabot.store.derived.house import read_wallet
from sabot.store.derived.outbox import Attempts, Outbox, WalletTransfer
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


def abort(outbox: Outbox, generation: str, debit: w.DebitRequested, cause: str, may_be_taken: bool) -> None:
    """Log that a debit is aborted. Does nothing if its bet was placed, or it was aborted, in the meantime."""
    rollback = w.transaction_id(debit.bet, "rollback") if may_be_taken else None
    money = (debit.transaction, debit.player_id, debit.currency, debit.amount)
    with suppress(Conflict):
        outbox.record(
            w.DebitAborted(debit.bet, *money, debit.request, cause, rollback), "requested", generation
        )


def advance_transfer(service: Service, operator: str, bet: str) -> None:
    admit(service.store, operator)
    outbox = Outbox(service.store, operator)
    transfer = outbox.read(bet)
    if transfer is None or transfer.state == "placed":
        outbox.unschedule(bet, transfer.state if transfer else "")
    elif transfer.owed is None:
        abort(outbox, transfer.generation, transfer.debit, "interrupted", may_be_taken=True)
    else:
        with suppress(Conflict):
            if transfer.attempts.stuck:
                outbox.reschedule(transfer, transfer.attempts, 0)
            else:
                _send(service, operator, outbox, transfer, *transfer.owed)


def _send(
    service: Service, operator: str, outbox: Outbox, transfer: WalletTransfer, call: w.Call, amount: int
) -> None:
    debit, wallet = transfer.debit, read_wallet(service.store, operator)
    is_wanted = amount > 0 or wallet.send_losses
    try:
        answer = call_about(service, operator, wallet, debit, call, amount) if is_wanted else Answer(OK, OK)
    except Refusal as refusal:
        is_lost = service.has_lost(debit.sealed_token.partition(".")[0])
        answer = Answer("RS_ERROR_INVALID_TOKEN" if is_lost else UNKNOWN, str(refusal))
    if answer.status == OK:
        closed = w.TransferClosed(debit.bet, w.transaction_id(debit.bet, call), is_wanted)
        outbox.record(closed, transfer.state, transfer.generation)
        return
    count = transfer.attempts.count
    delay_ms = min(FIRST_DELAY_MS << min(count, 20), MAX_DELAY_MS)
    outbox.reschedule(transfer, Attempts(count + 1, answer.detail, answer.status in _FOR_GOOD), delay_ms)
