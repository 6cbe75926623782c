"""What a report is about."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, tzinfo
from fractions import Fraction
from typing import NamedTuple

from sabot.audit.explain.search import Period
from sabot.table.solo import game_of

# In major units, by currency. The key None stands for every currency that is not named.
LargeWins = Mapping[str | None, Fraction]

_LAST_DAY_MS = 253_402_000_000_000


class Scope(NamedTuple):
    period: Period = Period()
    zone: tzinfo = UTC
    player_id: str | None = None
    # These replace the operator's logged thresholds.
    large_win: LargeWins = {}
    # A solo game includes its players' own tables.
    table: str | None = None

    def has_player(self, player_id: str | None) -> bool:
        return self.player_id in (None, player_id)

    def has_table(self, table: str | None) -> bool:
        return self.table is None or self.table in (table, game_of(table or ""))

    def day_of(self, at: int) -> str:
        return datetime.fromtimestamp(min(at, _LAST_DAY_MS) // 1000, self.zone).date().isoformat()


def scope_in_words(table: str | None, player_id: str | None, given: Collection[str] | None = None) -> str:
    """`given` names the tables in the sources, if those are only a part of the operator's log."""
    where = f"table {table}" if table else None
    if given is not None and not table:
        named = (
            f"{len(given)} tables"
            if len(given) > 3
            else f"table{'s' * (len(given) > 1)} {', '.join(sorted(given))}"
        )
        where = f"a part of the log, with {named if given else 'no table'}"
    parts = [each for each in (player_id and f"player {player_id}", where) if each]
    return f"Only {', in '.join(parts)}" if parts else "The whole operator"
