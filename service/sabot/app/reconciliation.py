"""What is owed to a remote wallet, what a person can do about it, and every transaction of a period."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house import wallet as w
from sabot.log.streams import CASHIER
from sabot.store.append import Conflict
from sabot.store.bets import read_bets
from sabot.store.house import read_wallet
from sabot.store.outbox import Attempts, Outbox, Transfer
from sabot.store.streams import Stream


class Reconciled(NamedTuple):
    at: int
    call: w.Call
    transaction: str
    bet: str
    player_id: str
    currency: str
    amount: int
    status: str


def list_transfers(
    service: Service, caller: Caller, only_stuck: bool, after: str | None, limit: int
) -> tuple[list[Transfer], str | None]:
    owed = (
        each
        for each in Outbox(service.store, caller.operator).owed(after)
        if each.attempts.stuck or not only_stuck
    )
    found = list(islice(owed, limit + 1))
    return found[:limit], found[limit - 1].debit.bet if len(found) > limit else None


def retry_transfer(service: Service, caller: Caller, bet: str) -> Transfer:
    outbox = Outbox(service.store, caller.operator)
    transfer = outbox.read(bet)
    if transfer is None or transfer.owed is None:
        raise Refusal(Code.BET_NOT_FOUND, f"nothing is owed to the wallet for bet {bet}", "bet")
    transfer.attempts = Attempts(last_error=transfer.attempts.last_error)
    with suppress(Conflict):
        outbox.reschedule(transfer, transfer.attempts, 0)
    return transfer


def close_by_hand(service: Service, caller: Caller, bet: str, reason: str) -> None:
    """For a stuck transfer that a person has put right at the wallet. It is never sent again."""
    outbox = Outbox(service.store, caller.operator)
    if outbox.was_closed_by_hand(bet):
        return
    transfer = outbox.read(bet)
    if transfer is None or transfer.owed is None or not transfer.attempts.stuck:
        raise Refusal(Code.BET_NOT_FOUND, f"bet {bet} has no stuck transfer", "bet")
    with suppress(Conflict):
        outbox.record(
            w.TransferClosed(bet, w.transaction_id(bet, transfer.owed[0]), False, caller.key_id, reason),
            transfer.state,
        )


def reconcile(
    service: Service, caller: Caller, period: tuple[int, int], after: int, limit: int
) -> tuple[list[Reconciled], int | None]:
    """Every transaction that was begun in the period, with how it stands now."""
    store, cashier = service.store, Stream(service.store, caller.operator, CASHIER)
    outbox, rows = Outbox(store, caller.operator), list[Reconciled]()
    wallet = read_wallet(store, caller.operator)
    for record in cashier.records(max(after, cashier.size_before(period[0])), cashier.size_before(period[1])):
        if len(rows) == limit:
            return rows, record.seq - 1
        event = record.event
        call: w.Call
        if isinstance(event, w.DebitRequested):
            waiting = (transfer := outbox.read(event.bet)) and transfer.state == "requested"
            call, status = (
                "bet",
                "pending"
                if waiting
                else "done"
                if read_bets(store, caller.operator, [event.bet])
                else "aborted",
            )
        elif isinstance(event, w.CreditQueued):
            call, status = (
                event.call,
                _status(outbox, event.bet) if event.amount or wallet.send_losses else "not_sent",
            )
        elif isinstance(event, w.DebitAborted) and event.rollback:
            call, status = "rollback", _status(outbox, event.bet)
        else:
            continue
        money = (event.player_id, event.currency, event.amount)
        rows.append(Reconciled(record.at, call, w.transaction_id(event.bet, call), event.bet, *money, status))
    return rows, None


def _status(outbox: Outbox, bet: str) -> str:
    if transfer := outbox.read(bet):
        return "stuck" if transfer.attempts.stuck else "pending"
    return "closed_by_hand" if outbox.was_closed_by_hand(bet) else "done"
