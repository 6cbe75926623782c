"""Holds a Redis server's clock to this process's steady clock, so that a step of it does little harm.

An operator's time is the server's, and never decreases. So a wrong time that reaches the log stays there, and each
script that needs the time is sent with bounds (see time.lua):

- `most`: the latest that the server's clock can be without a step. Beyond it the script does not run.
- `least`: the earliest that it can be. After a step back, the operator's time goes on from there.
- `operators_least`: the same for one operator whose log is ahead of the server's clock.

A bound only refuses a script or makes its time later. So none can let a bet in after its deadline. Only steady time is
used, so it does not matter if this host's clock differs from the server's.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from redis import RedisError

from sabot.house.events import LEAST_STEP_MS, ClockStepped

# A smaller step forward is believed at once, because a script may have waited this long for its turn.
SLACK_MS = 5000
# The longest that a step forward must last before it is believed.
DOUBT_MS = 60_000
# The speed of a time that is ahead of the server's clock, which therefore catches up with it.
CATCHING_UP = 0.75

# How much faster one working clock can be than another.
_DRIFT = 0.001
# Unlike Linux's monotonic clock, this goes on while the machine sleeps. On macOS the monotonic clock does.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def steady_ms() -> float:
    return time.clock_gettime(_STEADY) * 1000


class ClockInDoubt(RedisError):
    """The server's clock has jumped forward, and is not believed yet. Nothing was written."""


class _Line(NamedTuple):
    """A time that was `at` when the steady clock was `since`, and has gone on at `speed`."""

    at: float
    since: float
    speed: float

    def when(self, steady: float) -> float:
        return self.at + (steady - self.since) * self.speed


class _Reading(NamedTuple):
    at: int
    # The server told its time between these two times of the steady clock.
    asked: float
    answered: float

    def step_since(self, before: "_Reading") -> ClockStepped | None:
        """None if slow answers can explain the difference."""
        least, most = self.asked - before.answered, self.answered - before.asked
        if least - LEAST_STEP_MS < self.at - before.at < most + LEAST_STEP_MS:
            return None
        return ClockStepped(before.at + int(least + most) // 2, self.at)


class ServerClock:
    def __init__(self) -> None:
        # The steps that no worker has recorded yet.
        self.steps = deque[ClockStepped](maxlen=100)
        self._lock = threading.Lock()
        self._latest: _Reading | None = None
        self._least, self._most = _Line(0, 0, 0), _Line(math.inf, 0, 0)
        self._doubted_since: float | None = None
        self._ahead: dict[str, _Line] = {}

    @property
    def is_doubted(self) -> bool:
        return self._doubted_since is not None

    def note(self, at: int, asked: float) -> None:
        """Take in a time that the server has just told. `asked` is the steady time before it was asked."""
        with self._lock:
            before, reading = self._latest, _Reading(at, asked, steady_ms())
            # Of two readings that overlap, either may be the older.
            if before and asked < before.answered:
                return
            self._latest = reading
            if before and (step := reading.step_since(before)):
                self.steps.append(step)
            if self._doubts(reading):
                return
            self._doubted_since = None
            if at + 1 >= self._least.when(asked):
                self._least = _Line(at, reading.answered, 1 - _DRIFT)
                self._most = _Line(at + 1, asked, 1 + _DRIFT)
            elif self._least.speed != CATCHING_UP:
                self._least = _Line(self._least.when(reading.answered), reading.answered, CATCHING_UP)

    def _doubts(self, reading: _Reading) -> bool:
        """A step forward is believed once it has lasted. A long one also needs this host's clock to agree."""
        step_ms = reading.at - self._most.when(reading.answered)
        if step_ms <= SLACK_MS:
            return False
        self._doubted_since = self._doubted_since or reading.answered
        is_alone = step_ms > DOUBT_MS and reading.at - time.time() * 1000 > DOUBT_MS
        return is_alone or reading.answered - self._doubted_since < min(step_ms, DOUBT_MS)

    def latest(self, operator: str) -> float:
        """The latest that the operator's time is likely to be, without asking the server."""
        steady, ahead = steady_ms(), self._ahead.get(operator)
        return max(self._most.when(steady), ahead.when(steady) if ahead else 0)

    def run(self, operator: str, script: Callable[[list[int]], list[Any]]) -> Any:
        """Call a script that ends with time.lua, with the bounds. Returns the script's own reply."""
        # A refusal can also mean that the script waited long for its turn, or that the step is now believed.
        for _ in range(3):
            asked, ahead = steady_ms(), self._ahead.get(operator)
            most = min(self._most.when(asked) + SLACK_MS, 2**53)
            operators_least = int(ahead.when(asked)) if ahead else 0
            server, *ran = script([int(most), int(self._least.when(asked)), operators_least])
            self.note(server, asked)
            if ran:
                self._follow(operator, server, ran[0], was_held_back=ran[0] < operators_least)
                return ran[1] if ran[1:] else None
            if self.is_doubted:
                break
        raise ClockInDoubt("Redis's clock has jumped forward, so nothing is written. See docs/clocks.md")

    def _follow(self, operator: str, server: int, now: int, was_held_back: bool) -> None:
        steady, ahead = steady_ms(), self._ahead.get(operator)
        if now <= server:
            self._ahead.pop(operator, None)
        # Keep the line if it is still right, because each new one loses the time of a round trip.
        elif not ahead or was_held_back or now > ahead.when(steady):
            self._ahead[operator] = _Line(now, steady, CATCHING_UP)
