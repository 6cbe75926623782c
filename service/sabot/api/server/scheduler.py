"""Decides which waiting request gets a thread next, and refuses those that wait too long.

Operators take turns. Within an operator the lanes go in order of rank, and within a lane the callers take turns.
So under overload an operator's reads are refused first, then its new watchers, and then its bets. No operator,
key or player can starve another.

All of this runs on the event loop, and so needs no lock.
"""

import asyncio
import threading
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

from sabot.app.quotas import this_thread

# A request that has waited this long is refused. The wait also slows a caller that would try again at once.
MAX_WAIT_SECONDS = 2
# Of one caller in one lane.
MAX_WAITING = 1024
PLAYER_WAITING = 32
# Threads that are at work, not counting those that wait for a wallet or a settlement. Deals have their own.
MAX_RUNNING = 64

# A long queue this old is served newest first, because its oldest callers are the likeliest to have given up.
_BEHIND_SECONDS = 0.5


class Lane(IntEnum):
    DEAL = 0
    COMMAND = 1
    BET = 2
    WATCH = 3
    READ = 4


# By lane, the most threads that one operator has at work. More would only queue for the GIL.
TURNS = (4, 4, 8, 2, 3)


class Busy(Exception):
    """The work was not begun."""


class Place(NamedTuple):
    """Where a request queues."""

    operator: str
    caller: str
    lane: Lane
    most_waiting: int = MAX_WAITING


class _Ticket:
    __slots__ = ("has_turn", "place", "queued_at", "result", "timer", "work")

    def __init__(self, place: Place, work: Callable[[], Any], result: asyncio.Future[Any]) -> None:
        self.place, self.work, self.result = place, work, result
        self.queued_at, self.has_turn = time.monotonic(), False
        self.timer: asyncio.TimerHandle | None = None


_Queues = OrderedDict[str, deque[_Ticket]]


class Scheduler:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        # By operator, lane and caller. Whoever was served last is at the end.
        self._waiting = OrderedDict[str, list[_Queues]]()
        self._turns = Counter[tuple[str, Lane]]()
        self._running = Counter[bool]()
        # By operator, the bets under way, also at a wallet. Its reads then get one thread, to leave them the GIL.
        self._bets = Counter[str]()
        self._work = SimpleQueue[_Ticket]()
        self._free_threads = 0

    def run(self, place: Place, work: Callable[[], Any]) -> asyncio.Future[Any]:
        """The result of `work`, done on a thread. The future raises `Busy` if the work got no turn."""
        ticket = _Ticket(place, work, self._loop.create_future())
        if place.operator not in self._waiting and self._has_room(place.operator, place.lane):
            self._start(ticket)
            return ticket.result
        lanes = self._waiting.get(place.operator) or self._waiting.setdefault(
            place.operator, [OrderedDict() for _ in Lane]
        )
        (queue := lanes[place.lane].setdefault(place.caller, deque())).append(ticket)
        ticket.timer = self._loop.call_later(MAX_WAIT_SECONDS, self._refuse, ticket)
        if len(queue) > place.most_waiting:
            self._refuse(queue[0])
        self._dispatch()
        return ticket.result

    def _has_room(self, operator: str, lane: Lane) -> bool:
        most = 1 if lane is Lane.READ and self._bets[operator] else TURNS[lane]
        return self._turns[operator, lane] < most and self._running[lane is Lane.DEAL] < MAX_RUNNING

    def _dispatch(self) -> None:
        while ticket := next(filter(None, map(self._next_of, self._waiting)), None):
            operator, caller, lane, _ = ticket.place
            self._waiting.move_to_end(operator)
            self._waiting[operator][lane].move_to_end(caller)
            self._dequeue(ticket)
            self._start(ticket)

    def _next_of(self, operator: str) -> _Ticket | None:
        for lane, callers in enumerate(self._waiting[operator]):
            if callers and self._has_room(operator, Lane(lane)):
                queue = next(iter(callers.values()))
                is_behind = queue[0].queued_at < time.monotonic() - _BEHIND_SECONDS
                return queue[-1 if is_behind and len(queue) > PLAYER_WAITING else 0]
            if callers and lane >= Lane.BET:
                break
        return None

    def _dequeue(self, ticket: _Ticket) -> None:
        operator, caller, lane, _ = ticket.place
        queue = (lanes := self._waiting[operator])[lane][caller]
        queue.pop() if queue[-1] is ticket else queue.remove(ticket)
        if not queue:
            del lanes[lane][caller]
        if not any(lanes):
            del self._waiting[operator]
        if ticket.timer:
            ticket.timer.cancel()

    def _refuse(self, ticket: _Ticket) -> None:
        self._dequeue(ticket)
        if not ticket.result.done():
            ticket.result.set_exception(Busy())
        self._dispatch()

    def _start(self, ticket: _Ticket) -> None:
        self._count_turn(ticket, 1)
        self._count_bet(ticket, 1)
        if self._free_threads:
            self._free_threads -= 1
        else:
            threading.Thread(target=self._serve, daemon=True).start()
        self._work.put(ticket)

    def _count_turn(self, ticket: _Ticket, change: int) -> None:
        operator, _, lane, _ = ticket.place
        ticket.has_turn = change > 0
        self._running[lane is Lane.DEAL] += change
        self._turns[operator, lane] += change
        if not self._turns[operator, lane]:
            del self._turns[operator, lane]

    def _count_bet(self, ticket: _Ticket, change: int) -> None:
        if ticket.place.lane is Lane.BET:
            self._bets[ticket.place.operator] += change
            if not self._bets[ticket.place.operator]:
                del self._bets[ticket.place.operator]

    def _end_turn(self, ticket: _Ticket) -> None:
        if ticket.has_turn:
            self._count_turn(ticket, -1)
        self._dispatch()

    def _finish(self, ticket: _Ticket, settle: Callable[[Any], None], outcome: object) -> None:
        self._free_threads += 1
        self._count_bet(ticket, -1)
        self._end_turn(ticket)
        if not ticket.result.done():
            settle(outcome)

    def _serve(self) -> None:
        """A thread's whole life."""
        tell_loop = self._loop.call_soon_threadsafe
        while True:
            ticket = self._work.get()
            this_thread.step_aside = partial(tell_loop, self._end_turn, ticket)
            try:
                outcome = (ticket.result.set_result, ticket.work())
            except Exception as error:
                outcome = (ticket.result.set_exception, error)
            if not self._loop.is_closed():
                tell_loop(self._finish, ticket, *outcome)
