"""What a session may reach if it was made for one table or for one bet, and of players' own tables."""

from collections.abc import Mapping
from contextvars import ContextVar

from sabot.store.connection import Store
from sabot.store.derived.bets import read_bets
from sabot.store.unlogged.sessions import Session
from sabot.table.solo import game_of, is_own, own_table_id

# Set for each request: its route, such as "/v1/bets/<bet>", and the values in its path.
requested: ContextVar[tuple[str, Mapping[str, str]]] = ContextVar("requested")

_OF_A_BET = {"/v1/bets/<bet>", "/v1/bets/<bet>/recall"}
_FOR_A_BET = {*_OF_A_BET, "/v1/session", "/v1/currencies", "/v1/tables/<table>/rounds/<round>"}
# The table page lists the player's bets from every table, and checks their proofs.
_AT_ANY_TABLE = {
    *_OF_A_BET,
    "/v1/tables/<table>/rounds/<round>/proof",
    "/v1/tables/<table>/proofs/consistency",
}


def out_of_scope(store: Store, operator: str, session: Session) -> str | None:
    """Say why the session may not make the current request, if it may not."""
    route, path = requested.get(("", {}))
    # Whether it exists or not, because that would show who plays.
    if is_own(named := path.get("table", "")) and named != own_table_id(game_of(named), session.player_id):
        return "that is another player's own table"
    if session.table is None:
        return None
    if session.bet:
        own = {"bet": session.bet, "table": session.table, "round": str(session.round)}
        is_its_bet = route in _FOR_A_BET and path.items() <= own.items()
        return None if is_its_bet else f"this link is only for bet {session.bet}"
    if route in _AT_ANY_TABLE:
        return None
    tables = {path.get("table", session.table)}
    if "bet" in path:
        tables.update(each.table_id for each in read_bets(store, operator, [path["bet"]]))
    return None if tables == {session.table} else f"this session is only for table {session.table}"
