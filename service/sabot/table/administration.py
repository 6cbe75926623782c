"""What an admin does to a table: open it, change its rules, pause, resume and close it."""

from collections.abc import Collection

from msgspec.structs import replace

from sabot.errors import Code, Refusal, invalid
from sabot.event import Event
from sabot.game.odds import require_acknowledged
from sabot.game.rules import Rules
from sabot.table import events as e
from sabot.table.dealer import Dealer
from sabot.table.limits import Limits, check_limits
from sabot.table.state import Table

DEFAULT_PAUSE_SECONDS = 5


def open_table(wanted: e.TableOpened, dealer: Dealer) -> tuple[e.TableOpened, e.ShoeCommitted]:
    check_limits(wanted.limits, wanted.rules, wanted.currency)
    _require_timed(wanted.rules, wanted.betting_seconds)
    if wanted.betting_seconds is None and wanted.pause_seconds is not None:
        raise invalid("pause_seconds", "needs betting_seconds")
    if wanted.betting_seconds and wanted.pause_seconds is None:
        wanted = replace(wanted, pause_seconds=min(DEFAULT_PAUSE_SECONDS, wanted.betting_seconds))
    opened = replace(wanted, acknowledged=require_acknowledged(wanted.rules, wanted.acknowledged))
    return opened, dealer.commit(1, wanted.rules.decks)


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
