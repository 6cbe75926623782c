"""Finds bets by id, by round and by player."""

from itertools import islice
from typing import NamedTuple

from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.log.lines import Record, decode_line, event_of
from sabot.store.derived.bets import StoredBet, read_bets, read_history, require_bets
from sabot.store.derived.rounds import Rounds
from sabot.table.events import BetCancelled, BetPlaced


class BetView(NamedTuple):
    table_id: str
    record: Record
    status: str
    # The bet's settlement or cancellation, if it has one.
    ended: Record | None

    @property
    def placed(self) -> BetPlaced:
        return event_of(self.record, BetPlaced)


def read_bet(service: Service, caller: Caller, bet_id: str) -> BetView:
    found = views_of(service, caller, read_bets(service.store, caller.operator, [bet_id]))
    if found and caller.may_see(found[0].placed.player_id):
        return found[0]
    raise Refusal(Code.BET_NOT_FOUND, f"there is no bet {bet_id}", "bet")


def list_round_bets(
    service: Service,
    caller: Caller,
    table_id: str,
    number: int,
    after: int,
    limit: int,
    newest_first: bool = False,
) -> tuple[list[BetView], int | None]:
    rounds = Rounds(service.store, caller.operator, table_id)
    span = rounds.require_span(number)
    start, end = span.opened, span.closed or span.ended or rounds.stream.size()
    if after:
        start, end = (start, min(end, after - 1)) if newest_first else (max(start, after), end)
    records = (decode_line(line) for _, line in rounds.stream.walk(start, end, newest_first))
    bets = ((each.seq, each.event) for each in records if isinstance(each.event, BetPlaced))
    found = list(islice(((seq, bet.bet) for seq, bet in bets if bet.round == number), limit + 1))
    views = require_views(service, caller, [bet for _, bet in found[:limit]])
    return views, found[limit - 1][0] if len(found) > limit else None


def list_player_bets(
    service: Service,
    caller: Caller,
    player_id: str,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
    newest_first: bool = False,
) -> tuple[list[BetView], str | None]:
    found = read_history(service.store, caller.operator, player_id, period_ms, after, limit + 1, newest_first)
    views = require_views(service, caller, [bet for _, bet in found[:limit]])
    return views, found[limit - 1][0] if len(found) > limit else None


def require_views(service: Service, caller: Caller, bet_ids: list[str]) -> list[BetView]:
    """Read bets that are known to exist."""
    return views_of(service, caller, require_bets(service.store, caller.operator, bet_ids))


def views_of(service: Service, caller: Caller, stored: list[StoredBet]) -> list[BetView]:
    statuses: dict[tuple[str, int], str] = {}

    def view(bet: StoredBet) -> BetView:
        if bet.ended is None or isinstance(bet.ended.event, BetCancelled):
            return BetView(bet.table_id, bet.placed, "cancelled" if bet.ended else "placed", bet.ended)
        round_ = (bet.table_id, event_of(bet.placed, BetPlaced).round)
        if round_ not in statuses:
            (record,) = Rounds(service.store, caller.operator, bet.table_id).read([round_[1]])
            statuses[round_] = "voided" if record.status == "voided" else "settled"
        return BetView(bet.table_id, bet.placed, statuses[round_], bet.ended)

    return list(map(view, stored))
