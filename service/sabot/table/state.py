"""A table's state: what its events add up to. Bets and their settlement are no part of it."""

from collections.abc import Iterable
from functools import reduce
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sabot import canonical
from sabot.event import Event, Value
from sabot.game.beacon import Chain, randomness_of
from sabot.game.rules import Rules
from sabot.game.shoe import Beacons, shoe_size
from sabot.table import events as e
from sabot.table.limits import Limits, for_live_shoe
from sabot.table.seats import Seating, evolve_seating

# A deadline is computed just before its round opens, so betting can be up to this much shorter than configured.
MAX_OPENING_DELAY_MS = 500


class WaitingShoe(Value, frozen=True):
    """Committed, and open to client seeds."""

    committed: e.ShoeCommitted
    # Only the count is kept, because this state is written again with every append.
    client_seeds: int = 0
    ending: e.RetireReason | None = None


class LiveShoe(Value, frozen=True):
    committed: e.ShoeCommitted
    salt: str
    rules: Rules
    limits: Limits
    drawn: int = 0
    coups: int = 0
    beacons: tuple[tuple[int, str], ...] = ()
    # Set once the log itself rules out another round from this shoe.
    ending: e.RetireReason | None = None
    # The latest limits, if they have changed since the shuffle. They become `limits` between rounds.
    changed_limits: Limits | None = None

    @property
    def next_limits(self) -> Limits:
        return self.changed_limits or self.limits

    @property
    def left(self) -> int:
        return shoe_size(self.committed.decks) - self.drawn


def hash_beacons(beacons: Beacons) -> str:
    return canonical.digest(beacons)


class AwaitedBeacon(NamedTuple):
    chain: Chain
    round: int
    due_at: int


class Round(Value, frozen=True):
    number: int
    phase: Literal["open", "closed", "over"]
    is_last: bool = False
    closes_at: int | None = None


class Table(Value, frozen=True):
    id: str
    currency: str
    # For the next shoe. The live one has its own.
    rules: Rules
    limits: Limits
    betting_seconds: int | None = None
    pause_seconds: int | None = None
    seating: Seating | None = None
    sandbox_seed: str | None = None
    status: Literal["active", "paused", "closed"] = "active"
    round: Round = Round(0, "over")
    shoes: int = 0
    next_shoe: WaitingShoe | None = None
    live_shoe: LiveShoe | None = None
    name: str | None = None
    is_solo_game: bool = False
    # Set if the table is this player's own.
    player_id: str | None = None

    @property
    def waiting(self) -> WaitingShoe:
        """The next shoe. An open table always has one: the append that shuffles or retires it commits another."""
        if self.next_shoe is None:
            raise LookupError(f"table {self.id} has no shoe waiting")
        return self.next_shoe

    @property
    def live(self) -> LiveShoe:
        """The live shoe. Raises `LookupError` if there is none."""
        if self.live_shoe is None:
            raise LookupError(f"table {self.id} has no live shoe")
        return self.live_shoe

    @property
    def open_round(self) -> int | None:
        """The round that takes bets, until its deadline."""
        return self.round.number if self.round.phase == "open" and self.status != "closed" else None

    @property
    def rounds_ended(self) -> int:
        return self.round.number - (self.round.phase != "over")

    @property
    def awaited_beacon(self) -> AwaitedBeacon | None:
        if self.round.phase != "closed" or not (chain := self.live.rules.beacon):
            return None
        beacon_round = chain.round_for(self.round.closes_at or 0)
        return AwaitedBeacon(chain, beacon_round, chain.due_at(beacon_round))


def opened(event: e.TableOpened) -> Table:
    seating = Seating(event.seats) if event.seats else None
    return Table(
        event.table,
        event.currency,
        event.rules,
        event.limits,
        event.betting_seconds,
        event.pause_seconds,
        seating,
        event.sandbox_seed,
        name=event.name,
        is_solo_game=event.solo,
        player_id=event.player_id,
    )


def evolve_all(table: Table, events: Iterable[Event]) -> Table:
    return reduce(evolve, events, table)


def evolve(table: Table, event: Event) -> Table:
    match event:
        case e.RulesChanged():
            outdated = replace(table.waiting, ending="rules_changed")
            return replace(table, rules=event.rules, limits=event.limits, next_shoe=outdated)
        case e.LimitsChanged():
            return _with_limits(table, event.limits)
        case e.ShoeEnded():
            return replace(table, live_shoe=replace(table.live, ending="ended_early"))
        case e.TableRenamed():
            return replace(table, name=event.name)
        case e.StatusChange():
            return replace(table, status=event.status)
        case e.SeatEvent() if table.seating:
            return replace(table, seating=evolve_seating(table.seating, event))
        case e.ShoeCommitted():
            return replace(table, shoes=event.shoe, next_shoe=WaitingShoe(event))
        case e.ClientSeedAdded():
            return replace(
                table, next_shoe=replace(table.waiting, client_seeds=table.waiting.client_seeds + 1)
            )
        case e.ShoeShuffled():
            live = LiveShoe(table.waiting.committed, event.salt, event.rules, event.limits)
            return replace(table, live_shoe=live, next_shoe=None)
        case e.BeaconReceived():
            beacons = (*table.live.beacons, (table.live.drawn + 1, randomness_of(event.signature)))
            return replace(table, live_shoe=replace(table.live, beacons=beacons))
        case e.CardDrawn():
            return replace(table, live_shoe=replace(table.live, drawn=event.position))
        case e.RoundOpened():
            is_last = table.live.rules.is_last_coup(table.live.left)
            return replace(table, round=Round(event.round, "open", is_last, event.closes_at))
        case e.BettingClosed():
            return replace(table, round=replace(table.round, phase="closed"))
        case e.RoundResolved():
            ending = "finished" if table.round.is_last else table.live.ending
            return _round_over(table, replace(table.live, coups=table.live.coups + 1, ending=ending))
        case e.RoundVoided():
            return _round_over(table, table.live)
        case e.RoundAbandoned():
            return _round_over(table, replace(table.live, ending="round_abandoned"))
        case e.ShoeRetired():
            is_waiting = event.shoe == table.shoes
            return replace(table, next_shoe=None) if is_waiting else replace(table, live_shoe=None)
    return table


def _with_limits(table: Table, limits: Limits) -> Table:
    if live := table.live_shoe:
        changed = for_live_shoe(limits, table.rules, live.next_limits)
        now = changed if table.round.phase == "over" else live.limits
        live = replace(live, limits=now, changed_limits=changed)
    return replace(table, limits=limits, live_shoe=live)


def _round_over(table: Table, live: LiveShoe) -> Table:
    live = replace(live, limits=live.next_limits)
    return replace(table, round=replace(table.round, phase="over"), live_shoe=live)
