"""Gives each player of a solo game a table of their own."""

from sabot.app.service import Service
from sabot.errors import Code, Refusal
from sabot.log.streams import table_stream
from sabot.store.derived.tables import append_opening, load_table
from sabot.store.log.streams import Stream
from sabot.table.administration import open_table, require_not_closed
from sabot.table.events import TableOpened
from sabot.table.solo import GAME, own_table, require_playable


def table_for(service: Service, operator: str, table_id: str, player_id: str) -> str:
    """The id of the table at which this player plays the game. An own table is opened the first time."""
    game = load_table(service.store, operator, table_id).table
    if not game.is_solo_game:
        require_playable(game, player_id)
        return table_id
    wanted = own_table(game, player_id)
    if not Stream(service.store, operator, table_stream(wanted.table)).size():
        require_not_closed(game)
        open_once(service, operator, wanted, GAME)
    return wanted.table


def open_once(service: Service, operator: str, wanted: TableOpened, by: str) -> None:
    opening = open_table(wanted, service.dealer(operator, wanted.table, wanted.sandbox_seed))
    try:
        append_opening(service.store, operator, opening, by, None)
    except Refusal as refusal:
        if refusal.code != Code.TABLE_EXISTS:
            raise
