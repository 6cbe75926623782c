"""Sends wins and rollbacks to wallets. Each call has a thread, and each operator has a quota of those threads.

An operator's work in Redis is done in turns: record the answers that have come, then lease as many transfers as
there is room for, and start their calls. Each answer asks for another turn.
"""

import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from sabot.app.money.wallet_outbox import Sending, prepare_transfers, send_transfer
from sabot.app.service import Service
from sabot.store.derived.outbox import Outbox, Result
from sabot_workers.agenda import ScheduleAgenda
from sabot_workers.failures import retried_later

MAX_CALLS = 768
CALLS_PER_WALLET = 64
# The last free threads go only to operators with few open calls, so that dead wallets cannot take them all.
RESERVED_CALLS, FEW_CALLS = 384, 4
# Longer than a call can take. When a lease ends, the process that had it is assumed to be dead.
LEASE_MS = 7000

_TURNS_AT_ONCE = 8
# Answers that come within this time share one append.
_GATHER_MS = 10
_NO_ROOM_MS = 100


class WalletCourier:
    def __init__(self, service: Service, debits: ScheduleAgenda) -> None:
        self._service, self._debits = service, debits
        self._turns, self._calls = ThreadPoolExecutor(_TURNS_AT_ONCE), ThreadPoolExecutor(MAX_CALLS)
        self._lock = threading.Lock()
        self._open = Counter[str]()
        self._results = defaultdict[str, list[Result]](list)
        # The operators that are having a turn, and for each whether it came due again meanwhile.
        self._in_turn: dict[str, bool] = {}

    def dispatch(self) -> None:
        for operator in self._debits.take(0.25):
            with self._lock:
                is_in_turn = self._in_turn[operator] = operator in self._in_turn
            if not is_in_turn:
                self._turns.submit(self._turn, operator)

    def finish(self) -> None:
        """Wait for the running calls, so that an answered call is not sent again. Stop dispatching first."""
        self._turns.shutdown(cancel_futures=True)
        self._calls.shutdown()
        for operator in list(self._results):
            self._record(operator)

    def _turn(self, operator: str) -> None:
        self._record(operator)
        room, sendings = self._reserve(operator), list[Sending | Exception]()
        with retried_later(f"the transfers of {operator}"):
            if not room:
                self._debits.note(operator, _NO_ROOM_MS)
            elif bets := self._debits.lease(operator, LEASE_MS, room):
                sendings = prepare_transfers(self._service, operator, bets)
        self._release(operator, room - len(sendings))
        for sending in sendings:
            self._calls.submit(self._call, operator, sending)
        with self._lock:
            if self._in_turn.pop(operator):
                self._debits.note(operator)

    def _call(self, operator: str, sending: Sending | Exception) -> None:
        with retried_later(f"a transfer of {operator}"):
            if isinstance(sending, Exception):
                raise sending
            self._service.store.unpin()
            result = send_transfer(self._service, operator, sending)
            with self._lock:
                self._results[operator].append(result)
        self._release(operator, 1)
        self._debits.note(operator, _GATHER_MS)

    def _record(self, operator: str) -> None:
        with self._lock:
            results = self._results.pop(operator, [])
        with retried_later(f"the answered transfers of {operator}"):
            self._service.store.unpin()
            Outbox(self._service.store, operator).record_results(results)

    def _reserve(self, operator: str) -> int:
        """Count as open all the calls that the operator may start now, and return how many that is."""
        with self._lock:
            free, mine = MAX_CALLS - self._open.total(), self._open[operator]
            share = max(free - RESERVED_CALLS, FEW_CALLS - mine, 0)
            self._open[operator] += (room := min(CALLS_PER_WALLET - mine, share, free))
            return room

    def _release(self, operator: str, count: int) -> None:
        with self._lock:
            self._open[operator] -= count
            if not self._open[operator]:
                del self._open[operator]
