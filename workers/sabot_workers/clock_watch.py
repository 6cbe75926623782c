"""Finds steps of each primary's clock, and records each as an incident and in the logs of that primary's operators.

What cannot be written yet, as while the clock is in doubt, waits in memory.
"""

from collections import deque
from contextlib import suppress

from sabot.app.monitoring.clock_steps import log_step
from sabot.app.monitoring.incidents import report
from sabot.errors import Refusal, Unusable
from sabot.house.events import ClockStepped
from sabot.store.connection import Store, StoreError
from sabot.store.node import Node
from sabot.store.registry import list_operators
from sabot.store.unlogged.incidents import Incident
from sabot_workers.failures import log

LOOK_SECONDS = 1


class ClockWatch:
    def __init__(self, store: Store) -> None:
        self._store = store
        # By primary: each step, with the operators whose logs still lack it.
        self._unlogged: dict[Node, deque[tuple[ClockStepped, list[str]]]] = {}

    def look(self) -> None:
        for node in self._store.topology.primaries():
            with suppress(StoreError):
                node.now_ms()
                while node.clock.steps:
                    self._report(node, node.clock.steps[0])
                    node.clock.steps.popleft()

    def _report(self, node: Node, step: ClockStepped) -> None:
        store = self._store
        operators = [each for each in list_operators(store) if store.topology.holder(each) is node]
        report(store, Incident("clock_change", step.read_at, step_ms=step.step_ms, server=node.address))
        log.warning("incident: the clock of %s has stepped by %d ms", node.address, step.step_ms)
        self._unlogged.setdefault(node, deque()).append((step, operators))

    def write_logs(self) -> None:
        """This runs on a thread of its own, because thousands of operators take longer than a short step lasts."""
        for waiting in list(self._unlogged.values()):
            with suppress(StoreError):
                while waiting:
                    self._write(*waiting[0])
                    waiting.popleft()

    def _write(self, step: ClockStepped, operators: list[str]) -> None:
        while operators:
            self._store.unpin()
            # Nothing can be added to the log of an operator that is frozen, or whose creation was cut short.
            with suppress(Refusal, Unusable):
                log_step(self._store, operators[-1], step)
            operators.pop()
