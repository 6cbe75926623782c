"""The connection to Redis, and what must be true of the server before money may be kept in it."""

from importlib.resources import files
from typing import Any, cast

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sabot.errors import Unusable

# Whatever the error, a write may or may not have happened.
StoreError = redis.RedisError

TIMEOUT_SECONDS = 3
MIN_VERSION = 7
DURABLE_SETTINGS = {
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
    "maxmemory-policy": "noeviction",
}

_SCRIPTS = ("append", "status", "marks", "checkpoint")


def open_redis(url: str) -> redis.Redis:
    try:
        # No silent resends: the caller decides what an unknown outcome means.
        pool = redis.BlockingConnectionPool.from_url(
            url,
            max_connections=64,
            timeout=TIMEOUT_SECONDS,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
            protocol=2,
        )
        pool.connection_class(**pool.connection_kwargs)
    except (ValueError, TypeError):
        # The error's own text could quote a password.
        raise Unusable(
            "a Redis URL starts with redis://, rediss:// or unix:// and has known options"
        ) from None
    return redis.Redis(connection_pool=pool)


class Store:
    def __init__(self, url: str) -> None:
        client = open_redis(url)
        # redis-py types each reply as possibly awaitable, which would put a cast on every call.
        self.redis: Any = client
        self._scripts = {
            name: client.register_script(files(__package__).joinpath(f"{name}.lua").read_text())
            for name in _SCRIPTS
        }

    def run(self, script: str, keys: list[str], *arguments: bytes | str | int) -> Any:
        return self._scripts[script](keys, arguments)

    def run_each(self, script: str, calls: list[tuple[list[str], bytes]]) -> Any:
        pipeline = self.redis.pipeline(transaction=False)
        for keys, argument in calls:
            self._scripts[script](keys, [argument], pipeline)
        return pipeline.execute()

    def incarnation(self) -> str:
        """Changes whenever the server restarts."""
        return str(self.redis.info("server")["run_id"])

    def version(self) -> str:
        return str(self.redis.info("server")["redis_version"])

    def hazards(self) -> list[str]:
        """The settings under which this server could lose or evict a write."""
        try:
            actual = cast(dict[str, str], self.redis.config_get(*DURABLE_SETTINGS))
        except redis.ResponseError:
            return ["CONFIG GET is refused, so its settings cannot be checked"]
        return [
            f"{name} is {actual.get(name)}, not {wanted}"
            for name, wanted in DURABLE_SETTINGS.items()
            if actual.get(name) != wanted
        ]

    def ping(self) -> None:
        """Fails while the server is down or still loading its file."""
        self.redis.ping()

    def shut_down(self) -> None:
        self.redis.shutdown()
