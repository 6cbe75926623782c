"""Runs the application on granian."""

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

THREADS = 32
STOP_SECONDS = 6


def serve(host: str, port: int, processes: int) -> None:
    """Each process builds its own application from the environment."""
    Granian(
        "sabot.api.application:create_app",
        factory=True,
        interface=Interfaces.WSGI,
        address=host,
        port=port,
        workers=processes,
        blocking_threads=THREADS,
        websockets=False,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=STOP_SECONDS,
        log_level=LogLevels.error,
    ).serve()
