"""The interface of an audit's temporary storage. Years of play may not fit in memory, so the caller supplies it."""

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
    # The remaining fields describe the first entry.
    stream: str
    seq: int
    round: int | None
    at: int
    change: int


class Scratch(Protocol):
    def claim(self, value: str, owner: str) -> str:
        """Give `value` to `owner`, unless it has an owner already. Returns its first owner."""

    def add_range(self, run: EntryRange) -> None: ...

    def ranges(self) -> Iterator[EntryRange]:
        """All ranges, sorted by account and first entry."""
