"""Downloads each operator's whole log at many instants of a run, as `GET /v1/export` gives it.

It also runs the nightly audit at some of those instants, and at the end cuts the log into periods.
"""

import json
import random
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC
from functools import cache

from sabot.app.history.operator_zip import export_operator
from sabot.auditor.monitors import Monitor
from sabot.auditor.nightly.nights import Choices, list_nights
from sabot.auditor.nightly.run import run_night
from sabot.cli.inputs import audit_files
from sabot.lab.reporter import Reporter
from sabot.lab.scope import Scope
from sabot.log.cosignatures import Witnesses
from sabot.remote.client import Refused
from tests.simulation.cuts import check_periods, seeded_periods
from tests.simulation.play import passing_failures
from tests.support.desk import DirectClient

# Odd numbers, so that the exports fall in step with no pattern of the play.
_EVERY = {"step": 17, "command": 29, "settlement": 23, "transfer": 7}


class Inspector:
    def __init__(self, folder):
        self._folder, self._client = folder, cache(lambda play: DirectClient(play.desk()))
        # By operator: each zip, oldest first.
        self.exports = defaultdict(list)
        self._seen = Counter()

    def pass_by(self, play, moment):
        """`moment` is "step", between two steps, or the kind of the append that is about to be made."""
        self._seen[play.operator, moment] += 1
        if self._seen[play.operator, moment] % _EVERY[moment] == 1:
            self.export(play)

    def export(self, play):
        with passing_failures(), play.mishaps.calm():
            self.exports[play.operator].append(b"".join(play.desk().do(export_operator)))
            if len(self.exports[play.operator]) % 3 == 1 and not play.deployment.witness.fault:
                self._night(play)

    def _night(self, play):
        monitor = Monitor.parse(play.deployment.witness.setting)
        choices = Choices([play.service.signer.verifier_key], Witnesses.of([monitor.key]), UTC, {})
        # A restart of Redis can end a download.
        with suppress(Refused):
            outcome = run_night(self._client(play), self._folder / play.operator, choices, [monitor])
            report = outcome.audit.report
            # The log is not witnessed until its first cosignature, nor while the witness has lost its state.
            is_held = str(play.service.origin(play.operator, 1, "anchors")) in play.deployment.witness.latest
            allowed = {"beacon_timing", *["not_witnessed"] * (not (report.witnessed_until and is_held))}
            unusual = [gap for gap in report.unchecked if not (gap.routine or gap.code in allowed)]
            assert (report.findings, unusual) == ([], [])
            return outcome

    def finish(self, play):
        """Returns how many nights there were."""
        (desk := play.desk()).witness()
        self.export(play)
        assert self._night(play).audit.report.witnessed_until
        keys, reporter = [str(play.service.signer.verifier_key)], Reporter(Scope())
        (whole := self._folder / "whole.zip").write_bytes(self.exports[play.operator][-1])
        due = reporter.finish(audit_files([str(whole)], keys, [reporter]).report)
        days = [
            json.loads(path.read_text())
            for path in (self._folder / play.operator / "reports").glob("*-*-*.json")
        ]
        for name in ("bets", "staked", "paid", "deposited", "withdrawn"):
            assert sum(each[name] for day in days for each in day["totals"]) == getattr(
                due.totals[0], name
            ), name
        check_periods(desk, list(seeded_periods(desk, random.Random(play.seed), 4)), keys)
        return len(list_nights(self._folder / play.operator))
