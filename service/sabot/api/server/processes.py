"""Starts the server's processes."""

import fcntl
import gc
import os
import resource
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple, cast

import uvicorn
from uvicorn.supervisors import Multiprocess

from sabot.api.server.connections import IDLE_SECONDS, MAX_CONNECTIONS, SPARE_FILES, Connection
from sabot.api.server.stopping import DRAIN_SECONDS, starting, supervise
from sabot.app.diagnostics import log_as_json
from sabot.app.settings import Settings


class _SharedPort(NamedTuple):
    """Becomes a socket of its own in each process, so that the kernel spreads the connections evenly."""

    host: str
    port: int

    def __reduce__(self) -> tuple[object, ...]:
        return _listen, tuple(self)


def _listen(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
        listener.setsockopt(socket.SOL_SOCKET, option, 1)
    # The kernel would hold megabytes for each slow reader, and so hide whether that reader makes progress.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 64 * 1024)
    listener.bind((host, port))
    return listener


def _trusted(settings: Settings) -> list[str]:
    """A server that listens on `::` sees an IPv4 proxy as ::ffff:10.0.0.1, so list that form too."""
    mapped = (
        f"::ffff:{it.network_address}/{96 + it.prefixlen}"
        for it in settings.trusted_proxies
        if it.version == 4
    )
    return [*map(str, settings.trusted_proxies), *mapped]


def serve(host: str, port: int, processes: int) -> None:
    """Each process builds its own application from the environment."""
    settings = Settings.from_environment()
    log_as_json("api", settings.log_level)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_CONNECTIONS + SPARE_FILES
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (max(soft, wanted if hard < 0 else min(wanted, hard)), hard)
        )
    listeners = [cast(socket.socket, _SharedPort(host, port))]
    with _sharing_latencies() if settings.metrics_token else nullcontext():
        supervise(Multiprocess(configure(settings, processes), listeners))


def configure(settings: Settings, processes: int) -> uvicorn.Config:
    return uvicorn.Config(
        f"{__name__}:start_process",
        factory=True,
        workers=processes,
        loop="uvloop",
        http=Connection,
        ws="none",
        lifespan="off",
        backlog=4096,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=60,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=_trusted(settings),
        server_header=False,
        access_log=False,
        log_config=None,
        log_level="error",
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


@starting()
def start_process() -> object:
    # Imported only now, because prometheus_client looks for its folder when it is imported.
    from sabot.api.application import create_app
    from sabot.api.server.gateway import Gateway
    from sabot.app.service import Service

    (service := Service(Settings.from_environment())).store.read_clocks()
    gateway = Gateway(create_app(service))
    Connection.on_shutdown = gateway.end_streams
    # Each full collection stops every request, and thousands of connections make it long. So collect rarely.
    gc.freeze()
    gc.set_threshold(50_000)
    return gateway
