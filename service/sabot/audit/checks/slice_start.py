"""A slice starts at a shoe's commitment, while the shoe before is still being dealt and paid."""

from sabot.event import Event
from sabot.table.events import BetSettled, RoundOpened, RoundSettled, ShoeCommitted, ShoeShuffled


class SliceStart:
    """Tells the events of earlier shoes, which a slice cannot replay, from its own.

    Earlier play ends before the slice's first shuffle, and earlier payouts before its first own. Past those
    points nothing counts as earlier, or a forger could hide anything under an old number. The one exception is a
    late payout, which can come at any time, and which the audit therefore lists.
    """

    def __init__(self) -> None:
        self.events = 0
        self._first_shoe: int | None = None
        self._first_round: int | None = None
        self._is_playing = self._is_paying = False

    def holds(self, event: Event) -> bool:
        if self._first_shoe is None:
            # A slice that starts anywhere else has no lead-in, so every event of it is judged.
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
