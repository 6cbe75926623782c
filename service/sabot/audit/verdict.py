"""An audit's outcome as JSON."""

from sabot import __version__
from sabot.audit.report import Report
from sabot.audit.run import Audit
from sabot.audit.unprovable import CANNOT_PROVE

_ALWAYS_COUNTED = (
    "events",
    "shoes",
    "rounds",
    "cards",
    "bets",
    "payouts",
    "late_payouts",
    "rounds_voided",
    "shoes_retired_early",
)


def scope(report: Report) -> dict[str, object]:
    """What a verdict is about, and what it cannot claim."""
    return {
        "coverage": report.coverage,
        "from": report.first_at,
        "to": report.last_at,
        "witnessed_until": report.witnessed_until,
        "operator": report.operator,
        "verifier": __version__,
        "cannot_prove": CANNOT_PROVE,
    }


def verdict(audit: Audit, complete: bool = False, strict: bool = False) -> dict[str, object]:
    report = audit.report
    return {
        "verdict": "pass" if report.passes(complete, strict) else "fail",
        **scope(report),
        "sandbox": report.is_sandbox,
        "findings": report.findings,
        "unchecked": report.unchecked,
        "streams": report.streams,
        "checked": dict.fromkeys(_ALWAYS_COUNTED, 0) | report.checked,
        "voids": audit.voids.summary(),
        "early_ends": audit.early_ends.summary(),
        "cancellations": audit.voids.cancellations(),
        "late_payouts": list(report.late_payouts.values()),
        "retired_early": dict(report.retired_early),
    }
