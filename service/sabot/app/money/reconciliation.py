"""Reconciles with a remote wallet: lists, retries and closes owed transfers, and lists a period's transactions."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house import wallet as w
from sabot.log.lines import Record, event_of
from sabot.log.streams import CASHIER
from sabot.store.derived.house import read_wallet
from sabot.store.derived.outbox import Outbox, WalletTransfer
from sabot.store.log.append import Conflict
from sabot.store.log.streams import Stream


class Reconciled(NamedTuple):
    seq: int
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
) -> tuple[list[WalletTransfer], str | None]:
    owed = Outbox(service.store, caller.operator).owed(after)
    found = list(islice((each for each in owed if each.attempts.stuck or not only_stuck), limit + 1))
    return found[:limit], found[limit - 1].debit.bet if len(found) > limit else None


def retry_transfer(service: Service, caller: Caller, bet: str) -> WalletTransfer:
    outbox = Outbox(service.store, caller.operator)
    transfer = outbox.read(bet)
    if transfer is None or transfer.owed is None:
        raise Refusal(Code.BET_NOT_FOUND, f"nothing is owed to the wallet for bet {bet}", "bet")
    transfer.attempts = replace(transfer.attempts, count=0, stuck=False)
    with suppress(Conflict):
        outbox.reschedule(transfer, transfer.attempts, 0)
    return transfer


def close_by_hand(service: Service, caller: Caller, bet: str, reason: str) -> None:
    """Close a stuck transfer that a person has corrected at the wallet. The transfer is never sent again."""
    outbox = Outbox(service.store, caller.operator)
    if outbox.was_closed_by_hand(bet):
        return
    transfer = outbox.read(bet)
    if transfer is None or transfer.owed is None or not transfer.attempts.stuck:
        raise Refusal(Code.BET_NOT_FOUND, f"bet {bet} has no stuck transfer", "bet")
    closed = w.TransferClosed(bet, w.transaction_id(bet, transfer.owed[0]), False, caller.key_id, reason)
    with suppress(Conflict):
        outbox.record(closed, transfer.state, transfer.generation)


def reconcile(
    service: Service, caller: Caller, period: tuple[int, int], after: int, limit: int
) -> tuple[list[Reconciled], int | None]:
    """List the transactions that began in the period, each with its current status.

    A transaction counts as ended only if the log says so. Its absence from the outbox is not enough.
    """
    store, cashier = service.store, Stream(service.store, caller.operator, CASHIER)
    outbox, sends_losses = Outbox(store, caller.operator), read_wallet(store, caller.operator).send_losses
    records = cashier.records(max(after, cashier.size_before(period[0])), cashier.size_before(period[1]))
    rows = list(islice(filter(None, map(_begun, records)), limit + 1))
    waiting = {each.bet: transfer for each in rows if (transfer := outbox.read(each.bet))}
    # A transfer that is still in the outbox has not ended, so do not search the log for its end.
    unknown = {
        (each.bet, each.call == "bet")
        for each in rows[:limit]
        if each.call == "bet" or each.bet not in waiting
    }
    ends = _ends_in_log(cashier, rows[0].seq, unknown) if unknown else {}

    def status(row: Reconciled) -> str:
        if end := ends.get((row.bet, row.call == "bet")):
            return end
        if row.call == "win" and not (row.amount or sends_losses):
            return "not_sent"
        is_stuck = row.call != "bet" and row.bet in waiting and waiting[row.bet].attempts.stuck
        return "stuck" if is_stuck else "pending"

    following = rows[limit].seq - 1 if len(rows) > limit else None
    return [row._replace(status=status(row)) for row in rows[:limit]], following


def _begun(record: Record) -> Reconciled | None:
    call: w.Call
    match event := record.event:
        case w.DebitRequested():
            call = "bet"
        case w.CreditQueued():
            call = event.call
        case w.DebitAborted(rollback=str()):
            call = "rollback"
        case _:
            return None
    money = (event.player_id, event.currency, event.amount)
    return Reconciled(
        record.seq, record.at, call, w.transaction_id(event.bet, call), event.bet, *money, "pending"
    )


def _ends_in_log(cashier: Stream, after: int, wanted: set[tuple[str, bool]]) -> dict[tuple[str, bool], str]:
    """Find the final status of each wanted transaction. The key is (bet id, whether it is the debit)."""
    ends = {}
    for record in cashier.search([w.DebitReceived, w.DebitAborted, w.TransferClosed], after, cashier.size()):
        event = event_of(record, w.WalletEvent)
        if isinstance(event, w.TransferClosed):
            end = "closed_by_hand" if event.by else "done" if event.sent else "not_sent"
        else:
            end = "done" if isinstance(event, w.DebitReceived) else "aborted"
        if (name := (event.bet, not isinstance(event, w.TransferClosed))) in wanted:
            ends[name] = end
        if len(ends) == len(wanted):
            break
    return ends
