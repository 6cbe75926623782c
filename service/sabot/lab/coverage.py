"""Whether an audit's sources cover the period of a report."""

from datetime import tzinfo

from sabot.audit.explain.extent import Extent
from sabot.audit.explain.search import Period
from sabot.audit.report import Report
from sabot.house.events import LogResumed
from sabot.log.times import show_moment


def why_not_covered(
    extent: Extent, period: Period, audited: Report, zone: tzinfo, goes_on_at: int
) -> str | None:
    """None if they cover it. `goes_on_at` is the time of the first event from the period's last millisecond on."""
    if audited.coverage != "period":
        return extent.why_not_covered(period, audited, zone)
    # The manifests vouch for every stream, so the ends of the slices do not matter.
    first, end = audited.first_at or 0, audited.last_at or 0
    if 0 < period.start < first or period.end <= first:
        return f"the sources begin at {show_moment(first, zone)}"
    if period.start >= end or end < period.end != Period().end:
        return f"the sources end at {show_moment(end, zone)}"
    for _, record, _ in extent.resumptions if period != Period() else ():
        is_loss = isinstance(record.event, LogResumed) and record.event.events_lost
        if is_loss and max(period.start, first) < record.at <= goes_on_at:
            return f"a restore lost events before {show_moment(record.at, zone)}"
    return None
