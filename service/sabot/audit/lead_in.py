"""A slice starts at a shoe's commitment, while the shoe before is still being dealt and paid."""

from sabot.event import Event
from sabot.table.events import RoundOpened, ShoeCommitted


class LeadIn:
    """Tells the events of earlier shoes, which a slice cannot replay, from its own."""

    def __init__(self) -> None:
        self.events = 0
        self._first_shoe: int | None = None
        self._first_round: int | None = None

    def holds(self, event: Event) -> bool:
        if self._first_shoe is None and isinstance(event, ShoeCommitted):
            self._first_shoe = event.shoe
        if (shoe := getattr(event, "shoe", None)) is not None:
            is_earlier = self._first_shoe is None or shoe < self._first_shoe
        elif (number := getattr(event, "round", None)) is not None:
            is_earlier = self._first_round is None or number < self._first_round
        else:
            return False
        if self._first_round is None and isinstance(event, RoundOpened) and not is_earlier:
            self._first_round = event.round
        self.events += is_earlier
        return is_earlier
