"""Re-derives who sits where and who holds the shoe."""

from sabot.audit.report import Examiner, Fault
from sabot.errors import Refusal
from sabot.event import Event
from sabot.table import events as e
from sabot.table import seats


class SeatAudit:
    def __init__(self, examiner: Examiner, count: int | None) -> None:
        self._examiner = examiner
        self._seating = seats.Seating(count or 0)
        # The event that must come next, if the previous event requires one.
        self._owed: list[Event] = []

    def check(self, event: Event) -> None:
        owed, self._owed = self._owed, []
        if owed and owed != [event]:
            self._examiner.find(Fault.WRONG_SEATING, "the shoe does not pass to the next seat")
        try:
            self._follow(event, owed)
        except Refusal as refusal:
            self._examiner.find(Fault.WRONG_SEATING, f"{event.type}: {refusal}")

    def _follow(self, event: Event, owed: list[Event]) -> None:
        seating = self._seating
        match event:
            case e.BetPlaced() if seating.seats and not seating.seat_of(event.player_id):
                raise seats.not_seated(event.player_id)
            case e.BettingClosed() if event.seat:
                self._examiner.agrees(Fault.WRONG_SEATING, "the seat that deals", seating.holder, event.seat)
            case e.RoundResolved(winner="player"):
                self._owed = seats.shoe_moves_on(seating, "player_won")
            case e.SeatEvent():
                expected = owed or self._decide(event)
                if expected[:1] == [event]:
                    self._seating, self._owed = seats.evolve_seating(seating, event), expected[1:]
                elif not owed:
                    self._examiner.find(Fault.WRONG_SEATING, f"{event.type} does not follow from the seating")

    def _decide(self, event: e.SeatEvent) -> list[Event]:
        if isinstance(event, e.PlayerSeated):
            return seats.sit(self._seating, event.player_id, event.seat)
        if isinstance(event, e.PlayerLeft):
            return seats.leave(self._seating, event.player_id)
        return seats.shoe_moves_on(self._seating, "passed")
