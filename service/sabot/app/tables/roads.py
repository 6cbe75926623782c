"""A shoe's roads and statistics, projected from its rounds."""

from typing import NamedTuple

from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.game.roads import Roads, draw_roads
from sabot.game.statistics import count_coups
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import load_table


class Scoreboard(NamedTuple):
    shoe: int
    # The round of each coup, in the bead plate's order.
    rounds: list[int]
    roads: Roads
    statistics: dict[str, int]


def read_roads(service: Service, caller: Caller, table_id: str, shoe: int | None) -> Scoreboard:
    """Draw a shoe's roads. The default is the latest round's shoe, so a finished shoe shows until the next starts."""
    latest = (table := load_table(service.store, caller.operator, table_id).table).round.number
    rounds = Rounds(service.store, caller.operator, table_id)
    if shoe is None:
        shoe = rounds.read([latest])[0].opened.shoe if latest else table.shoes
    if shoe > table.shoes:
        raise Refusal(Code.SHOE_NOT_FOUND, f"table {table_id} has no shoe {shoe}", "shoe")
    dealt = {record.opened.round: record.coup for record in rounds.of_shoe(shoe, latest) if record.winner}
    coups = list(dealt.values())
    return Scoreboard(shoe, list(dealt), draw_roads([coup.winner for coup in coups]), count_coups(coups))
