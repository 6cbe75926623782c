"""Which times an audit's sources cover, so that "not in these files" is never told as "did not happen"."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

from sabot.audit.checks.observer import Observer, ReplayedRound
from sabot.audit.explain.search import Period
from sabot.audit.report import Report
from sabot.house.events import LogResumed
from sabot.log.lines import Record
from sabot.log.streams import name_of, table_of
from sabot.log.times import show_moment
from sabot.table.events import ShoeCommitted, ShoeShuffled, TableClosed


@dataclass
class _Run:
    """Consecutive events of one stream."""

    # The time from which every round is replayed. It is 0 if the run starts where the stream does.
    start: int
    # A slice starts in the shoe before its first, whose rounds are not replayed.
    is_leading_in: bool
    first_shoe: int | None = None
    last_seq: int = 0
    last_at: int = 0
    is_closed: bool = False


class Resumption(NamedTuple):
    stream: str
    record: Record
    # The time of the stream's event before it.
    after: int


class Extent(Observer):
    def __init__(self) -> None:
        self._runs: dict[str, list[_Run]] = {}
        self._unfinished: dict[tuple[str, int], _Run] = {}
        self.resumptions: list[Resumption] = []

    def on_record(self, stream: str, record: Record) -> None:
        runs, event = self._runs.setdefault(stream, []), record.event
        if not runs or runs[-1].last_seq + 1 != record.seq:
            # A slice of the first shoe starts at event 2, and has event 1 in its header.
            runs.append(_Run(record.at, True) if record.seq > 2 else _Run(0, False))
        run = runs[-1]
        if type(event) is LogResumed:
            self.resumptions.append(Resumption(stream, record, run.last_at))
        run.last_seq, run.last_at = record.seq, record.at
        run.is_closed |= type(event) is TableClosed
        if run.is_leading_in:
            if isinstance(event, ShoeCommitted):
                run.first_shoe = run.first_shoe or event.shoe
            if isinstance(event, ShoeShuffled) and event.shoe == run.first_shoe:
                run.is_leading_in = False
            else:
                run.start = record.at

    def on_round(self, round_: ReplayedRound) -> None:
        if not round_.is_settled and round_.stream in self._runs:
            self._unfinished[round_.stream, round_.number] = self._runs[round_.stream][-1]

    def cut_rounds(self, audited: Report) -> dict[tuple[str, int], int]:
        """The rounds that go on beyond a slice, by stream and number, each with the time at which the slice ends."""
        sizes = _signed_sizes(audited)
        return {key: run.last_at for key, run in self._unfinished.items() if _is_cut(key[0], run, sizes)}

    def why_not_covered(
        self, period: Period, audited: Report, zone: tzinfo, table: str | None = None
    ) -> str | None:
        """None if the sources cover all of the period. A side that is left open asks only for what they have."""
        if period == Period():
            return None
        first, last, sizes = audited.first_at or 0, audited.last_at or 0, _signed_sizes(audited)
        tables = {name: each for name in self._runs if (each := table_of(name_of(name)))}
        wanted = [name for name, each in tables.items() if table in (None, each)]
        # Only a manifest shows that no other table played, before the first event or at all.
        if audited.coverage != "whole":
            if not wanted:
                return f"the sources hold no export of {f'table {table}' if table else 'a table'}"
            if period.end <= first:
                return f"the sources begin at {show_moment(first, zone)}"
        if not _spans(period, 0, last):
            return f"the sources end at {show_moment(last, zone)}"
        for name in wanted:
            spans = []
            for run in self._runs[name]:
                # Without a manifest, this table's export may be older than the other files.
                is_known = (audited.coverage == "whole" or run.is_closed) and not _is_cut(name, run, sizes)
                spans.append((run.start, last if is_known else run.last_at))
            if not any(_spans(period, *each) for each in spans):
                shown = ", ".join(
                    f"from {show_moment(start, zone) if start else 'its start'} to {show_moment(end, zone)}"
                    for start, end in spans[:3]
                )
                return f"the sources hold table {tables[name]} only {shown}"
        return self._loss_in(period, zone)

    def _loss_in(self, period: Period, zone: tzinfo) -> str | None:
        """A restore loses what came between the latest event that any stream kept and the new epoch."""
        epochs: dict[int, list[tuple[Resumption, bool]]] = {}
        for each in self.resumptions:
            if isinstance(event := each.record.event, LogResumed):
                epochs.setdefault(event.epoch, []).append((each, event.events_lost))
        for resumed in epochs.values():
            start, end = max(each.after for each, _ in resumed), min(each.record.at for each, _ in resumed)
            if any(is_lost for _, is_lost in resumed) and period.start < end and start + 1 < period.end:
                return (
                    f"a restore lost events between {show_moment(start, zone)} and {show_moment(end, zone)}"
                )
        return None


def _spans(period: Period, start: int, end: int) -> bool:
    """Whether the times from `start` to `end`, both included, hold the period."""
    first = period.start or min(start, period.end - 1)
    last = max(end, first) if period.end == Period().end else period.end - 1
    return start <= first and last <= end


def _in_any_epoch(origin: str) -> tuple[str, ...]:
    deployment, operator, _, stream = origin.split("/", 3)
    return deployment, operator, stream


def _signed_sizes(audited: Report) -> dict[tuple[str, ...], int]:
    """The largest size that the latest epoch has signed, by stream."""
    ordered = sorted(audited.streams, key=lambda each: (int(each.origin.split("/")[2]), each.size))
    return {_in_any_epoch(each.origin): each.size for each in ordered}


def _is_cut(stream: str, run: _Run, sizes: dict[tuple[str, ...], int]) -> bool:
    return run.last_seq < sizes.get(_in_any_epoch(stream), 0)
