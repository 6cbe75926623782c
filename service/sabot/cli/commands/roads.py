"""`sabot roads`."""

import click
from msgspec.structs import asdict

from sabot.auditor.documents import reading
from sabot.cli.outcome import json_option, say, say_json
from sabot.cli.sheets import encoding_option, read_rows
from sabot.errors import Unusable, as_unusable
from sabot.game.coup import Winner
from sabot.game.notation import NotAResult, parse_results, parse_winner
from sabot.game.roads import ROWS, BigRoadCell, Cell, Road, draw_roads
from sabot.game.statistics import count_winners

MAX_RESULTS = 10_000

_WINNER_COLOURS = {"B": "red", "P": "blue", "T": "green"}
_MARK_COLOURS = {"R": "red", "B": "blue"}


@click.command()
@click.argument("results", nargs=-1)
@click.option("--file", metavar="F", help="Read the results, or a `winner` column; - is standard input.")
@encoding_option
@json_option
def roads(results: tuple[str, ...], file: str | None, encoding: str, as_json: bool) -> None:
    """Draw the five roads of results such as BBPT or 庄庄闲和: B for Banker, P for Player, T for a tie."""
    if bool(results) == (file is not None):
        raise click.UsageError("give either results or --file")
    with as_unusable(NotAResult):
        winners = parse_results(" ".join(results)) if file is None else _read(file, encoding)
    if len(winners) > MAX_RESULTS:
        raise Unusable(f"there are more than {MAX_RESULTS} results")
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


def _read(name: str, encoding: str) -> list[Winner]:
    """One bad row stops the reading, because a missing result would move every later mark."""
    winners = []
    with reading(name) as file:
        for row in read_rows(file, encoding, needed="winner"):
            with as_unusable(NotAResult, Unusable, prefix=f"line {row.line}: "):
                if row.header:
                    winners.append(parse_winner(row.cells(row.header)["winner"]))
                else:
                    winners += parse_results(row.checked_text())
        if not winners:
            raise Unusable("it holds no result")
    return winners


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
