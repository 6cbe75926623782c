"""Runs the application on granian."""

import resource
from contextlib import suppress

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from sabot.app.feed import MAX_WATCHERS

# Started only as they are needed. Watchers and calls to wallets hold theirs for long, and do little.
THREADS = MAX_WATCHERS + 800
STOP_SECONDS = 6


def serve(host: str, port: int, processes: int) -> None:
    """Each process builds its own application from the environment."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (max(soft, 4 * THREADS if hard < 0 else min(4 * THREADS, hard)), hard)
        )
    Granian(
        "sabot.api.application:create_app",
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
    ).serve()
