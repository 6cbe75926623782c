"""Narrows an audit's findings to a report's period.

Only a loss that a restore declared belongs to one period. Any other finding puts the whole log in doubt.
"""

from collections.abc import Sequence
from dataclasses import replace

from sabot.audit.explain.extent import Resumption
from sabot.audit.explain.search import Period
from sabot.audit.report import Finding, Gap, Report


class PeriodFindings:
    def __init__(self, audited: Report, period: Period, resumptions: Sequence[Resumption]) -> None:
        own, self.elsewhere = list[Finding](), list[Finding]()
        for finding in audited.findings:
            (own if finding.at is None or period.holds(finding.at) else self.elsewhere).append(finding)
        resumed_elsewhere = {each.stream for each in resumptions} - {
            each.stream for each in resumptions if period.holds(each.record.at)
        }
        gaps = [
            gap
            for gap in audited.unchecked
            if gap.code != Gap.LOG_RESUMED or gap.stream not in resumed_elsewhere
        ]
        self.report = replace(audited, findings=own, unchecked=gaps)
