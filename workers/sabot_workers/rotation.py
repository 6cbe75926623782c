"""Visits all operators, a few at a time."""

from collections.abc import Callable

from sabot.store.connection import Store
from sabot.store.registry import list_operators


class Rotation:
    def __init__(
        self, store: Store, count: int, listing: Callable[[Store], list[str]] = list_operators
    ) -> None:
        self._store, self._count, self._listing = store, count, listing
        self._left: list[str] = []

    def next_few(self) -> list[str]:
        left = self._left or self._listing(self._store)
        few, self._left = left[: self._count], left[self._count :]
        return few
