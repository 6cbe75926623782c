"""A primary, its replicas and three sentinels. The partition drill uses it as it uses a `Cluster`."""

from tests.support.sentinel import NAME, Sentinel, replicated
from tests.support.waiting import until

# Sentinel's own timers in milliseconds, far below their defaults, so that a split takes seconds.
_TIMERS = {
    "info-period": 500,
    "ping-period": 250,
    "ask-period": 200,
    "publish-period": 250,
    "tilt-period": 2000,
    "slave-reconf-timeout": 2000,
    "min-link-reconnect-period": 1000,
}


class Sentinels:
    def __init__(self, folder, cleanup, new_host, replicas, timeout_ms):
        self._servers = replicated(folder, cleanup, 1 + replicas, new_host)
        self._sentinels = [
            Sentinel(folder / f"sentinel-{number}", cleanup, self._servers[0], new_host, 2, timeout_ms)
            for number in range(3)
        ]
        for each in self._sentinels:
            assert each.ask("DEBUG", *(part for timer in _TIMERS.items() for part in timer))
            assert each.ask("SET", NAME, "failover-timeout", 2 * timeout_ms)
        self.variables = {
            "SABOT_REDIS_URL": f"redis://:pw@{NAME}/0",
            "SABOT_SENTINELS": " ".join(each.url for each in self._sentinels),
        }
        self.await_health()

    def voters(self):
        return self._sentinels

    def primaries(self):
        return [server for server in self._servers if server.is_primary()]

    def holders(self, operator):
        """The primary and its replicas."""
        return sorted(self._servers, key=lambda server: not server.is_primary())

    def await_health(self):
        def is_content(sentinel, primary):
            client = sentinel.client
            named = client.sentinel_master(NAME, return_responses=True)
            replicas = client.sentinel_slaves(NAME)
            others = client.sentinel_sentinels(NAME, return_responses=True)
            flags = {flag for each in (named, *replicas, *others) for flag in each["flags"].split(",")}
            knows_all = (named["ip"], len(replicas), len(others)) == (primary.host.address, count, 2)
            return knows_all and not flags & {"s_down", "disconnected", "failover_in_progress"}

        def is_healthy():
            primaries = self.primaries()
            return (
                len(primaries) == 1
                and primaries[0].has_a_replica(count)
                and all(is_content(each, primaries[0]) for each in self._sentinels)
            )

        count = len(self._servers) - 1
        until(is_healthy, 60, 0.1)
