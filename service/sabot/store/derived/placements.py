"""Writes bets and cancellations that have been decided, with guards on all that the decision read."""

from collections.abc import Sequence
from typing import NamedTuple

from sabot.errors import Code, Refusal
from sabot.game.payouts import payout_ceiling
from sabot.house.idempotency import Idempotency
from sabot.house.wallet import DebitReceived, DebitRequested
from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record, decode_line, event_of
from sabot.log.streams import table_stream
from sabot.store.connection import Store
from sabot.store.derived.house import Grant, guard_grant, guard_protection
from sabot.store.derived.indexes import index_bet, index_outcome
from sabot.store.derived.outbox import add_wallet_event, queue_credit
from sabot.store.derived.tables import IDEMPOTENCY_SECONDS, Snapshot
from sabot.store.derived.usage import guard_allowances, guard_days
from sabot.store.log.append import BETS_PER_APPEND, Append
from sabot.table.betting import Acceptance, Tally, cancel_bet, decisions_end_at
from sabot.table.events import BetPlaced
from sabot.table.protection import Protection


class AtTheWallet(Exception):
    """A request with the same idempotency key is waiting for the wallet. Wait for its result."""


class Placement(NamedTuple):
    """A bet, the decision on it, and the inputs of that decision."""

    bet: BetPlaced
    idempotency: Idempotency
    decision: Acceptance | Refusal
    seen: Snapshot
    protection: Protection
    # Set if the caller was authenticated from this process's cache.
    grant: Grant | None = None
    # Set before the remote wallet is called. The bet's limits are checked, but only this event is logged.
    debit: DebitRequested | None = None


def append_placements(store: Store, placements: Sequence[Placement]) -> list[Record | Exception]:
    """Write the bets, and return for each bet its event or an exception.

    The exception is `Repeat`, a `Refusal`, `AtTheWallet`, or `Conflict` if the bet must be decided again. All
    placements must belong to one operator, and either all have a `debit` or none has.
    """
    outcomes: list[Record | Exception] = []
    for first in range(0, len(placements), BETS_PER_APPEND):
        # `_guard_table` checks the generation, so a bet that was decided before a rebuild is decided again.
        append = Append(store, placements[0].seen.operator, None, mode="trial" if placements[0].debit else "")
        seen, grant, parts = None, None, []
        for each in placements[first : first + BETS_PER_APPEND]:
            if each.seen is not seen or each.grant is not grant:
                seen, grant = each.seen, each.grant
                append.begin_part(is_shared=True)
                _guard_table(append, seen)
                if grant:
                    guard_grant(append, grant)
            parts.append(append.begin_part(each.idempotency))
            _add_bet(append, each)
        written = append.commit_parts()
        outcomes += (
            it if isinstance(it := written[part], Exception) else decode_line(it[-1]) for part in parts
        )
    return outcomes


def _guard_table(append: Append, seen: Snapshot) -> None:
    """Guard the table state that a bet was decided on.

    This checks the open round and not the table's version, so a new client seed does not make bets conflict.
    """
    table, house = seen.table, append.keys.house
    append.expect_incarnation(seen.shoe_incarnation if table.open_round else seen.incarnation)
    append.expect(house, "generation", seen.generation)
    append.expect(house, "suspended", "1" * seen.is_suspended)
    append.expect(append.keys.table(table.id), "open_round", str(table.open_round or ""))
    guard_days(append, seen.days)
    append.expect_before(decisions_end_at(table, seen.days, seen.now))


def _add_bet(append: Append, placement: Placement) -> None:
    bet, idempotency, decision, seen, protection, _, debit = placement
    keys, table = append.keys, seen.table
    if debit:
        append.expect(keys.debit_keys, idempotency.key_hash, "", AtTheWallet())
    guard_protection(append, bet.player_id, protection, seen.now)
    # Seats, and the reasons for a refusal, can change while the open round stays the same.
    if table.seating or isinstance(decision, Refusal):
        append.expect(keys.table(table.id), "version", str(seen.version))
    if isinstance(decision, Refusal):
        append.refuse(decision)
        return
    guard_allowances(append, bet.player_id, decision.allowances, bet.stake, seen.days, seen.now)
    _add_tallies(append, table.id, decision.tallies)
    if debit:
        # Count the stake now, so that the player's next bet in this append sees it.
        staked = f"{bet.player_id} {bet.currency} staked"
        append.add(keys.usage(seen.days.of(seen.now)), staked, bet.stake, MAX_INTEGER, None)
        add_wallet_event(append, debit, "")
        return
    if bet.transaction:
        too_late = Refusal(Code.WALLET_UNAVAILABLE, "the debit took too long, and is being rolled back")
        money = (bet.transaction, bet.player_id, bet.currency, bet.stake)
        add_wallet_event(append, DebitReceived(bet.bet, *money, bet.request), "requested", too_late)
    append.event(table_stream(table.id), bet, reserved=decision.most_payable)
    # No expiry yet: settlement sets it, so that the key outlasts its round.
    append.remember()
    index_bet(append, table.id, bet, seen.days.of(seen.now))


def _add_tallies(append: Append, table_id: str, tallies: Sequence[Tally]) -> None:
    for tally in tallies:
        append.add(append.keys.tallies(table_id), tally.name, tally.change, tally.most, tally.refusal)


def append_cancellation(
    store: Store, seen: Snapshot, placed: Record, idempotency: Idempotency | None
) -> None:
    """Raises `Conflict` if the bet has been cancelled meanwhile, or betting has closed."""
    table, bet = seen.table, event_of(placed, BetPlaced)
    cancelled, tallies = cancel_bet(table, bet, seen.now)
    _guard_table(append := Append(store, seen.operator, seen.generation, idempotency), seen)
    append.expect(append.keys.bets, bet.bet, f"{table.id} {placed.seq}")
    _add_tallies(append, table.id, tallies)
    append.event(table_stream(table.id), cancelled, reserved=-payout_ceiling(table.live.rules, bet.wagers))
    index_outcome(append, table.id, placed, seen.days, bet.stake, is_refund=True)
    append.remember(IDEMPOTENCY_SECONDS)
    queue_credit(append, bet, bet.stake, is_refund=True)
    append.commit()
