"""Stops the server's processes promptly, whatever state they are in."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from queue import SimpleQueue

from uvicorn.supervisors import Multiprocess

# For the requests under way. A process that is still there a second later is killed.
DRAIN_SECONDS = 6


def supervise(supervisor: Multiprocess) -> None:
    """Run until SIGTERM or SIGINT, and return when every process has ended.

    uvicorn's supervisor reads its signals only between health checks, which wait a minute for a process that is
    stuck. It then waits for that process with no limit. So it runs on a thread, and this one does the stopping.
    """
    # Unlike an Event, this queue is safe to use in a signal handler.
    ending = SimpleQueue[Exception | None]()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.put(None))

    def run() -> None:
        try:
            supervisor.run()
            ending.put(None)
        except Exception as error:
            ending.put(error)

    threading.Thread(target=run, daemon=True).start()
    failure = ending.get()
    supervisor.should_exit.set()
    deadline = time.monotonic() + DRAIN_SECONDS + 1
    while processes := multiprocessing.active_children():
        for process in processes:
            process.terminate() if time.monotonic() < deadline else process.kill()
        wait([each.sentinel for each in processes], 0.1)
    if failure:
        raise failure


@contextmanager
def starting() -> Iterator[None]:
    """Wraps the start of a serving process. It has no request to finish yet, so SIGTERM ends it at once."""
    draining = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_stop_after, args=[multiprocessing.parent_process()], daemon=True).start()
    yield
    signal.signal(signal.SIGTERM, draining)


def _stop_after(supervisor: BaseProcess) -> None:
    """An orphan would keep its share of the port, and serve old code beside the next server."""
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)
