"""Checks a solo game, and a player's own table."""

from sabot.audit.checks.house import HouseAudit
from sabot.audit.report import Examiner, Fault
from sabot.errors import Refusal
from sabot.event import Event
from sabot.house.events import TableSettings
from sabot.table import events as e
from sabot.table.administration import check_solo
from sabot.table.solo import game_of


class SoloAudit:
    def __init__(self, examiner: Examiner, opened: e.TableOpened) -> None:
        self._examiner, self._owner, self._seeded_shoe = examiner, opened.player_id, 0
        try:
            check_solo(opened)
        except Refusal as refusal:
            examiner.find(Fault.WRONG_SETTING, f"no solo table can be so: {refusal}")

    def check(self, event: Event) -> None:
        find = self._examiner.find
        match event:
            case e.ShoeShuffled() if not self._owner:
                find(Fault.MISPLACED_EVENT, "a solo game shuffles a shoe itself")
            case e.ShoeShuffled() if event.shoe != self._seeded_shoe:
                find(Fault.WRONG_SALT, f"shoe {event.shoe} of an own table has no client seed")
            case e.ClientSeedAdded():
                self._seeded_shoe = event.shoe
            case e.BetPlaced() if event.player_id != self._owner:
                find(Fault.WRONG_SEATING, f"{event.player_id} bets at a table that is not their own")
            case e.TableRenamed() if self._owner:
                find(Fault.MISPLACED_EVENT, "an own table is renamed")


def check_own_table(
    house: HouseAudit,
    own: e.TableOpened,
    settings: TableSettings,
    game: e.TableOpened | None,
    at: int,
    examiner: Examiner,
) -> None:
    """Hold the settings that an own table takes at `at` to its game. `game` is None if its stream was not given."""
    house.require(f"table {game_of(own.table)}", at, examiner)
    if game and (game.solo, game.currency, game.sandbox_seed) != (True, own.currency, own.sandbox_seed):
        message = f"table {game.table} is no solo game with this table's currency and sandbox seed"
        house.find_at_end(examiner, Fault.WRONG_SETTING, message, None)
    elif game:
        house.require_offer(game.table, settings, at, examiner)
