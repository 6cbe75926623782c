"""Narrows an audit's findings to a report's period.

Only a loss that a restore declared belongs to one period. Any other finding puts the whole log in doubt.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from sabot.audit.explain.extent import Resumption
from sabot.audit.explain.search import Period
from sabot.audit.report import Fault, Finding, Gap, Report
from sabot.house.events import LogResumed


class PeriodFindings:
    def __init__(self, audited: Report, period: Period, resumptions: Sequence[Resumption]) -> None:
        self._declared_at = {
            (stream, record.seq): record.at
            for stream, record, _ in resumptions
            if isinstance(record.event, LogResumed) and record.event.events_lost
        }
        own, self.elsewhere = list[Finding](), list[Finding]()
        for finding in audited.findings:
            at = self._time_of(finding)
            (own if at is None or period.holds(at) else self.elsewhere).append(finding)
        resumed_elsewhere = {each.stream for each in resumptions} - {
            each.stream for each in resumptions if period.holds(each.record.at)
        }
        gaps = [
            gap
            for gap in audited.unchecked
            if gap.code != Gap.LOG_RESUMED or gap.stream not in resumed_elsewhere
        ]
        self.report = replace(audited, findings=own, unchecked=gaps)

    def _time_of(self, finding: Finding) -> int | None:
        is_loss = finding.code == Fault.EVENTS_LOST
        return self._declared_at.get((finding.stream, finding.seq or 0)) if is_loss else None

    def details(self, findings: Sequence[Finding]) -> list[dict[str, Any]]:
        return [msgspec.to_builtins(each) | {"at": self._time_of(each)} for each in findings]
