"""The streams of one audit, each across all its epochs."""

from sabot.audit.checks.ledger import LedgerAudit
from sabot.audit.checks.observer import Observers
from sabot.audit.checks.witnessing import Witnessing
from sabot.audit.report import Examiner, Report
from sabot.audit.scratch import Scratch
from sabot.audit.stream_replay import StreamReplay
from sabot.log.cosignatures import Witnesses
from sabot.log.streams import Origin


class Histories:
    def __init__(
        self,
        report: Report,
        scratch: Scratch,
        ledger: LedgerAudit,
        observers: Observers,
        witnesses: Witnesses,
    ) -> None:
        self.report, self._scratch, self._ledger, self._observers = report, scratch, ledger, observers
        self._witnesses = witnesses
        self.witnessing: dict[str, Witnessing] = {}
        self._replays: dict[Origin, StreamReplay] = {}
        self._names: dict[Origin, Origin] = {}
        self._epochs: dict[tuple[str, str], int] = {}

    def __getitem__(self, origin: Origin) -> StreamReplay:
        """All epochs share one replay, so a new epoch is checked against all that was signed before."""
        key = origin.in_any_epoch
        if key not in self._replays:
            self._names[key] = origin
            operator = f"{origin.deployment}/{origin.operator}"
            witnessing = self.witnessing.setdefault(operator, Witnessing(operator, self._witnesses))
            self._replays[key] = StreamReplay(
                origin, self.examiner(origin), self._ledger, witnessing, self._observers
            )
        return self._replays[key]

    def examiner(self, stream: object) -> Examiner:
        return Examiner(self.report, str(stream), self._scratch)

    def see_epoch(self, origin: Origin) -> None:
        self._epochs[origin[:2]] = max(origin.epoch, self.latest(origin).epoch)

    def latest(self, origin: Origin) -> Origin:
        """The same origin, with the highest epoch that any document shows for its operator."""
        return origin._replace(epoch=self._epochs.get(origin[:2], origin.epoch))

    def all(self) -> dict[Origin, StreamReplay]:
        return {self.latest(self._names[key]): each for key, each in self._replays.items()}
