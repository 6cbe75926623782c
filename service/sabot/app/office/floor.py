"""The floor as it is now: who has what at stake at each table, and what needs a person."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from sabot.app.history.webhooks import list_failures
from sabot.app.service import Caller, Service
from sabot.game.exposure import worst_cases
from sabot.game.rules import Rules
from sabot.store.derived.adjustments import owed_seqs
from sabot.store.derived.approvals import waiting_seqs
from sabot.store.derived.rounds import Rounds
from sabot.store.health.vitals import count_troubled_transfers, read_positions
from sabot.table import events as e
from sabot.table.solo import game_of
from sabot.table.state import Table

# Beyond a timed table's betting time.
STANDING_SECONDS = 300
DRIFT_DEVIATIONS = 5


@dataclass
class Stakes:
    bets: int = 0
    staked: int = 0
    # The most that the house could lose on the rounds that have no result yet.
    exposure: int = 0


@dataclass
class FloorTable:
    """A table, or a solo game with all of its players' own tables."""

    table: Table
    players: set[str] = field(default_factory=set)
    stakes: dict[str, Stakes] = field(default_factory=lambda: defaultdict(Stakes))
    standing_since: int | None = None


@dataclass
class Alert:
    kind: str
    table: str | None = None
    round: int | None = None
    since: int | None = None
    count: int | None = None
    currency: str | None = None


class Floor(NamedTuple):
    at: int
    tables: list[FloorTable]
    alerts: list[Alert]


def read_floor(service: Service, caller: Caller) -> Floor:
    store, operator = service.store, caller.operator
    found, alerts = read_positions(store, operator), list[Alert]()
    floor = {it.table.id: FloorTable(it.table) for it in found.tables.values() if not it.table.player_id}
    for name, (table, progress, _) in found.tables.items():
        rounds, shown = Rounds(store, operator, table.id), floor.get(game_of(table.id))
        if shown and progress.round <= table.round.number:
            bets = _standing(rounds, progress.round, found.sizes[name])
            _add_stakes(shown, table, [bet for _, bet in bets])
            if bets:
                since, oldest = bets[0]
                shown.standing_since = min(since, shown.standing_since or since)
                if found.now - since > (STANDING_SECONDS + (table.betting_seconds or 0)) * 1000:
                    alerts.append(Alert("stakes_standing", table.id, oldest.round, since, len(bets)))
    for table, currency, deviations in found.drifts():
        if abs(deviations) > DRIFT_DEVIATIONS:
            alerts.append(Alert("return_drift", table.id, currency=currency))
    alerts += _waiting(service, caller)
    tables = [each for _, each in sorted(floor.items()) if each.table.status != "closed" or each.stakes]
    return Floor(found.now, tables, alerts)


def _standing(rounds: Rounds, first_round: int, size: int) -> list[tuple[int, e.BetPlaced]]:
    """The bets that are neither paid nor cancelled, oldest first, each with its time."""
    bets, kinds = dict[str, tuple[int, e.BetPlaced]](), (e.BetPlaced, e.BetCancelled, e.BetSettled)
    for record in rounds.stream.search(kinds, rounds.require_span(first_round).opened, size):
        if isinstance(event := record.event, e.BetPlaced):
            bets[event.bet] = record.at, event
        elif isinstance(event, e.BetCancelled | e.BetSettled):
            bets.pop(event.bet, None)
    return list(bets.values())


def _add_stakes(shown: FloorTable, table: Table, bets: list[e.BetPlaced]) -> None:
    undecided = defaultdict[str, Counter[str]](Counter)
    for bet in bets:
        shown.players.add(bet.player_id)
        stakes = shown.stakes[bet.currency]
        stakes.bets, stakes.staked = stakes.bets + 1, stakes.staked + bet.stake
        if table.round.phase != "over" and bet.round == table.round.number:
            undecided[bet.currency].update(bet.wagers)
    for currency, wagers in undecided.items():
        shown.stakes[currency].exposure += _worst_loss(table.live.rules, wagers)


def _worst_loss(rules: Rules, wagers: Counter[str]) -> int:
    """Winnings are rounded down for each wager, so the true loss can be a little less."""
    return max(0, *(sum(each.payouts(wagers).values()) - wagers.total() for each in worst_cases(rules)))


def _waiting(service: Service, caller: Caller) -> list[Alert]:
    stuck, failing = count_troubled_transfers(service.store, caller.operator)
    counts = {
        "transfers_stuck": stuck,
        "transfers_failing": failing,
        "adjustments_owed": len(owed_seqs(service.store, caller.operator)),
        "webhooks_failing": len(list_failures(service, caller)),
        "approvals_waiting": len(waiting_seqs(service.store, caller.operator)),
    }
    return [Alert(kind, count=count) for kind, count in counts.items() if count]
