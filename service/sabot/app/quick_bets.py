"""Bets in one round trip, decided on what this process last saw. The append's guards catch what has changed.

It only ever says yes: whatever it does not place takes the careful way, which reads afresh and explains.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sabot.app.gathering import Gatherer
from sabot.errors import Refusal
from sabot.house.protection import UNPROTECTED, Protection
from sabot.store.append import BETS_PER_APPEND, Conflict, commit_each
from sabot.store.bets import Intent, shared_append
from sabot.store.connection import Store
from sabot.store.tables import Snapshot

_MOST_REMEMBERED = 50_000


class QuickBets:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._tables: dict[tuple[str, str], Snapshot] = {}
        self._protections: dict[tuple[str, str], Protection] = {}
        self._gatherers: dict[str, Gatherer[Intent, bytes | None]] = {}

    def table(self, operator: str, table_id: str, number: int) -> Snapshot | None:
        seen = self._tables.get((operator, table_id))
        return seen if seen and seen.table.round.number == number else None

    def protection(self, operator: str, player_id: str) -> Protection:
        return self._protections.get((operator, player_id), UNPROTECTED)

    def remember(self, seen: Snapshot, player_id: str, protection: Protection) -> None:
        if len(self._tables) + len(self._protections) > _MOST_REMEMBERED:
            self._tables, self._protections = {}, {}
        self._tables[seen.operator, seen.table.id] = seen
        if protection != self.protection(seen.operator, player_id):
            self._protections[seen.operator, player_id] = protection

    def place(self, intent: Intent) -> bytes | None:
        """Its line, if it was written."""
        operator = intent.seen.operator
        gatherer = self._gatherers.get(operator) or self._gatherers.setdefault(operator, Gatherer())
        return gatherer.submit(intent, partial(self._place_gathered, operator))

    def _place_gathered(self, operator: str, intents: list[Intent]) -> list[bytes | None]:
        lines = self.place_all(intents)
        # The other threads were not pinned to this server, so their own confirmation could be another's.
        self._store.confirm(operator)
        return lines

    def place_all(self, intents: Sequence[Intent]) -> list[bytes | None]:
        chunks = (
            intents[first : first + BETS_PER_APPEND] for first in range(0, len(intents), BETS_PER_APPEND)
        )
        return [line for chunk in chunks for line in self._together(chunk) or self._apart(chunk)]

    def _together(self, intents: Sequence[Intent]) -> list[bytes | None] | None:
        """The guards of retry keys and of a player's limits do not see bets of the same append."""
        keys = {intent.retry.key_hash for intent in intents}
        limited = [intent.bet.player_id for intent in intents if intent.protection.limits]
        if len(keys) == len(intents) and len(set(limited)) == len(limited):
            with suppress(Refusal, Conflict):
                return [*shared_append(self._store, intents).commit()]
        return None

    def _apart(self, intents: Sequence[Intent]) -> list[bytes | None]:
        appends = {}
        for index, intent in enumerate(intents if len(intents) > 1 else ()):
            with suppress(Refusal):
                appends[index] = shared_append(self._store, [intent])
        written = dict(zip(appends, commit_each(self._store, list(appends.values())), strict=True))
        return [lines[0] if (lines := written.get(index)) else None for index in range(len(intents))]
