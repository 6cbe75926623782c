"""An audit of one operator that takes period after period, and can be judged after each."""

from sabot.audit.evidence import Evidence
from sabot.audit.manifests import Manifests
from sabot.audit.report import Gap, Report
from sabot.audit.run import Audit

# These are said once, when they are read, and stay true.
_LASTING = (Gap.SANDBOX, Gap.STOPPED_EARLY)


class ContinuedAudit(Audit):
    """Read a period, `pause`, and `finish` a copy: that gives the verdict, and leaves this audit able to go on.

    After `move_on`, the next verdict is only about later periods. Without it, that verdict is about both.
    """

    def _finish_stream(self) -> None:
        """A stream goes on in the next period."""

    def pause(self) -> None:
        self.ledger.close_ranges()
        # An idle stream has no file, but its last anchor may have been cosigned since.
        for history in self._histories.all().values():
            history.heads.catch_up()

    def finish(self) -> Report:
        for history in self._histories.all().values():
            if history.is_supplied:
                self._reading = history
                super()._finish_stream()
        return super().finish()

    @property
    def can_go_on(self) -> bool:
        """Once finished: whether every stream has been replayed to the manifest's end, as one history."""
        has_forked = any(each.has_forked for each in self._histories.all().values())
        return self.report.coverage != "partial" and not (has_forked or self._manifests.is_broken)

    def move_on(self) -> dict[str, int]:
        """Forget the periods that were judged. Returns how far each stream has been replayed."""
        report, histories = self.report, self._histories
        lasting = [gap for gap in report.unchecked if gap.code in _LASTING]
        for each in (report.streams, report.findings, report.checked, report.retired_early, self._replayed):
            each.clear()
        report.unchecked, report.late_payouts, report.periods = lasting, {}, {}
        report.first_at = report.last_at = None
        self._manifests = Manifests(histories, self._manifests.latest)
        self._evidence = Evidence(histories, self._manifests)
        self.ledger.move_on()
        for witnessing in histories.witnessing.values():
            witnessing.move_on()
        supplied = {origin.stream: each for origin, each in histories.all().items() if each.is_supplied}
        for history in supplied.values():
            history.move_on()
        return {name: history.replayed_to for name, history in supplied.items()}
