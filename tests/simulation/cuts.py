"""Cuts an operator's history into periods at seeded places, and holds each period to the whole log."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import asdict

from sabot.app.history.exports import export
from sabot.app.history.operator_zip import export_operator
from sabot.audit.explain.search import Period
from sabot.cli.house import learn_house
from sabot.cli.inputs import audit_files
from sabot.lab.report import SignificantEvent
from sabot.lab.reporter import Reporter
from sabot.lab.scope import Scope
from sabot.log.cosignatures import NO_WITNESSES

FIGURES = (
    "totals",
    "days",
    "spots",
    "voids",
    "held",
    "large_wins",
    "significant_events",
    "cancellations",
    "tables",
    "players",
    "early_ends",
    "large_wagers",
)
# What only events before a period can show of one of its significant events.
SHOWN_EARLIER = {"before", "before_unknown", "by_name", "currency"}


def seeded_periods(desk, dice, count):
    """Each starts and ends at an event or just after it. Half are only a few events long."""
    lines = [line for each in desk.exports().values() for line in each.splitlines()[1:]]
    times = sorted({json.loads(line)["at"] + after for line in lines for after in (0, 1)})[:-1]
    for number in range(count):
        first = dice.randrange(len(times) - 1)
        last = dice.randrange(first + 1, min(first + 12, len(times)) if number % 2 else len(times))
        yield Period(times[first], times[last])


def _of_the_period(rows):
    """Without what only the events outside a period show."""
    if not isinstance(rows, list):
        return rows
    outside = {"owed_to_wallet"}
    if rows and isinstance(rows[0], SignificantEvent):
        outside = SHOWN_EARLIER
    kept = [{name: it for name, it in asdict(row).items() if name not in outside} for row in rows]
    return [row for row in kept if any(it for it in row.values() if isinstance(it, int))]


def check_periods(desk, periods, keys, witnesses=NO_WITNESSES):
    """Returns each period's report."""

    def reports(exported, wanted):
        with TemporaryDirectory() as folder:
            (path := Path(folder, "log.zip")).write_bytes(b"".join(desk.do(export_operator, *exported)))
            (house := Path(folder, "house.jsonl")).write_bytes(b"".join(desk.do(export, "house")))
            reporters = [Reporter(Scope(each), learn_house([str(house)], keys, None)) for each in wanted]
            audit = audit_files([str(path)], keys, reporters, witnesses=witnesses)
        return [each.finish(audit.report, strict=True) for each in reporters]

    found = []
    for period, whole in zip(periods, reports([], periods), strict=True):
        (own,), where = reports([period], [period]), f"{period} of {desk.operator}"
        unusual = own.finding_details + [gap for gap in own.unchecked_details if not gap["routine"]]
        assert (own.verdict, own.not_covered, unusual) == ("pass", None, []), (
            f"{where}: {own.not_covered} {unusual}"
        )
        for name in (*FIGURES, "beyond_slice"):
            mine, due = (_of_the_period(getattr(each, name)) for each in (own, whole))
            assert mine == due, f"{where} gives {name} {mine}, and the whole log {due}"
        found.append(own)
    return found
