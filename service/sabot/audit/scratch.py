"""What an audit must remember of years of play. Its caller supplies a store that need not fit in memory."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol


class EntryRange(NamedTuple):
    """Consecutive entries of one account in one stream."""

    # Deployment and operator, player and currency, separated by spaces.
    account: str
    first_entry: int
    balance_before: int
    last_entry: int
    balance_after: int
    last_at: int
    # Of the first entry.
    stream: str
    seq: int
    round: int | None
    at: int
    change: int


class Scratch(Protocol):
    def claim(self, value: str, owner: str) -> str:
        """Who first claimed the value."""

    def add_range(self, run: EntryRange) -> None: ...

    def ranges(self) -> Iterator[EntryRange]:
        """By account and first entry."""
