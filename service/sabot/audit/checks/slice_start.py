"""A slice starts at a shoe's commitment, while the shoe before is still being dealt and paid."""

from sabot.event import Event
from sabot.table.events import BetSettled, RoundOpened, RoundSettled, ShoeCommitted, ShoeShuffled


class SliceStart:
    """Recognises the events in a slice that belong to earlier shoes, and so cannot be replayed.

    Play from earlier shoes must end before the slice's first shuffle, and their payouts before the slice's first
    payout. After that, every event is checked. Otherwise a forger could hide any event by giving it an old round
    number. A late payout is the exception: it can come at any time, so the audit lists it.
    """

    def __init__(self) -> None:
        self.events = 0
        self._first_shoe: int | None = None
        self._first_round: int | None = None
        self._is_playing = self._is_paying = False

    def holds(self, event: Event) -> bool:
        if self._first_shoe is None:
            # If the slice does not start at a commitment, no event counts as earlier, and all are checked.
            self._first_shoe = event.shoe if isinstance(event, ShoeCommitted) else 0
            self._is_playing = self._is_paying = not self._first_shoe
        if isinstance(event, BetSettled | RoundSettled):
            is_own = self._first_round is not None and event.round >= self._first_round
            self._is_paying |= is_own
            is_earlier = not (is_own if getattr(event, "late", False) else self._is_paying)
        else:
            self._is_playing |= isinstance(event, ShoeShuffled)
            shoe = getattr(event, "shoe", 0 if hasattr(event, "round") else self._first_shoe)
            is_earlier = not self._is_playing and shoe < self._first_shoe
        if self._first_round is None and isinstance(event, RoundOpened) and not is_earlier:
            self._first_round = event.round
        self.events += is_earlier
        return is_earlier
