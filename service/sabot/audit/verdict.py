"""An audit's outcome as JSON."""

from sabot.audit.run import Audit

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


def verdict(audit: Audit, complete: bool = False) -> dict[str, object]:
    report = audit.report
    return {
        "verdict": "pass" if report.passes(complete) else "fail",
        "sandbox": report.is_sandbox,
        "findings": report.findings,
        "unchecked": report.unchecked,
        "streams": report.streams,
        "checked": dict.fromkeys(_ALWAYS_COUNTED, 0) | report.checked,
        "voids": audit.voids.summary(),
        "late_payouts": list(report.late_payouts.values()),
        "retired_early": dict(report.retired_early),
    } | report.extras
