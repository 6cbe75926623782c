"""The operator's days, weeks and months.

The log holds the zone's offsets from UTC, and not only its name. So the server and every verifier count the same
days, whichever version of the time zone database each has.
"""

from bisect import bisect_left, bisect_right
from datetime import date, datetime, timedelta, tzinfo
from functools import partial
from operator import itemgetter
from typing import Annotated, Literal

from msgspec import Meta

from sabot.event import Value
from sabot.ids import Count

DAY_MS = 86_400_000
LOGGED_DAYS = 20 * 365

Span = Literal["day", "week", "month"]
# From this time on, local time is this many minutes ahead of UTC.
Offset = tuple[Count, Annotated[int, Meta(ge=-12 * 60, le=14 * 60)]]

_EPOCH = date(1970, 1, 1)


class Days(Value, frozen=True):
    """Days are numbered from 1 January 1970. Before the first offset they are those of UTC."""

    time_zone: str = "UTC"
    offsets: tuple[Offset, ...] = ()

    def _offset_ms(self, at: int) -> int:
        count = bisect_right(self.offsets, at, key=itemgetter(0))
        return self.offsets[count - 1][1] * 60_000 if count else 0

    def of(self, at: int) -> int:
        return (at + self._offset_ms(at)) // DAY_MS if self.offsets else at // DAY_MS

    def same_day_until(self, at: int) -> int:
        """The next midnight, or the next change of offset if that is sooner."""
        midnight = (self.of(at) + 1) * DAY_MS - self._offset_ms(at)
        count = bisect_right(self.offsets, at, key=itemgetter(0))
        return min(midnight, self.offsets[count][0]) if count < len(self.offsets) else midnight

    def end_of(self, span: Span, at: int) -> int:
        after = first_day(span, first_day(span, self.of(at)) + {"day": 1, "week": 7, "month": 31}[span])
        # No offset is a day long, so this is before the end.
        at = max(at, (after - 1) * DAY_MS)
        while self.of(at) < after:
            at = self.same_day_until(at)
        return at

    def through(self, at: int) -> tuple[Offset, ...]:
        return self.offsets[: bisect_right(self.offsets, at, key=itemgetter(0))]


UTC_DAYS = Days()


def first_day(span: Span, today: int) -> int:
    """Weeks start on Monday."""
    calendar = _EPOCH + timedelta(today)
    return today - {"day": 0, "week": calendar.weekday(), "month": calendar.day - 1}[span]


def move_to(days: Days, name: str, zone: tzinfo, at: int) -> Days:
    """Follow `zone` from `at` on. Earlier offsets stay, so that every earlier bet keeps its day."""

    def minutes(moment: int) -> int:
        return (datetime.fromtimestamp(moment // 1000, zone).utcoffset() or timedelta()) // timedelta(
            minutes=1
        )

    def differs(before: int, moment: int) -> bool:
        return minutes(moment) != before

    offsets = [*days.through(at - 1), (at, minutes(at))]
    for start in range(at, at + LOGGED_DAYS * DAY_MS, DAY_MS):
        if (has_changed := partial(differs, offsets[-1][1]))(start + DAY_MS):
            changed_at = start + bisect_left(range(start, start + DAY_MS), True, key=has_changed)
            offsets.append((changed_at, minutes(changed_at)))
    return Days(name, tuple(offsets))
