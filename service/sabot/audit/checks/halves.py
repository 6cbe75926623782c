"""Some events are always written together with an event in another stream (docs/books.md).

Each of the two is saved as a `Half`, and the halves are compared at the end.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sabot.audit.report import Examiner, Fault, Report
from sabot.audit.scratch import Half, Scratch
from sabot.house.wallet import Call
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, HOUSE

Handler = Callable[["Reading", Record, Any], None]


@dataclass(slots=True)
class Reading:
    """How far one stream has been read."""

    name: str
    examiner: Examiner
    handlers: Mapping[type, Handler]
    # The last event up to which none is missing.
    seq: int = 0
    at: int = 0
    # How a table's unsettled rounds ended.
    calls: dict[int, Call] = field(default_factory=dict)
    last_round: int = 0


class Halves:
    def __init__(
        self, operator: str, readings: Mapping[str, Reading], report: Report, scratch: Scratch
    ) -> None:
        self._operator, self._readings, self._report, self._scratch = operator, readings, report, scratch

    def add(
        self,
        reading: Reading,
        record: Record,
        other: str,
        what: str,
        terms: str,
        money: tuple[str, int] = ("", 0),
        call: Call | None = None,
    ) -> None:
        where = (*money, reading.examiner.round, record.seq, record.at)
        self._scratch.add_half(Half(self._operator, what, reading.name, other, terms, call, *where))

    def check(
        self, halves: Iterable[Half], complete_to: Mapping[str, int], period: range, adopted: Container[str]
    ) -> None:
        """Takes the halves of one thing, which are known not to be a matching pair.

        `adopted` has the bets whose debits were requested before a slice of the cashier.
        """
        first, *others = halves
        fault = _fault_between({first.stream, first.other})
        if fault == Fault.WRONG_TRANSFER and first.what.rpartition(" ")[2] in adopted:
            return
        stream, other = self._readings[first.stream].examiner.stream, self._readings.get(first.other)
        examiner = Examiner(self._report, stream, self._scratch, first.seq, first.round)
        money = {first.currency: max(each.amount for each in (first, *others))} if first.currency else None
        if others:
            here, there = (f"{each.terms} {each.call or ''}".strip() for each in (first, others[-1]))
            examiner.find(fault, f"{first.what} is not the same in {others[-1].stream}", there, here, money)
        elif (
            (other and other.at > first.at)
            or first.seq <= complete_to.get(stream, 0)
            # The house stream is read only from its first event, so a period need not show its halves.
            or (fault == Fault.WRONG_TRANSFER and first.at in period)
        ):
            examiner.find(fault, f"{first.what} is missing from {first.other}", at_stake=money)


def _fault_between(streams: set[str]) -> Fault:
    if HOUSE not in streams:
        return Fault.WRONG_TRANSFER
    return Fault.WRONG_ADJUSTMENT if CASHIER in streams else Fault.WRONG_SETTING
