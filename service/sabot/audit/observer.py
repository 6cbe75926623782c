"""How reports and searches follow an audit without being part of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sabot.game.coup import Coup
from sabot.log.lines import Record

if TYPE_CHECKING:
    from sabot.audit.rounds import ReplayedRound


class Observer:
    """Sees each event and round once, however many exports hold it. Override what is of interest."""

    def on_record(self, stream: str, record: Record) -> None: ...

    def on_round(self, round_: "ReplayedRound") -> None:
        """It is settled, or the log has nothing more on it."""

    def on_void(self, round_: "ReplayedRound", coup: Coup | None) -> None:
        """`coup` is what would have been dealt, if the log has revealed it."""


class Observers(Observer):
    def __init__(self, observers: Sequence[Observer]) -> None:
        self._observers = observers
        # This one is called for every event, so those that ignore it are left out.
        self._of_records = [each for each in observers if type(each).on_record is not Observer.on_record]
        self.wants_records = bool(self._of_records)

    def on_record(self, stream: str, record: Record) -> None:
        for observer in self._of_records:
            observer.on_record(stream, record)

    def on_round(self, round_: "ReplayedRound") -> None:
        for observer in self._observers:
            observer.on_round(round_)

    def on_void(self, round_: "ReplayedRound", coup: Coup | None) -> None:
        for observer in self._observers:
            observer.on_void(round_, coup)
