"""What an admin does to a table: open it, change its settings, end its shoe, pause, resume and close it."""

from collections.abc import Collection

from msgspec.structs import replace

from sabot.errors import Code, Refusal, invalid
from sabot.event import Event
from sabot.game.odds import require_acknowledged
from sabot.game.rules import Rules
from sabot.table import events as e
from sabot.table.dealer import Dealer
from sabot.table.limits import Limits, check_limits, for_live_shoe
from sabot.table.solo import GAME, MAX_GAME_ID, game_of, own_table_id
from sabot.table.state import Table

DEFAULT_PAUSE_SECONDS = 5


def open_table(wanted: e.TableOpened, dealer: Dealer) -> tuple[e.TableOpened, e.ShoeCommitted]:
    check_limits(wanted.limits, wanted.rules, wanted.currency)
    _require_timed(wanted.rules, wanted.betting_seconds)
    check_solo(wanted)
    if wanted.betting_seconds is None and wanted.pause_seconds is not None:
        raise invalid("pause_seconds", "needs betting_seconds")
    if wanted.betting_seconds and wanted.pause_seconds is None:
        wanted = replace(wanted, pause_seconds=min(DEFAULT_PAUSE_SECONDS, wanted.betting_seconds))
    opened = replace(wanted, acknowledged=require_acknowledged(wanted.rules, wanted.acknowledged))
    return opened, dealer.commit(1, wanted.rules.decks)


def check_solo(opened: e.TableOpened) -> None:
    owner, game_id = opened.player_id, game_of(opened.table)
    if opened.table != (own_table_id(game_id, owner) if owner else game_id):
        raise invalid("id", "has the form that is kept for players' own tables")
    if (opened.solo or owner) and (opened.betting_seconds or opened.seats):
        raise invalid("solo", "goes with neither betting_seconds nor seats")
    if opened.solo and len(opened.table) > MAX_GAME_ID:
        raise invalid("id", f"a solo game's has at most {MAX_GAME_ID} characters")
    if owner and (opened.solo or opened.name):
        raise invalid("solo", "a player's own table is no game, and has its game's name")


def _require_timed(rules: Rules, betting_seconds: int | None) -> None:
    if rules.beacon and not betting_seconds:
        raise invalid(
            "rules.beacon", "needs a table with betting_seconds: a round's deadline names its beacon"
        )


def require_not_closed(table: Table) -> None:
    if table.status == "closed":
        raise Refusal(Code.TABLE_CLOSED, f"table {table.id} is closed", "table")


def change_rules(
    table: Table, rules: Rules, limits: Limits, acknowledged: Collection[str], by: str
) -> list[Event]:
    """Change the rules and limits for later shoes.

    The live shoe keeps its own. The waiting shoe was committed under the old rules, so a duty then retires it.
    """
    require_not_closed(table)
    if (rules, limits) == (table.rules, table.limits):
        return []
    check_limits(limits, rules, table.currency)
    _require_timed(rules, table.betting_seconds)
    if rules == table.rules:
        acknowledged = [*acknowledged, *rules.pays]
    return [e.RulesChanged(rules, limits, by, require_acknowledged(rules, acknowledged))]


def change_limits(table: Table, limits: Limits, by: str) -> list[Event]:
    """Change the limits from the next round on, also in the live shoe. An open round keeps its own."""
    require_not_closed(table)
    coming = table.live_shoe and table.live_shoe.next_limits
    if limits == table.limits and coming in (None, coming and for_live_shoe(limits, table.rules, coming)):
        return []
    check_limits(limits, table.rules, table.currency)
    return [e.LimitsChanged(limits, by)]


def end_shoe(table: Table, shoe: int | None, reason: str, by: str) -> list[Event]:
    """A round under way is played. A duty then retires the shoe, and reveals the cards that were left."""
    require_not_closed(table)
    live = table.live_shoe
    if live is None or shoe not in (None, live.committed.shoe):
        raise Refusal(Code.SHOE_NOT_LIVE, f"shoe {shoe} is not live" if shoe else "no shoe is live", "shoe")
    return [] if live.ending else [e.ShoeEnded(live.committed.shoe, reason, by)]


def rename(table: Table, name: str, by: str, reason: str | None = None) -> list[Event]:
    require_not_closed(table)
    return [] if table.name == name else [e.TableRenamed(name, by, reason)]


def follow_game(own: Table, game: Table) -> list[Event]:
    """Close a player's own table if its game is closed, or give it the game's new rules and limits."""
    if "closed" in (own.status, game.status):
        return close(own, GAME, None)
    if own.rules == game.rules:
        return change_limits(own, game.limits, GAME)
    return change_rules(own, game.rules, game.limits, game.rules.pays, GAME)


def pause(table: Table, by: str, reason: str | None) -> list[Event]:
    """No round opens until the table is resumed. One under way goes on."""
    require_not_closed(table)
    return [] if table.status == "paused" else [e.TablePaused(by, reason)]


def resume(table: Table, by: str, reason: str | None) -> list[Event]:
    require_not_closed(table)
    return [] if table.status == "active" else [e.TableResumed(by, reason)]


def close(table: Table, by: str, reason: str | None) -> list[Event]:
    """Close the table permanently. Duties then deal any round under way, and retire the shoes."""
    return [] if table.status == "closed" else [e.TableClosed(by, reason)]
