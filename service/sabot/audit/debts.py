"""Decides whether what the house still owes is overdue."""

from msgspec.structs import replace

from sabot.audit.histories import Histories
from sabot.audit.manifests import Manifests
from sabot.audit.report import Debt, Report
from sabot.log.streams import Origin


def judge_debts(histories: Histories, manifests: Manifests) -> None:
    report = histories.report
    for origin, history in histories.all().items():
        for _, size, at, debts in history.endings:
            still_at = manifests.still_at(origin, size)
            for debt in debts:
                _judge(debt, max(at, still_at), report)
    # These come from the checks across streams, which end after the last stream.
    for debt in report.debts:
        known_until, stream = 0, debt.if_overdue.stream
        if (owing := Origin.parse(stream)) and (endings := histories[owing].endings):
            known_until = max(endings[-1].at, manifests.still_at(owing, endings[-1].size))
        elif not owing:
            operator = stream.split("/")[:2]
            known_until = max(
                (at for of, at in manifests.whole_at.items() if list(of) == operator), default=0
            )
        _judge(debt, known_until, report)


def _judge(debt: Debt, known_until: int, report: Report) -> None:
    """`known_until` is the latest time at which the house has signed that the debt's stream was no longer."""
    gap = debt.if_in_time
    if known_until > debt.due_by:
        if not report.is_full:
            report.findings.append(debt.if_overdue)
    elif (report.last_at or 0) > debt.due_by:
        message = (
            f"{gap.message}; other files are from after it was due, so verify a newer export of this stream"
        )
        report.unchecked.append(replace(gap, message=message, routine=False))
    else:
        report.unchecked.append(gap)
