"""A list of a report that stops at a limit."""

from collections.abc import Iterable
from typing import Generic, TypeVar

MAX_ROWS = 10_000
T = TypeVar("T")


class Listing(Generic[T]):
    def __init__(self, rows: Iterable[T] = ()) -> None:
        self.rows: list[T] = []
        self.omitted = 0
        for row in rows:
            self.add(row)

    def add(self, row: T) -> None:
        if len(self.rows) < MAX_ROWS:
            self.rows.append(row)
        else:
            self.omitted += 1
