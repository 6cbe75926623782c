"""Handles complaints: lists refused bets, compensates a player, and takes a compensation back."""

from collections.abc import Callable

from msgspec.structs import replace

from sabot.app.bets.lookup import read_bet
from sabot.app.money.cashier import list_transactions
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house import events as h
from sabot.house.adjustments import request_of
from sabot.house.approvals import exceeds
from sabot.house.idempotency import Idempotency
from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record, event_of
from sabot.log.streams import CASHIER
from sabot.store.derived.accounts import append_transfer
from sabot.store.derived.adjustments import guard_adjustments
from sabot.store.derived.house import guard_thresholds
from sabot.store.log.append import Append
from sabot.store.log.streams import Stream
from sabot.store.unlogged.refusals import read_refusals
from sabot.table.betting import RefusedBet
from sabot.table.events import BetPlaced

# A bet with this many adjustments and reversals takes no further adjustment.
MAX_STEPS = 1000


def list_refusals(
    service: Service,
    caller: Caller,
    player_id: str | None,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
) -> tuple[list[RefusedBet], str | None]:
    return read_refusals(service.store, caller.operator, player_id, period_ms, after, limit)


def adjust(
    service: Service,
    caller: Caller,
    bet_id: str,
    amount: int,
    reason: str,
    key: str,
    grant: Callable[[Append], str] | None = None,
) -> Record:
    """Compensate the player of a bet. The bet and its payout do not change.

    `grant` adds a second admin's approval to the append, and returns its id.
    """
    store, bet = service.store, read_bet(service, caller, bet_id).placed
    kind = h.AdjustmentOwed if caller.standing.has_wallet else h.BalanceAdjusted
    idempotency = Idempotency.of(key, request_of(kind, bet.bet, amount, reason), bet.player_id)

    def decide(append: Append) -> h.Adjustment:
        earlier = [event_of(each, h.Adjustment) for each in guard_adjustments(store, append, bet.bet)]
        if len(earlier) >= MAX_STEPS:
            raise Refusal(Code.TOO_MANY, f"bet {bet.bet} has {MAX_STEPS} adjustments and reversals", "bet")
        cap = guard_thresholds(store, append, bet.currency).adjustment_cap
        if not grant and exceeds(amount + sum(each.sign * each.amount for each in earlier), cap):
            detail = (
                f"this takes the bet's adjustments past the cap of {cap}, so a second admin must approve it"
            )
            raise Refusal(Code.APPROVAL_NEEDED, detail, "amount", amount=cap or 0, currency=bet.currency)
        money = (bet.player_id, bet.currency, amount, idempotency.logged, caller.key_id)
        return kind(*money, bet.bet, reason, grant(append) if grant else None)

    return append_transfer(store, caller.operator, caller.standing.generation, idempotency, decide)


def reverse(service: Service, caller: Caller, bet_id: str, seq: int, reason: str) -> Record:
    """Take a whole adjustment back. The player must still have the money."""
    kind = h.ReversalOwed if caller.standing.has_wallet else h.AdjustmentReversed
    return _follow_up(service, caller, bet_id, seq, reason, kind, (h.BalanceAdjusted,))


def mark_carried_out(service: Service, caller: Caller, bet_id: str, seq: int, reason: str) -> Record:
    """Log that staff have made an adjustment or a reversal at the remote wallet."""
    return _follow_up(
        service, caller, bet_id, seq, reason, h.AdjustmentCarriedOut, (h.AdjustmentOwed, h.ReversalOwed)
    )


def _follow_up(
    service: Service,
    caller: Caller,
    bet_id: str,
    seq: int,
    reason: str,
    kind: type[h.AdjustmentReversed | h.AdjustmentCarriedOut],
    follows: tuple[type[h.Adjustment], ...],
) -> Record:
    """Append the step that can follow the event at `seq` only once. The same request again gets the same answer."""
    store, operator, cashier = service.store, caller.operator, Stream(service.store, caller.operator, CASHIER)
    first = cashier.record(seq).event if seq <= cashier.size() else None
    if not (isinstance(first, follows) and first.bet == bet_id):
        raise Refusal(Code.ADJUSTMENT_NOT_FOUND, f"event {seq} is no such adjustment of bet {bet_id}", "seq")
    # No caller's key can have a line break.
    idempotency = Idempotency.of(
        f"\n{kind.type} {seq}", request_of(kind, bet_id, first.amount, reason), first.player_id
    )
    step = kind(
        first.player_id, first.currency, first.amount, idempotency.logged, caller.key_id, bet_id, reason, seq
    )
    closed = Refusal(Code.ADJUSTMENT_CLOSED, f"event {seq} has been reversed or carried out already", "seq")

    def decide(append: Append) -> h.Adjustment:
        later = [each.event for each in guard_adjustments(store, append, bet_id)]
        taken = {type(each) for each in later if getattr(each, "adjustment", None) == seq}
        is_owed = not (taken or getattr(first, "cancels", False))
        if kind in taken or (kind is h.AdjustmentCarriedOut and not is_owed):
            raise closed
        return replace(step, cancels=is_owed) if kind is h.ReversalOwed else step

    try:
        return append_transfer(store, operator, caller.standing.generation, idempotency, decide)
    except Refusal as refusal:
        raise closed if refusal.code == Code.IDEMPOTENCY_KEY_REUSED else refusal from None


def list_adjustments(
    service: Service,
    caller: Caller,
    bet_id: str,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
    newest_first: bool,
) -> tuple[list[Record], str | None]:
    bet = read_bet(service, caller, bet_id).placed.bet
    return list_transactions(service, caller, f"bet {bet}", period_ms, after, limit, newest_first)


def first_adjustments(service: Service, caller: Caller, bet: BetPlaced, limit: int) -> list[Record]:
    """The adjustments of a bet that the caller has already read, and their later steps."""
    return list_transactions(service, caller, f"bet {bet.bet}", (0, MAX_INTEGER), None, limit, False)[0]
