"""Handles complaints: lists refused bets, and credits a player whose complaint is upheld."""

from sabot.app.bets.lookup import read_bet
from sabot.app.money.cashier import list_transactions
from sabot.app.service import Caller, Service
from sabot.house.events import BalanceAdjusted
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record
from sabot.store.derived.accounts import move_money
from sabot.store.unlogged.refusals import read_refusals
from sabot.table.betting import RefusedBet


def list_refusals(
    service: Service,
    caller: Caller,
    player_id: str | None,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
) -> tuple[list[RefusedBet], str | None]:
    return read_refusals(service.store, caller.operator, player_id, period_ms, after, limit)


def adjust(service: Service, caller: Caller, bet_id: str, amount: int, reason: str, key: str) -> int:
    """Credit the player of a bet, and return the new balance. The bet and its payout do not change."""
    bet = read_bet(service, caller, bet_id).placed
    idempotency = Idempotency.of(key, [BalanceAdjusted.type, bet.bet, amount, reason], bet.player_id)
    adjusted = BalanceAdjusted(
        bet.player_id, bet.currency, amount, idempotency.logged, caller.key_id, bet.bet, reason
    )
    return move_money(service.store, caller.operator, caller.standing.generation, adjusted)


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
