"""The five roads of a shoe and its ask roads, with grid positions from 0 at the top left."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from sabot.game.coup import Side, Winner

ROWS = 6
# How many columns back each derived road looks.
GAPS = {"big_eye": 1, "small": 2, "cockroach": 3}

Mark = Literal["R", "B"]


class Cell(Struct):
    column: int
    row: int
    # B, P or T in the bead plate and big road; R or B, for red and blue, in a derived road.
    mark: str


class BigRoadCell(Cell):
    ties: int


class Road(Struct):
    marks: str
    cells: Sequence[Cell]


class Roads(Struct):
    bead_plate: Road
    big_road: Road
    big_eye: Road
    small: Road
    cockroach: Road
    # For a win of each hand, the mark that each derived road would gain.
    ask: dict[Side, dict[str, Mark | None]]


def draw_roads(winners: Sequence[Winner]) -> Roads:
    results = "".join(winner[0].upper() for winner in winners)
    wins = results.replace("T", "")
    big_eye, small, cockroach = (_road("".join(_derived_marks(wins, gap))) for gap in GAPS.values())
    return Roads(
        bead_plate=Road(results, [Cell(*divmod(index, ROWS), mark) for index, mark in enumerate(results)]),
        big_road=_big_road(results, wins),
        big_eye=big_eye,
        small=small,
        cockroach=cockroach,
        ask={"banker": _ask(wins, "B"), "player": _ask(wins, "P")},
    )


def streaks(marks: str) -> list[tuple[str, int]]:
    return [(mark, len(list(run))) for mark, run in groupby(marks)]


def _positions(marks: str) -> Iterator[tuple[int, int]]:
    """A streak runs down until the last row or a taken cell stops it, and then right along that row."""
    taken: set[tuple[int, int]] = set()
    start = 0
    for _, length in streaks(marks):
        while (start, 0) in taken:
            start += 1
        column, row = start, 0
        for _ in range(length):
            taken.add((column, row))
            yield column, row
            if column == start and row + 1 < ROWS and (column, row + 1) not in taken:
                row += 1
            else:
                column += 1


def _road(marks: str) -> Road:
    return Road(
        marks, [Cell(*position, mark) for position, mark in zip(_positions(marks), marks, strict=True)]
    )


def _big_road(results: str, wins: str) -> Road:
    # If the shoe has only ties so far, they get a cell of their own.
    cells = [BigRoadCell(cell.column, cell.row, cell.mark, 0) for cell in _road(wins or results[:1]).cells]
    won = 0
    for result in results:
        if result == "T":
            cells[max(won - 1, 0)].ties += 1
        else:
            won += 1
    return Road(wins, cells)


def _derived_marks(wins: str, gap: int) -> Iterator[Mark]:
    lengths = [length for _, length in streaks(wins)]
    for column, length in enumerate(lengths):
        if column - 1 - gap >= 0:
            yield "R" if lengths[column - 1] == lengths[column - 1 - gap] else "B"
        if column - gap >= 0:
            yield from ("B" if lengths[column - gap] == above else "R" for above in range(1, length))


def _ask(wins: str, win: str) -> dict[str, Mark | None]:
    # Once a road has begun, every win adds a mark to it, so the last mark is the new one.
    return {name: (None, *_derived_marks(wins + win, gap))[-1] for name, gap in GAPS.items()}
