"""Holds an operator's streams to its anchors, and works out how long their events waited for a quorum."""

from collections.abc import Iterator

from sabot.audit.report import Examiner, Fault, Gap
from sabot.audit.scratch import AnchoredHead
from sabot.log.cosignatures import MAX_UNWITNESSED_MS, ROUNDING_MS, SKEW_MS, Witnesses
from sabot.log.merkle import Tree
from sabot.log.times import show_moment

_MAX_NAMED = 5


class Witnessing:
    """What the witnesses vouch for, across all of one operator's streams."""

    def __init__(self, operator: str, witnesses: Witnesses) -> None:
        self.operator, self.witnesses = operator, witnesses
        # Anchors from a file that the house did not sign must neither accuse it nor vouch for it.
        self.is_sound = True
        self.anchored: set[str] = set()
        # When the anchors that were given begin. No earlier event could be cosigned before then.
        self.since: int | None = None
        self.first_quorum_at: int | None = None
        self._until: int | None = None
        # By stream: the time of its first event that no quorum covers.
        self.waiting: dict[str, int] = {}
        self._lapses: list[tuple[int, int]] = []
        self._earliest: int | None = None
        self._ahead_ms = 0

    def cover(self, head: AnchoredHead, cosigned_at: int, last_at: int) -> None:
        """A quorum has cosigned a stream up to `head`, whose last event has the time `last_at`."""
        self._until = max(self._until or 0, min(head.at, cosigned_at + ROUNDING_MS + SKEW_MS))
        if (first_at := self.waiting.pop(head.stream, None)) is not None:
            self._earliest = min(first_at, self._earliest or first_at)
            self._ahead_ms = max(self._ahead_ms, last_at - cosigned_at)
            self._wait(first_at, cosigned_at, self._lapses)

    def _wait(self, start: int, end: int, lapses: list[tuple[int, int]]) -> None:
        if end - (start := max(start, self.since or 0)) > MAX_UNWITNESSED_MS:
            _join(lapses, start, end)

    def finish(self, examiner: Examiner, now: int) -> int | None:
        """Returns `witnessed_until`. `now` is the latest time that the audit covers."""
        warn_of_weak_quorum(self.witnesses, examiner)
        first_waiting = min(self.waiting.values(), default=now + 1)
        if self._until is None:
            if self.since and now < self.since <= (self.first_quorum_at or 0) + MAX_UNWITNESSED_MS:
                self._name_the_start(self.since, examiner)
            elif first_waiting <= now:
                message = "no quorum of the given witnesses has cosigned any of this log"
                examiner.leave_unchecked(Gap.NOT_WITNESSED, message)
            return None
        lapses, joined = list(self._lapses), list[tuple[int, int]]()
        self._wait(first_waiting, now, lapses)
        for lapse in sorted(lapses):
            _join(joined, *lapse)
        if joined:
            named = ", ".join(
                f"{show_moment(start)} to {show_moment(end)}" for start, end in joined[:_MAX_NAMED]
            )
            message = (
                f"{len(joined)} time(s), play had no quorum for over {MAX_UNWITNESSED_MS // 1000} s, "
                f"so it could have been backdated or rewritten: {named}"
            )
            examiner.leave_unchecked(Gap.NOT_WITNESSED, message)
        if self._ahead_ms > MAX_UNWITNESSED_MS:
            message = (
                f"an event is dated {self._ahead_ms // 1000} s after its cosignature, so a clock is wrong"
            )
            examiner.leave_unchecked(Gap.NOT_WITNESSED, message)
        start = max(self._earliest or now, examiner.period.start)
        if self.since and self.since - start > MAX_UNWITNESSED_MS:
            self._name_the_start(self.since, examiner)
        return min(self._until, first_waiting - 1, now)

    def _name_the_start(self, since: int, examiner: Examiner) -> None:
        message = f"the anchors begin at {show_moment(since)}; earlier times are only the house's word"
        examiner.leave_unchecked(Gap.NOT_WITNESSED, message, routine=True)

    def move_on(self) -> None:
        self._lapses, self._ahead_ms = [], 0


def warn_of_weak_quorum(witnesses: Witnesses, examiner: Examiner) -> None:
    if witnesses.can_split:
        message = (
            f"WARNING: a quorum of {witnesses.quorum} is not more than half of {len(witnesses.keys)} witnesses, "
            "so two quorums could have cosigned two histories"
        )
        examiner.leave_unchecked(Gap.WEAK_QUORUM, message, routine=True)


def _join(spans: list[tuple[int, int]], start: int, end: int) -> None:
    if spans and spans[-1][0] <= start <= spans[-1][1]:
        spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
    else:
        spans.append((start, end))


class Heads:
    """Walks along one stream's anchored heads while the stream is read."""

    def __init__(self, witnessing: Witnessing, stream: str, examiner: Examiner) -> None:
        self._witnessing, self._stream, self._examiner = witnessing, stream, examiner
        self._passed = 0
        self._rest: Iterator[AnchoredHead] | None = None
        self.upcoming: AnchoredHead | None = None
        # The latest head that was passed without a quorum, with the time of its last event; and that of the next.
        self._uncosigned: tuple[AnchoredHead, int] | None = None
        self._next_at: int | None = None

    def skip_to(self, size: int) -> None:
        """The replay starts anew after `size` events."""
        self._passed = size - 1
        self._witnessing.waiting.pop(self._stream, None)

    def open(self) -> None:
        witnessing = self._witnessing
        self.catch_up()
        if witnessing.is_sound:
            self._rest = self._examiner.scratch.heads(witnessing.operator, self._stream, self._passed)
            self._advance()

    def catch_up(self) -> None:
        """A continued audit can read a head's cosignature after it has passed that head."""
        if self._uncosigned and self._witnessing.is_sound:
            head, last_at = self._uncosigned
            if (cosigned_at := self._examiner.scratch.quorum_at(head.operator, head.seq)) is not None:
                self._witnessing.cover(head, cosigned_at, last_at)
                self._uncosigned = None
                if self._next_at is not None:
                    self.see(self._next_at)

    def close(self) -> None:
        self._rest = None
        self._advance()

    def _advance(self) -> None:
        self.upcoming = next(self._rest, None) if self._rest else None
        self._examiner.cosigned_at = self.upcoming.cosigned_at if self.upcoming else None

    def see(self, at: int) -> None:
        """Call with the time of the first of each batch of new events."""
        self._witnessing.waiting.setdefault(self._stream, at)
        self._next_at = self._next_at or at

    def contradicted(self, tree: Tree, last_at: int) -> Iterator[AnchoredHead]:
        """Pass the heads up to this tree's size. Yields those that give another root for it."""
        while (head := self.upcoming) and head.size <= tree.size:
            self._passed = head.size
            self._advance()
            if head.size < tree.size:
                continue
            if head.root != tree.root():
                yield head
                continue
            if last_at > head.at:
                message = f"anchor {head.seq} holds this event, but is {last_at - head.at} ms older"
                self._examiner.find(Fault.WRONG_ANCHOR, message, head.at, last_at)
            self._uncosigned, self._next_at = (head, last_at) if head.cosigned_at is None else None, None
            if head.cosigned_at is not None:
                self._witnessing.cover(head, head.cosigned_at, last_at)
