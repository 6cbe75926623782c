"""Checks that a table's settings are ones that the server accepts."""

from sabot.audit.report import Examiner, Fault
from sabot.game.odds import exact_odds, warning_for
from sabot.game.presets import STANDARD
from sabot.game.rules import Rules
from sabot.table import events as e


def _unusual_spots(rules: Rules) -> list[str]:
    # Counting every coup takes longer than auditing a small log, and the standard game has no unusual spot.
    if (rules.drawing, rules.ties, rules.pays) == (STANDARD.drawing, STANDARD.ties, STANDARD.pays):
        return []
    return sorted(spot for spot, odds in exact_odds(rules).spots.items() if warning_for(odds))


def check_settings(event: e.TableOpened | e.RulesChanged, table: e.TableOpened, examiner: Examiner) -> None:
    """The event's rules must be playable."""
    what = "the spots acknowledged to favour the player or return under 75%"
    examiner.agrees(Fault.WRONG_SETTING, what, _unusual_spots(event.rules), sorted(event.acknowledged))
    if event.rules.beacon and not table.betting_seconds:
        examiner.find(Fault.WRONG_SETTING, "a beacon table has no betting time")
    if event is table and (table.betting_seconds is None) != (table.pause_seconds is None):
        examiner.find(Fault.WRONG_SETTING, "the table has only one of betting_seconds and pause_seconds")
