"""A table's view: all that a player's screen shows, pushed as it changes. docs/players.md lists the frames.

Each public frame is worked out and encoded once, however many watch. A player's own frames cost only that player.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import Any

import msgspec

from sabot.api.endpoint import dump
from sabot.api.live.frames import Audience, Frame, encode
from sabot.api.routes.bets import show_bet
from sabot.api.routes.roads import RoadsSchema, show_roads
from sabot.api.routes.rounds import show_round
from sabot.api.routes.tables import TableSchema, show_table
from sabot.app.bets.lookup import views_of
from sabot.app.history.proofs import CoupProver
from sabot.app.operators.authentication import keyless_caller
from sabot.app.service import Caller, Service
from sabot.app.tables.closing_checkpoints import closing_of
from sabot.app.tables.roads import read_roads
from sabot.app.tables.tables import read_table
from sabot.log import closings
from sabot.log.lines import Record, event_of
from sabot.store.derived.accounts import Balance, latest_balances
from sabot.store.derived.bets import StoredBet, require_bets
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import read_version
from sabot.store.log.streams import PAGE
from sabot.store.unlogged.seat_holds import lapsed_holds, renew_holds
from sabot.table import events as e
from sabot.table.solo import game_of, is_own

_ROADS = ("bead_plate", "big_road", "big_eye", "small", "cockroach")
_BET_EVENTS = (e.BetPlaced, e.BetCancelled, e.BetSettled)
_ENDS = (e.RoundResolved, e.RoundVoided, e.RoundAbandoned)


def _public(text: bytes) -> Frame:
    return Frame(text, text)


def _private(player_id: str, kind: str, data: object) -> Frame:
    return Frame(b"", b"", {player_id: encode(kind, data)})


class View:
    def __init__(self, service: Service, operator: str, table_id: str, size: int) -> None:
        self._service, self._operator, self._table_id = service, operator, table_id
        self._rounds = Rounds(service.store, operator, table_id)
        self.size = size
        self.opening: list[Frame] = []
        # The latest frame of each public kind, in the order in which a newcomer gets them.
        self._latest = dict.fromkeys(("play", "table", "coup", "roads", "seeds", "proof"), _public(b""))
        self._roads: dict[str, Any] = {}
        self._is_outdated = False
        self._seated: list[str] = []
        self._game_version: object = None
        # Of the watching players: their open bets by id, their paid bets by round, and what each was last told.
        self._placed: dict[str, Record] = {}
        self._paid = defaultdict[int, list[StoredBet]](list)
        self._told: dict[str, dict[str, int]] = {}

    def read(self, size: int, audience: Audience) -> list[Frame]:
        caller = keyless_caller(self._service.store, self._operator)
        records = list(self._rounds.stream.records(self.size, min(size, self.size + PAGE)))
        of_bets = [each for each in records if isinstance(each.event, _BET_EVENTS)]
        others = [each for each in records if not isinstance(each.event, _BET_EVENTS)]
        # Client seeds only change a count. They wait for the checkup, or each would cost a write to every watcher.
        is_due = not self.opening or any(not isinstance(each.event, e.ClientSeedAdded) for each in others)
        self._is_outdated |= bool(others)
        frames = list(
            self._changed("play", _public(encode("play", {"suspended": caller.standing.is_suspended})))
        )
        if audience.is_checkup:
            self._is_outdated |= self._has_news_from_elsewhere()
        if is_due or (self._is_outdated and audience.is_checkup):
            frames += self._of_table(caller, others)
        if not self.opening:
            # The first watcher gets these in the same order as every later one.
            frames = [*self._latest.values(), *(each for each in frames if each not in self._latest.values())]
        renew_holds(self._service.store, self._operator, self._table_id, self._present(audience))
        frames += self._of_bets(caller, of_bets, audience.players)
        for each in others:
            if isinstance(each.event, e.RoundSettled):
                frames += self._of_proof(caller, each.event.round)
        frames += self._of_balances(caller, audience)
        self._service.store.confirm(self._operator)
        self.size, self.opening = self.size + len(records), list(self._latest.values())
        return frames

    def _present(self, audience: Audience) -> list[str]:
        return [
            each
            for each in self._seated
            if each in (audience.players if audience.is_checkup else audience.newcomers)
        ]

    def _has_news_from_elsewhere(self) -> bool:
        """Whether the table may have to change: its game has changed, or a seat's hold has run out."""
        store, operator, table_id = self._service.store, self._operator, self._table_id
        if is_own(table_id):
            before, self._game_version = self._game_version, read_version(store, operator, game_of(table_id))
            return before != self._game_version
        return bool(
            self._seated and lapsed_holds(store, operator, table_id, self._seated, store.now_ms(operator))
        )

    def _of_table(self, caller: Caller, records: list[Record]) -> Iterator[Frame]:
        view, ended = read_table(self._service, caller, self._table_id), []
        for record in records:
            if closing := closing_of(self._service, self._operator, self._table_id, record):
                yield _public(encode(closings.TYPE, msgspec.structs.replace(closing, events=[])))
            if isinstance(record.event, _ENDS):
                ended.append(record.event.round)
        if not self.opening and view.table.rounds_ended:
            ended = [view.table.rounds_ended]
        for round_ in self._rounds.read(ended):
            for_keys = encode("coup", show_round(round_, "", for_staff=True))
            yield from self._changed("coup", Frame(for_keys, encode("coup", show_round(round_, ""))))
            if not self.opening and round_.totals is not None:
                yield from self._of_proof(caller, round_.opened.round)
        if ended or not self.opening or any(isinstance(each.event, e.RoundOpened) for each in records):
            yield from self._of_roads(
                dump(RoadsSchema, show_roads(read_roads(self._service, caller, self._table_id, None)))
            )
        self._seated = list(view.table.seating.players.values()) if view.table.seating else []
        shown = {
            each: encode("table", dump(TableSchema, show_table(view, each))) for each in ("", *self._seated)
        }
        for_keys = encode("table", dump(TableSchema, show_table(view, "", for_staff=True)))
        yield from self._changed("table", Frame(for_keys, shown.pop(""), shown))
        # Why a beacon is late is in no event, so it is looked up at each checkup.
        self._is_outdated = view.waiting_for is not None

    def _changed(self, kind: str, frame: Frame) -> Iterator[Frame]:
        if frame != self._latest[kind]:
            self._latest[kind] = frame
            yield frame

    def _of_roads(self, board: dict[str, Any]) -> Iterator[Frame]:
        """Each road's cells from the first that differs. A newcomer gets them from 0."""
        if board != self._roads:
            before, self._roads = self._roads, board
            self._latest["roads"] = _public(encode("roads", _changes({}, board)))
            yield _public(encode("roads", _changes(before, board)))

    def _of_bets(self, caller: Caller, records: list[Record], players: Collection[str]) -> Iterator[Frame]:
        store, bets = self._service.store, list[StoredBet]()
        events: list[tuple[Record, Any]] = [(each, each.event) for each in records]
        watched = [(record, event) for record, event in events if event.player_id in players]
        self._placed |= {event.bet: record for record, event in watched if isinstance(event, e.BetPlaced)}
        # Those that were placed before their player began to watch.
        unknown = [event.bet for _, event in watched if event.bet not in self._placed]
        self._placed |= zip(
            unknown, (each.placed for each in require_bets(store, self._operator, unknown)), strict=True
        )
        for record, event in watched:
            placed = self._placed[event.bet]
            bets.append(StoredBet(self._table_id, placed, None if isinstance(event, e.BetPlaced) else record))
        for (record, event), bet, view in zip(
            watched, bets, views_of(self._service, caller, bets), strict=True
        ):
            yield _private(event.player_id, "bet", show_bet(view))
            if isinstance(event, e.BetSettled) and not event.late:
                self._paid[event.round].append(bet)
            if not caller.standing.has_wallet and record.ledger:
                yield from self._tell(
                    event.player_id, Balance(event.currency, record.balance, record.ledger.entry)
                )
            elif isinstance(event, e.BetPlaced):
                yield from self._tell(
                    event.player_id, Balance(event.currency, event.wallet_balance, record.at)
                )
        for _, event in events:
            if not isinstance(event, e.BetPlaced):
                self._placed.pop(event.bet, None)

    def _of_proof(self, caller: Caller, number: int) -> Iterator[Frame]:
        paid, record = self._paid.pop(number, []), self._rounds.read([number])[0]
        if record.winner is None:
            return
        prover = CoupProver(self._service, caller, self._table_id, number)
        # A shoe's seeds can be many, so they are sent once and not with each proof.
        seeds = {"shoe": record.opened.shoe, "seed_hashes": prover.proof.seed_hashes}
        yield from self._changed("seeds", _public(encode("seeds", seeds)))
        for_keys, for_players = (
            encode("proof", {"round": number, "proof": msgspec.structs.replace(each, seed_hashes=[])})
            for each in (prover.proof, prover.public_proof)
        )
        yield from self._changed("proof", Frame(for_keys, for_players))
        for bet in paid:
            placed = event_of(bet.placed, e.BetPlaced)
            lines = [prover.prove(each) for each in (bet.placed, bet.ended) if each]
            yield _private(
                placed.player_id, "bet_proof", {"round": number, "bet": placed.bet, "events": lines}
            )

    def _of_balances(self, caller: Caller, audience: Audience) -> Iterator[Frame]:
        """Money also moves away from this table, so all balances are read at each checkup."""
        if audience.is_checkup:
            self._told = {each: told for each, told in self._told.items() if each in audience.players}
        players = list(audience.players if audience.is_checkup else audience.newcomers)
        found = latest_balances(self._service.store, self._operator, players, caller.standing.has_wallet)
        for player_id, balances in zip(players, found, strict=True):
            if player_id in audience.newcomers:
                # Keep what the player's other views were told, so that they still get a newer balance.
                self._told.setdefault(player_id, {each.currency: each.order for each in balances})
                # A remote wallet's balance is known only by asking it, which is left to the watcher.
                shown = (
                    None if caller.standing.has_wallet else {each.currency: each.amount for each in balances}
                )
                yield _private(player_id, "balances", {"balances": shown})
            for balance in balances:
                yield from self._tell(player_id, balance)

    def _tell(self, player_id: str, balance: Balance) -> Iterator[Frame]:
        told = self._told.setdefault(player_id, {})
        if balance.order > told.get(balance.currency, 0):
            told[balance.currency] = balance.order
            yield _private(player_id, "balance", {"currency": balance.currency, "balance": balance.amount})


def _changes(before: dict[str, Any], board: dict[str, Any]) -> dict[str, Any]:
    changed = {}
    for name in _ROADS:
        pairs = zip(before[name]["cells"] if before else (), cells := board[name]["cells"], strict=False)
        same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        changed[name] = {"marks": board[name]["marks"], "from": same, "cells": cells[same:]}
    return board | changed
