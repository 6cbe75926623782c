"""One worker process: an RQ worker, and one thread for each background task."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType

from rq import Queue
from rq.exceptions import StopRequested

from sabot.app.diagnostics import lifecycle
from sabot.app.service import Service
from sabot.cli.outcome import UNUSABLE
from sabot.store.connection import Store, StoreError
from sabot.store.formats import NewerFormat
from sabot.store.keyspace import PLAY_QUEUE
from sabot.store.registry import delete_ended_free_play
from sabot.store.unlogged.deployment import refuse_newer_store
from sabot_workers import witness_courier
from sabot_workers.audits import AuditLauncher
from sabot_workers.clock import tick
from sabot_workers.clock_watch import LOOK_SECONDS, ClockWatch
from sabot_workers.dispatcher import Dispatcher
from sabot_workers.failures import log
from sabot_workers.heartbeat import BEAT_SECONDS, Heartbeat
from sabot_workers.jobs import worker_service
from sabot_workers.keeper import ARCHIVE_SECONDS, KEEP_SECONDS, Keeper
from sabot_workers.lookout import SWEEP_SECONDS, WATCH_SECONDS, Lookout
from sabot_workers.program_check import ProgramCheck
from sabot_workers.projecting import PROJECT_SECONDS, project
from sabot_workers.queues import Worker, open_queue
from sabot_workers.wallet_courier import WalletCourier
from sabot_workers.webhook_courier import WebhookCourier

# Less than the eight seconds that `sabot up` gives a process to stop.
STOP_SECONDS = 7

_RESTART_SECONDS = 0.5
_FORMAT_SECONDS = 1
_FREE_PLAY_SWEEP_SECONDS = 60
# How long a computing thread may keep the GIL from another. With Python's 5 ms, a settlement could not send one
# payment to Redis while it calculates the next, and each of the clock's round trips would wait that long.
_SWITCH_SECONDS = 0.0002


class _Worker(Worker):
    def __init__(self, queue: Queue, stop: threading.Event) -> None:
        super().__init__(queue)
        self._stop = stop

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self._stop.set()
        super().request_stop(signum, frame)  # type: ignore[no-untyped-call]


def _repeat(task: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    failing = False
    while not stop.wait(_RESTART_SECONDS if failing else seconds):
        try:
            task()
            failing = False
        except Exception as error:
            if not failing:
                unexpected = not isinstance(error, StoreError)
                log.warning("failing, and will keep trying: %s", error, exc_info=unexpected)
            failing = True


def _leave_a_newer_store(store: Store) -> None:
    """Exit at once, because finishing the work would write to the store. All of it is leased."""
    try:
        refuse_newer_store(store)
    except NewerFormat as error:
        log.error("stopping: %s", error)
        os._exit(UNUSABLE)


def _leave_in_time(stop: threading.Event) -> None:
    stop.wait()
    time.sleep(STOP_SECONDS)
    # Exiting is safe: all work is leased, and becomes due again.
    log.warning("stopping with work unfinished, which another worker will take up")
    os._exit(0)


def _on_stop_signals(stop: threading.Event) -> None:
    """Handle stop signals while the RQ worker is not running, because RQ's handlers are then missing or stale."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())


def work(service: Service) -> None:
    """Work until SIGINT or SIGTERM. Then finish the current job, the running wallet calls and the anchors."""
    stop = threading.Event()
    sys.setswitchinterval(_SWITCH_SECONDS)
    _on_stop_signals(stop)
    threading.Thread(target=_leave_in_time, args=[stop], daemon=True).start()
    lookout, keeper = Lookout(service.store), Keeper(service)
    agendas = lookout.agendas
    wallets = WalletCourier(service, agendas["debits_due"])
    clock = partial(tick, service, agendas["alarms"])
    clock_watch = ClockWatch(service.store)
    # Jobs have connections of their own, which `clock_watch` does not use.
    worker_service().store.read_clocks()
    # Each task with its pause. A task without a pause waits on its agenda.
    tasks: list[tuple[Callable[[], None], float]] = [
        (partial(_leave_a_newer_store, service.store), _FORMAT_SECONDS),
        (lookout.watch, WATCH_SECONDS),
        (lookout.sweep, SWEEP_SECONDS),
        (lookout.admit_operators, 0),
        (wallets.dispatch, 0),
        (Dispatcher(agendas["marks"], open_queue(PLAY_QUEUE, service.settings)).dispatch, 0),
        (clock, 0),
        (WebhookCourier(service, agendas["deliveries_due"]).dispatch, 0.05),
        (AuditLauncher(service, agendas["audit_marks"]).launch, 0.25),
        (partial(delete_ended_free_play, service.store), _FREE_PLAY_SWEEP_SECONDS),
        (partial(project, service), PROJECT_SECONDS),
        (Heartbeat(service.store).beat, BEAT_SECONDS),
        (clock_watch.look, LOOK_SECONDS),
        (clock_watch.write_logs, LOOK_SECONDS),
        (ProgramCheck(service).run_if_due, BEAT_SECONDS),
    ]
    if service.store.archive:
        tasks += [(keeper.save_checkpoints, KEEP_SECONDS), (keeper.archive, ARCHIVE_SECONDS)]
    witnesses = witness_courier.WitnessCourier(service, agendas["anchors_due"])
    if service.settings.witnesses:
        tasks += [(witnesses.dispatch, 0), (witnesses.sweep, witness_courier.SWEEP_SECONDS)]
    threads = {
        task: threading.Thread(target=_repeat, args=[task, seconds, stop], daemon=True)
        for task, seconds in tasks
    }
    for thread in threads.values():
        thread.start()
    while not stop.is_set():
        # RQ's worker can exit during a Redis outage, so this loop starts a new one.
        with suppress(StoreError, StopRequested):
            _Worker(open_queue(PLAY_QUEUE, service.settings), stop).work(logging_level="WARNING")
        _on_stop_signals(stop)
        # Do not use `stop.wait`: the signal handler runs on this thread, and would deadlock on the event's lock.
        time.sleep(0 if stop.is_set() else _RESTART_SECONDS)
    lifecycle.info("sabot-worker: stopping")
    threads[wallets.dispatch].join()
    wallets.finish()
    if service.settings.witnesses:
        threads[clock].join()
        witnesses.finish()
    if service.store.archive:
        # Only this process knows which operators its last jobs have touched.
        threads[keeper.save_checkpoints].join()
        keeper.save_checkpoints(at_once=True)
