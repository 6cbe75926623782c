"""Finds what a wallet calls a round: one bet, with its debit and its win or rollback."""

from typing import NamedTuple

from sabot.app.bets.lookup import BetView, views_of
from sabot.app.service import Caller, Service
from sabot.house import wallet as w
from sabot.store.derived.bets import read_bets
from sabot.store.derived.house import read_wallet
from sabot.store.derived.outbox import Outbox
from sabot.table.events import BetSettled


class Transaction(NamedTuple):
    call: w.Call
    amount: int
    at: int
    is_pending: bool


class WalletRound(NamedTuple):
    bet: str
    table_id: str
    round: int
    player_id: str
    currency: str
    transactions: list[Transaction]


def bet_of_round(service: Service, caller: Caller, name: str) -> BetView | None:
    number, _, bet_id = name.partition("-")
    found = views_of(service, caller, read_bets(service.store, caller.operator, [bet_id]))
    return next((each for each in found if str(each.placed.round) == number), None)


def bet_of_transaction(service: Service, caller: Caller, transaction: str) -> BetView | None:
    found = read_bets(service.store, caller.operator, w.bets_behind(transaction))
    return next(iter(views_of(service, caller, found)), None)


def read_wallet_round(service: Service, caller: Caller, name: str) -> WalletRound | None:
    """List a round's transactions, including one that is on its way to the wallet now."""
    store, (number, _, bet_id) = service.store, name.partition("-")
    # Read the outbox first. A debit that leaves it meanwhile is then found as a bet.
    transfer = Outbox(store, caller.operator).read(bet_id)
    if (view := bet_of_round(service, caller, name)) is None:
        if transfer is None or str(transfer.debit.round) != number:
            return None
        # The bet is not placed yet, or never will be. The outbox keeps no times.
        debit, now, is_requested = (
            transfer.debit,
            store.now_ms(caller.operator),
            transfer.state == "requested",
        )
        listed = [Transaction("bet", debit.amount, now, is_requested)]
        if not is_requested:
            listed.append(Transaction("rollback", debit.amount, now, True))
        return WalletRound(bet_id, debit.table, debit.round, debit.player_id, debit.currency, listed)
    bet, is_owed = view.placed, transfer is not None
    listed = [Transaction("bet", bet.stake, view.record.at, False)]
    if view.ended and view.status == "settled" and isinstance(settled := view.ended.event, BetSettled):
        if settled.payout or read_wallet(store, caller.operator).send_losses:
            listed.append(Transaction("win", settled.payout, view.ended.at, is_owed))
    elif view.ended:
        listed.append(Transaction("rollback", bet.stake, view.ended.at, is_owed))
    return WalletRound(bet_id, view.table_id, bet.round, bet.player_id, bet.currency, listed)
