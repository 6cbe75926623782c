"""Runs the application on granian."""

import fcntl
import os
import resource
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer

from sabot.app.diagnostics import log_as_json
from sabot.app.history.feed import MAX_WATCHERS, end_feeds
from sabot.app.settings import Settings

# Started only as they are needed. Watchers and calls to wallets hold theirs for long, and do little.
THREADS = MAX_WATCHERS + 800
STOP_SECONDS = 6


def serve(host: str, port: int, processes: int) -> None:
    """Each process builds its own application from the environment."""
    settings = Settings.from_environment()
    log_as_json("api", settings.log_level)
    with _sharing_latencies() if settings.metrics_token else nullcontext():
        server_for(f"{__name__}:start_process", host, port, processes).serve()


def server_for(factory: str, host: str, port: int, processes: int) -> MPServer:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (max(soft, 4 * THREADS if hard < 0 else min(4 * THREADS, hard)), hard)
        )
    return MPServer(
        factory,
        factory=True,
        interface=Interfaces.WSGI,
        address=host,
        port=port,
        workers=processes,
        blocking_threads=THREADS,
        backpressure=2 * THREADS,
        websockets=False,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=STOP_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={"handlers": {}, "loggers": {"_granian": {"propagate": True}}},
    )


@contextmanager
def _sharing_latencies() -> Iterator[None]:
    """Each process counts in a mapped file of its own in this folder, and a scrape adds them up."""
    with tempfile.TemporaryDirectory(prefix="sabot-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        # systemd's cleaner of old temporary files spares a folder that is locked.
        fcntl.flock(lock := os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
        try:
            yield
        finally:
            os.close(lock)


def start_process() -> object:
    # Only now: prometheus_client looks for its folder when it is imported.
    from sabot.api.application import create_app

    # On a signal granian waits for every reply to end, and has no hook to say so. It replaces any handler
    # that is set here, but Python also writes each signal's number to this pipe.
    signals, to_wake = os.pipe()
    os.set_blocking(to_wake, False)
    signal.set_wakeup_fd(to_wake, warn_on_full_buffer=False)
    threading.Thread(target=_end_feeds_on_stop, args=[signals], daemon=True).start()
    return create_app()


def _end_feeds_on_stop(signals: int) -> None:
    while os.read(signals, 1)[0] not in (signal.SIGTERM, signal.SIGINT):
        pass
    end_feeds()
