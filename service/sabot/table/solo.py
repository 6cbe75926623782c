"""Solo play. A solo game has no rounds itself: each player gets an own table, which follows the game's rules.

An own table's id is made from the game and the player, so it is found without an index.
"""

import re
from hashlib import sha256

from sabot.errors import Code, Refusal
from sabot.table import events as e
from sabot.table.state import Table

# In an event's `by`: an own table follows its game.
GAME = "game"
MAX_GAME_ID = 40
# The house deals a round that its player has left open for this long, so that no stake stands for ever.
LEFT_OPEN_MS = 600_000

_OWN_ID = re.compile(r"(.+)--[0-9a-f]{22}")


def own_table_id(game_id: str, player_id: str) -> str:
    digest = sha256(f"sabot/solo/v1\n{game_id}\n{player_id}".encode()).hexdigest()
    return f"{game_id}--{digest[:22]}"


def game_of(table_id: str) -> str:
    """The table as the lobby and the wallet know it. That is the table itself, unless it is a player's own."""
    return found[1] if (found := _OWN_ID.fullmatch(table_id)) else table_id


def is_own(table_id: str) -> bool:
    return game_of(table_id) != table_id


def own_table(game: Table, player_id: str) -> e.TableOpened:
    return e.TableOpened(
        own_table_id(game.id, player_id),
        game.currency,
        game.rules,
        game.limits,
        # The admin has accepted every unusual edge of the game.
        tuple(game.rules.pays),
        sandbox_seed=game.sandbox_seed,
        player_id=player_id,
    )


def require_playable(table: Table, player_id: str | None = None) -> None:
    if table.is_solo_game:
        raise Refusal(Code.TABLE_IS_SOLO, f"each player of {table.id} has a table of their own", "table")
    if player_id and table.player_id not in (None, player_id):
        raise Refusal(Code.TABLE_IS_SOLO, f"table {table.id} is another player's own", "player_id")


def require_not_own(table: Table) -> None:
    if table.player_id:
        detail = f"a player's own table follows its game; change {game_of(table.id)}"
        raise Refusal(Code.TABLE_IS_SOLO, detail, "table")
