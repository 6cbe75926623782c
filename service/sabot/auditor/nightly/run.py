"""One run of the nightly audit."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from sabot.audit.report import Fault, Finding
from sabot.auditor.kept_checkpoints import SUFFIX, locked
from sabot.auditor.monitors import Monitor
from sabot.auditor.nightly.fetching import fetch_night
from sabot.auditor.nightly.nights import Choices, Outcome, list_nights, manifest_of, name_of, opened
from sabot.errors import Unusable
from sabot.files import rename_durably
from sabot.log.times import show_moment
from sabot.remote.client import Client


def run_night(
    client: Client | None,
    folder: Path,
    choices: Choices,
    monitors: Sequence[Monitor] = (),
    end: int | None = None,
    accept: bool = False,
) -> Outcome | None:
    """Fetch what is new, unless there is no client, and check all after the saved state. None if that is nothing.

    `accept` lets the state go on past what the last night has found.
    """
    with locked(folder):
        alerts = list(_dropped_witnesses(folder)) if client and not monitors else []
        tonight = _fetch(client, folder, monitors, end) if client else None
        with opened(folder, choices) as nights:
            outcome, due = None, nights.unchecked()
            for night in due:
                outcome = nights.check(night, accept and night == due[-1])
                alerts += outcome.alerts
            if outcome is None:
                return None
            # Such files may have been damaged on their way, and would fail every later night.
            if tonight and any(map(_may_be_damage, outcome.audit.report.findings)):
                outcome = outcome._replace(night=nights.reject(tonight))
            return outcome._replace(alerts=list(dict.fromkeys(alerts)))


def _may_be_damage(finding: Finding) -> bool:
    """That a server shows less than it had signed is not attributable either, but the files are its evidence."""
    return not finding.attributable and finding.code != Fault.HISTORY_REWRITTEN


def _dropped_witnesses(folder: Path) -> Iterator[str]:
    if any(any(night.glob(f"*{SUFFIX}")) for night in list_nights(folder)[-1:]):
        yield "the last night asked a witness, and this one was given no --witness"


def _fetch(client: Client, folder: Path, monitors: Sequence[Monitor], end: int | None) -> Path:
    (nights := folder / "nights").mkdir(exist_ok=True)
    previous = next(map(manifest_of, reversed(list_nights(folder))), None)
    if previous and end is not None and end <= previous.at:
        raise Unusable(f"this folder already reaches {show_moment(previous.at)}")
    # Outside `nights`, so that a download that was killed is never taken for evidence.
    shutil.rmtree(partial := folder / ".fetching", ignore_errors=True)
    partial.mkdir()
    try:
        rename_durably(
            partial, night := nights / name_of(fetch_night(client, partial, previous, end, monitors))
        )
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return night
