"""An operator's ended bets as whole rows, in the order in which they ended."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

import msgspec

from sabot import ids
from sabot.app.service import Caller, Service
from sabot.game.payouts import commission_on, takes_commission
from sabot.house.wallet import transaction_id
from sabot.log.lines import Record, decode_line, endings_of, event_of
from sabot.store.connection import Store
from sabot.store.derived.bets import read_placements
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.timeline import Position, Timeline, rounds_in_blocks
from sabot.store.log.freeze import require_generation
from sabot.table.events import BetCancelled, BetPlaced, BetSettled
from sabot.table.projection import RoundRecord

CURSOR = rf"[0-9]{{1,16}}:(?:{ids.ID})?:[0-9]{{1,16}}"
# A page ends after this many events, even if few of them ended a bet.
MAX_EVENTS = 50_000
BET_ENDINGS = (BetSettled, BetCancelled)


class EndedBet(msgspec.Struct):
    cursor: str
    bet: str
    table: str
    round: int
    player_id: str
    currency: str
    status: Literal["settled", "voided", "cancelled"]
    winner: str | None
    wagers: dict[str, int]
    stake: int
    payouts: dict[str, int]
    payout: int
    commission: int
    late: bool
    placed_at: int
    settled_at: int
    debit_transaction: str | None
    credit_transaction: str | None


class Page(NamedTuple):
    bets: list[EndedBet]
    next: str | None
    more: bool


def _show(position: Position) -> str:
    return f"{position.at}:{position.table}:{position.seq}"


def _parse(cursor: str) -> Position:
    at, table, seq = cursor.split(":")
    return Position(int(at), table, int(seq))


def list_ended_bets(
    service: Service,
    caller: Caller,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
    newest_first: bool = False,
) -> Page:
    """A page's `next` is the last event that was passed, which need not be a bet's. So no event is read twice."""
    store, operator, generation = service.store, caller.operator, caller.standing.generation
    start, end = map(Position, period_ms)
    if after:
        start, end = (start, min(end, _parse(after))) if newest_first else (max(start, _parse(after)), end)
    events = Timeline(store, operator, generation, start.at).between(start, end, newest_first)
    reached, found, endings = start, list[tuple[str, Record]](), endings_of(*BET_ENDINGS)
    for reached, line in islice(events, MAX_EVENTS):
        if line.endswith(endings):
            found.append((reached.table, decode_line(line)))
            if len(found) == limit:
                break
    more = next(events, None) is not None
    rows = rows_of(store, operator, generation, found)
    return Page(rows, _show(reached) if more or not newest_first else None, more)


def rows_of(
    store: Store, operator: str, generation: str, endings: Sequence[tuple[str, Record]]
) -> list[EndedBet]:
    """Return the row of each settlement or cancellation. Each is given with its table's id."""
    by_round, rows = (
        defaultdict[tuple[str, int], list[tuple[str, Record]]](list),
        dict[tuple[str, int], EndedBet](),
    )
    for table_id, record in endings:
        if isinstance(record.event, BET_ENDINGS):
            by_round[table_id, record.event.round].append((record.event.bet, record))
    for (table_id, number), ended in by_round.items():
        rounds = rounds_in_blocks(store, operator, table_id)
        placed, (round_,) = read_placements(store, rounds, number, dict(ended)), rounds.read([number])
        has_commission = _has_commission(rounds, round_)
        for bet, record in ended:
            rows[table_id, record.seq] = _row(table_id, placed[bet], record, round_, has_commission)
    # What was read during a rebuild may be incomplete.
    require_generation(store, operator, generation)
    return [rows[table_id, record.seq] for table_id, record in endings]


def _has_commission(rounds: Rounds, round_: RoundRecord) -> bool:
    return round_.winner == "banker" and takes_commission(
        rounds.rules(round_.opened.shoe).pays["banker"], round_.coup
    )


def _row(table_id: str, placed: Record, ended: Record, round_: RoundRecord, has_commission: bool) -> EndedBet:
    bet, paid = event_of(placed, BetPlaced), ended.event if isinstance(ended.event, BetSettled) else None
    is_played, payouts = paid is not None and round_.status != "voided", paid.payouts if paid else bet.wagers
    return EndedBet(
        cursor=_show(Position(ended.at, table_id, ended.seq)),
        bet=bet.bet,
        table=table_id,
        round=bet.round,
        player_id=bet.player_id,
        currency=bet.currency,
        status="settled" if is_played else "voided" if paid else "cancelled",
        winner=round_.winner if is_played else None,
        wagers=bet.wagers,
        stake=bet.stake,
        payouts=payouts,
        payout=sum(payouts.values()),
        commission=commission_on(bet.wagers.get("banker", 0), payouts) if is_played and has_commission else 0,
        late=bool(paid and paid.late),
        placed_at=placed.at,
        settled_at=ended.at,
        debit_transaction=bet.transaction,
        credit_transaction=bet.transaction and transaction_id(bet.bet, "win" if is_played else "rollback"),
    )
