"""Starts the stack in order, keeps it running, and stops it in the reverse order."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from sabot.app.service import Service, open_store
from sabot.app.settings import Settings
from sabot.errors import Unusable
from sabot.remote.client import Client
from sabot.stack.children import Child, stop_together
from sabot.stack.first_start import prepare
from sabot.stack.folder import DataFolder, take_lock
from sabot.stack.ports import claim_port, resolve, url_of
from sabot.stack.redis_server import find_server, server_command
from sabot.stack.showroom import Links, close_showroom, open_showroom
from sabot.stack.torn_write import drop_torn_transaction
from sabot.store.connection import Store, StoreError

_API_START_SECONDS = 60
_TICK_SECONDS = 0.05


class Plan(NamedTuple):
    data: Path
    host: str = "127.0.0.1"
    port: int = 0
    processes: int = 2
    workers: int = 1
    secrets_lost: bool = False
    demo: bool = False


class Stack(NamedTuple):
    folder: DataFolder
    url: str
    children: Sequence[Child]
    demo: Links | None

    def supervise(self, tell: Callable[[str], None]) -> NoReturn:
        """Restart any child that dies, until interrupted."""
        while True:
            time.sleep(_TICK_SECONDS)
            for child in self.children:
                if news := child.revive():
                    tell(news)


@contextmanager
def running(plan: Plan, before_workers: Callable[[Service], object] = id) -> Iterator[Stack]:
    folder, address = DataFolder(plan.data), resolve(plan.host)
    with ExitStack() as cleanup:
        redis, settings = start_redis(folder, cleanup)
        port = claim_port(address, plan.port, patience_seconds=2)
        url = url_of(address, port)
        prepare(folder, settings, url, plan.secrets_lost)
        close_showroom(folder, service := Service(settings))
        before_workers(service)

        # -P keeps the working directory, which may hold anything, out of the module path.
        python, environment = [sys.executable, "-P", "-m"], os.environ | folder.variables()
        options = ["--host", address, "--port", str(port), "--processes", str(plan.processes)]
        api = Child("the API", [*python, "sabot", "serve", *options], environment)
        workers = [Child("a worker", [*python, "sabot_workers"], environment) for _ in range(plan.workers)]
        # The API stops first, so that the workers can have its last events cosigned.
        cleanup.callback(stop_together, workers)
        cleanup.callback(stop_together, [api])
        for child in (api, *workers):
            child.start()
        _await_api(api, Client(url))
        yield Stack(
            folder, url, [redis, api, *workers], open_showroom(folder, service, url) if plan.demo else None
        )


def start_redis(folder: DataFolder, cleanup: ExitStack) -> tuple[Child, Settings]:
    """Lock the data folder, and run its Redis until `cleanup` ends."""
    program = find_server()
    folder.create()
    if not take_lock(folder.open_lock("supervisor", cleanup), patience_seconds=1):
        raise Unusable(f"the data folder {folder.path} is in use by another `sabot up`")
    redis_lock = _evict_leftover_redis(folder, cleanup)
    command = server_command(program, folder.redis, folder.choose_socket(cleanup))
    settings = Settings.from_environment(**folder.variables())
    redis = Child(
        "redis", command, keep_open=[redis_lock], before_start=partial(drop_torn_transaction, folder.redis)
    )
    cleanup.callback(stop_together, [redis])
    redis.start()
    _await_redis(redis, folder, open_store(settings))
    return redis, settings


def _evict_leftover_redis(folder: DataFolder, cleanup: ExitStack) -> int:
    """Stop any Redis that outlived its supervisor, and return the lock on its files.

    The new Redis inherits the lock, so two servers never write to the same file.
    """
    lock = folder.open_lock("redis", cleanup)
    deadline = time.monotonic() + 15
    while not take_lock(lock, patience_seconds=0.5):
        if time.monotonic() > deadline:
            raise Unusable(f"the data folder {folder.path} is in use by a Redis server that does not stop")
        with suppress(StoreError):
            Store(folder.variables()["SABOT_REDIS_URL"]).shut_down()
    return lock


def _await_redis(redis: Child, folder: DataFolder, store: Store) -> None:
    """Wait until Redis answers. There is no timeout, because loading a large file is slow."""
    while not redis.has_exited:
        with suppress(StoreError):
            store.redis.ping()
            return
        time.sleep(_TICK_SECONDS)
    log = folder.redis / "redis.log"
    last = log.read_text(errors="replace").strip().splitlines()[-1:] if log.exists() else []
    raise Unusable(f"Redis did not start; see {log}. {''.join(last)}")


def _await_api(api: Child, client: Client) -> None:
    deadline = time.monotonic() + _API_START_SECONDS
    while not client.is_ready():
        if api.has_exited or time.monotonic() > deadline:
            raise Unusable("the API did not start; its own messages are above")
        time.sleep(_TICK_SECONDS)
