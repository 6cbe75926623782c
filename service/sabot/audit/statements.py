"""What the house has signed about one stream, in whichever files it came."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple


class Statement(NamedTuple):
    # A root, or a line.
    value: bytes
    epoch: int
    source: str


class Resumption(NamedTuple):
    seq: int
    at: int


@dataclass
class Statements:
    """Roots by size and lines by `seq`. A key with no statement asks the replay to make one when it gets there."""

    roots: dict[int, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    lines: dict[int, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    # The `at` of the events at and just after a size of interest.
    times: dict[int, int] = field(default_factory=dict)
    # By the epoch that each begins.
    resumptions: dict[int, Resumption] = field(default_factory=dict)

    def add(self, other: "Statements") -> None:
        for mine, theirs in ((self.roots, other.roots), (self.lines, other.lines)):
            for place, statements in theirs.items():
                mine[place] += statements
        self.times = other.times | self.times
        self.resumptions = other.resumptions | self.resumptions

    def epochs_within(self, size: int) -> list[int]:
        return sorted(epoch for epoch, each in self.resumptions.items() if each.seq <= size)

    def next_resumption(self, epoch: int) -> Resumption | None:
        return min((each for begun, each in self.resumptions.items() if begun > epoch), default=None)
