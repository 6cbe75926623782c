"""Visits all operators, a few at a time."""

from sabot.store.connection import Store
from sabot.store.registry import list_operators


class Rotation:
    def __init__(self, store: Store, count: int) -> None:
        self._store, self._count = store, count
        self._left: list[str] = []

    def next_few(self) -> list[str]:
        left = self._left or list_operators(self._store)
        few, self._left = left[: self._count], left[self._count :]
        return few
