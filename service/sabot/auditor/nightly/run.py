"""One run of the nightly audit."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from sabot.auditor.kept_checkpoints import locked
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
        tonight, doubts = _fetch(client, folder, choices, monitors, end) if client else (None, [])
        with opened(folder, choices) as nights:
            outcome, alerts, due = None, list[str](), nights.unchecked()
            for night in due:
                outcome = nights.check(night, doubts if night == tonight else (), accept and night == due[-1])
                alerts += outcome.alerts
            if outcome is None:
                return None
            # Such files may have been damaged on their way, and would fail every later night.
            if tonight and not all(each.attributable for each in outcome.audit.report.findings):
                outcome = outcome._replace(night=nights.reject(tonight))
            return outcome._replace(alerts=list(dict.fromkeys(alerts)))


def _fetch(
    client: Client, folder: Path, choices: Choices, monitors: Sequence[Monitor], end: int | None
) -> tuple[Path, list[str]]:
    (nights := folder / "nights").mkdir(exist_ok=True)
    previous = next(map(manifest_of, reversed(list_nights(folder))), None)
    if previous and end is not None and end <= previous.at:
        raise Unusable(f"this folder already reaches {show_moment(previous.at)}")
    # Outside `nights`, so that a download that was killed is never taken for evidence.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".fetching-") as temporary:
        (partial := Path(temporary, "night")).mkdir()
        manifest, silent = fetch_night(client, partial, previous, end, monitors)
        rename_durably(partial, night := nights / name_of(manifest))
    # Any quorum includes a witness that has answered, as long as fewer than a quorum are silent.
    return night, list(map(str, silent)) if len(silent) >= choices.witnesses.quorum else []
