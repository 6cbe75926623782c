"""Writes a step of Redis's clock into an operator's log, once."""

from contextlib import suppress

from sabot.app.contention import attempts
from sabot.house.events import LEAST_STEP_MS, ClockStepped
from sabot.log.lines import event_of
from sabot.log.streams import HOUSE
from sabot.store.connection import Store
from sabot.store.derived.house import add_to_house
from sabot.store.log.append import Append, Conflict
from sabot.store.log.streams import Stream

# Every worker logs what it sees. Their readings of one step are at most this far apart, in time and in the stream.
_ECHO_MS, _ECHO_EVENTS = 10_000, 1000


def log_step(store: Store, operator: str, step: ClockStepped) -> None:
    house = Stream(store, operator, HOUSE)
    for _ in attempts():
        size = house.size()
        logged = house.search([ClockStepped], max(size - _ECHO_EVENTS, 0), size)
        if any(_is_same(step, event_of(each, ClockStepped)) for each in logged):
            return
        append = Append(store, operator, None)
        append.expect_size(HOUSE, size, Conflict())
        with suppress(Conflict):
            add_to_house(append, [step]).commit()
            return


def _is_same(one: ClockStepped, other: ClockStepped) -> bool:
    return abs(one.step_ms - other.step_ms) < LEAST_STEP_MS and abs(one.read_at - other.read_at) < _ECHO_MS
