"""How long and how large each measurement is, and how repeats become one figure."""

import time
from statistics import median
from typing import NamedTuple


class Scale(NamedTuple):
    repeats: int
    seconds: int
    # Of the old table. The verified logs have a fifth of this, this, and twice this.
    events: int
    # How many rounds in a row a crowd must hold.
    crowd_rounds: int
    # A crowd grows by its target divided by this.
    crowd_steps: int


FULL, QUICK = Scale(5, 3, 1_000_000, 2, 4), Scale(3, 2, 200_000, 1, 2)


class Repeats:
    """Runs the measurements in turn, so that a slow spell of the machine falls on all of them."""

    def __init__(self, scale, **measurements):
        self._runs = [
            {name: measure() for name, measure in measurements.items()} for _ in range(scale.repeats)
        ]

    def median(self, name):
        return median(run[name] for run in self._runs)

    def ratio(self, name, other):
        return median(run[name] / run[other] for run in self._runs)


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
