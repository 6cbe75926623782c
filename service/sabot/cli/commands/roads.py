"""`sabot roads`."""

import re

import click
from msgspec.structs import asdict

from sabot.cli.outcome import json_option, say, say_json
from sabot.errors import Unusable
from sabot.game.coup import Winner
from sabot.game.roads import ROWS, BigRoadCell, Cell, Road, draw_roads
from sabot.game.statistics import count_winners

MAX_RESULTS = 10_000

_WINNERS: dict[str, Winner] = {"B": "banker", "P": "player", "T": "tie"}
_WINNER_COLOURS = {"B": "red", "P": "blue", "T": "green"}
_MARK_COLOURS = {"R": "red", "B": "blue"}


@click.command()
@click.argument("results", nargs=-1, required=True)
@json_option
def roads(results: tuple[str, ...], as_json: bool) -> None:
    """Draw the five roads of results such as BBPT: B for Banker, P for Player, T for a tie."""
    winners = _parse(" ".join(results))
    drawn, statistics = draw_roads(winners), count_winners(winners)
    if as_json:
        say_json(asdict(drawn) | {"statistics": statistics})
        return
    _draw("Bead plate", drawn.bead_plate, _WINNER_COLOURS)
    _draw("Big road (a number counts ties)", drawn.big_road, _WINNER_COLOURS)
    for title, road in (
        ("Big eye", drawn.big_eye),
        ("Small road", drawn.small),
        ("Cockroach", drawn.cockroach),
    ):
        _draw(f"{title} (R is red, B is blue)", road, _MARK_COLOURS)
    for side, marks in drawn.ask.items():
        say(
            f"If {side.title()} wins next: "
            + ", ".join(f"{name.replace('_', ' ')} {mark or '-'}" for name, mark in marks.items())
        )
    say(", ".join(f"{name.replace('_', ' ')} {count}" for name, count in statistics.items()).capitalize())


def _parse(text: str) -> list[Winner]:
    letters = re.sub(r"[\s,;]", "", re.sub(r"(?<=B)ANKER|(?<=P)LAYER|(?<=T)IE", "", text.upper()))
    if len(letters) > MAX_RESULTS:
        raise Unusable(f"there are more than {MAX_RESULTS} results")
    if other := re.search("[^BPT]", letters):
        raise Unusable(f"result {other.start() + 1} is {other[0]!r}; write B, P or T")
    return [_WINNERS[letter] for letter in letters]


def _draw(title: str, road: Road, colours: dict[str, str]) -> None:
    cells = {(cell.column, cell.row): cell for cell in road.cells}
    columns = max((column for column, _ in cells), default=0) + 1
    width = max((len(_label(cell)) for cell in road.cells), default=1) + 1
    click.secho(title, bold=True)
    for row in range(ROWS):
        found = (cells.get((column, row)) for column in range(columns))
        click.echo(
            "".join(
                click.style(_label(cell).ljust(width), fg=colours[cell.mark]) if cell else ".".ljust(width)
                for cell in found
            )
        )
    click.echo()


def _label(cell: Cell) -> str:
    return cell.mark + (str(cell.ties) if isinstance(cell, BigRoadCell) and cell.ties else "")
