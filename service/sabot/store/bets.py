"""Appends a bet or its cancellation, and finds bets by id or by player."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sabot.errors import Code, Refusal
from sabot.game.payouts import payout_ceiling
from sabot.house.protection import Protection
from sabot.house.retries import Retry
from sabot.house.wallet import DebitReceived, DebitRequested
from sabot.log.lines import Record
from sabot.log.streams import table_stream
from sabot.store.append import Append
from sabot.store.connection import Store
from sabot.store.house import Grant, guard_betting_day, guard_grant, guard_stake
from sabot.store.indexes import count_outcome, count_usage, index_outcome, index_table_event
from sabot.store.keyspace import Keys
from sabot.store.outbox import add_wallet_event, queue_credit
from sabot.store.rounds import event_of
from sabot.store.shelved_bets import find_cursors, find_entries
from sabot.store.streams import read_each
from sabot.store.tables import RETRY_SECONDS, Snapshot
from sabot.table.betting import Tally, accept_bet, betting_closed, cancel_bet
from sabot.table.events import BetPlaced
from sabot.table.seats import not_seated

HISTORY_CURSOR = r"[0-9]{13}-[0-9]{12,16}:[0-9a-f]{32}"


def stamp_of(record: Record) -> str:
    """What a bet's cursor begins with, as append.lua writes it."""
    return f"{record.at:013}-{record.ledger.entry if record.ledger else 0:012}"


class StoredBet(NamedTuple):
    table_id: str
    placed: Record
    # Its settlement or cancellation.
    ended: Record | None


class Intent(NamedTuple):
    """A bet, with all that it was decided on."""

    seen: Snapshot
    bet: BetPlaced
    retry: Retry
    protection: Protection
    # If its caller was let in from memory.
    grant: Grant | None = None


def _guard_round(append: Append, seen: Snapshot) -> None:
    """By the round, not by the table's version, so a crowded table never retries."""
    table, closed = seen.table, betting_closed(seen.table.round.number)
    append.expect_incarnation(seen.shoe_incarnation)
    append.expect(append.keys.table(table.id), "open_round", str(table.round.number), closed)
    if table.round.closes_at:
        append.expect_before(table.round.closes_at, closed)


def _add_tallies(append: Append, table_id: str, tallies: Sequence[Tally]) -> None:
    for tally in tallies:
        append.add(append.keys.tallies(table_id), tally.name, tally.change, tally.most, tally.refusal)


def _guard_bet(append: Append, intent: Intent) -> list[Tally]:
    seen, bet, _, protection, grant = intent
    tallies, table = accept_bet(seen.table, bet), seen.table
    if append.is_new((table.id, seen.version, seen.now)):
        _guard_round(append, seen)
        guard_betting_day(append, seen.now)
        append.expect(append.keys.table(table.id), "opened_line", seen.opened_line.decode())
    if grant and append.is_new(grant):
        guard_grant(append, grant)
    guard_stake(append, bet.player_id, bet.currency, bet.stake, protection, seen.now)
    if table.seating:
        append.expect(append.keys.table(table.id), f"seated:{bet.player_id}", "1", not_seated(bet.player_id))
    return tallies


def debit_append(store: Store, intent: Intent, debit: DebitRequested) -> Append:
    """Has the bet's guards too, so that the wallet is not asked for a bet that could not be placed."""
    _guard_bet(append := Append(store, intent.seen.operator, intent.retry), intent)
    append.expect(append.keys.debit_keys, intent.retry.key_hash, "")
    add_wallet_event(append, debit, "")
    return append


def bet_append(store: Store, intent: Intent) -> Append:
    """Its last line is the bet's."""
    _add_bet(append := Append(store, intent.seen.operator, intent.retry), intent)
    return append


def shared_append(store: Store, intents: Sequence[Intent]) -> Append:
    """All or none, of one operator. A repeat among them is a `Conflict`."""
    append = Append(store, intents[0].seen.operator)
    for intent in intents:
        append.expect_unused(intent.retry)
        _add_bet(append, intent)
    return append


def _add_bet(append: Append, intent: Intent) -> None:
    bet, table = intent.bet, intent.seen.table
    _add_tallies(append, table.id, _guard_bet(append, intent))
    if bet.transaction:
        too_late = Refusal(Code.WALLET_UNAVAILABLE, "the debit took too long, and is being rolled back")
        append.expect(append.keys.debit_states, bet.bet, "requested", too_late)
        received = DebitReceived(
            bet.bet, bet.transaction, bet.player_id, bet.currency, bet.stake, bet.request
        )
        add_wallet_event(append, received, "requested")
    append.event(table_stream(table.id), bet, pending_change=payout_ceiling(table.live.rules, bet.wagers))
    # No expiry yet: settlement sets it, so that the key outlasts its round.
    append.remember()
    index_table_event(append, bet, table)
    count_usage(append, bet, intent.seen.now, staked=bet.stake)


def append_cancellation(store: Store, seen: Snapshot, placed: Record, retry: Retry | None) -> None:
    """Raises `Conflict` if the bet has been cancelled meanwhile."""
    table, bet = seen.table, event_of(placed, BetPlaced)
    cancelled, tallies = cancel_bet(table, bet)
    _guard_round(append := Append(store, seen.operator, retry), seen)
    append.expect(append.keys.bets, bet.bet, f"{table.id} {placed.seq}")
    _add_tallies(append, table.id, tallies)
    append.event(
        table_stream(table.id), cancelled, pending_change=-payout_ceiling(table.live.rules, bet.wagers)
    )
    index_outcome(append, table.id, bet.bet, placed.seq)
    append.remember(RETRY_SECONDS)
    count_outcome(append, bet, placed.at, bet.stake, is_refund=True)
    queue_credit(append, bet, bet.stake, is_refund=True)
    append.commit()


def ended_among(store: Store, operator: str, bet_ids: Sequence[str]) -> set[str]:
    """Of bets that exist. One that Redis no longer has is archived."""
    stored = store.of(operator).hmget(Keys(operator).bets, bet_ids) if bet_ids else []
    return {
        bet_id for bet_id, entry in zip(bet_ids, stored, strict=True) if not entry or len(entry.split()) > 2
    }


def read_bets(store: Store, operator: str, bet_ids: Sequence[str]) -> list[StoredBet]:
    """Those of the bets that exist, in the order asked."""
    stored = store.of(operator).hmget(Keys(operator).bets, bet_ids) if bet_ids else []
    entries = dict(zip(bet_ids, stored, strict=True))
    entries |= find_entries(
        store,
        operator,
        [each for each in bet_ids if not entries[each] and re.fullmatch("[0-9a-f]{32}", each)],
    )
    found = [entries[bet_id].decode().split() for bet_id in bet_ids if entries[bet_id]]
    places = [(table_stream(table_id), int(seq)) for table_id, *seqs in found for seq in seqs]
    records = iter(read_each(store, operator, places))
    return [StoredBet(entry[0], next(records), next(records) if len(entry) > 2 else None) for entry in found]


def read_history(
    store: Store, operator: str, player_id: str, period_ms: tuple[int, int], after: str | None, limit: int
) -> list[tuple[str, str]]:
    """The cursor and id of a player's bets in a half-open period, oldest first."""
    start, end = (f"{min(max(moment, 0), 10**13 - 1):013}" for moment in period_ms)
    start = max(start, after or "")
    found = store.of(operator).zrangebylex(
        Keys(operator).history(player_id), f"({start}", f"({end}", 0, limit
    )
    cursors = {*map(bytes.decode, found), *find_cursors(store, operator, player_id, start, end, limit)}
    return [(cursor, cursor.rpartition(":")[2]) for cursor in sorted(cursors)[:limit]]
