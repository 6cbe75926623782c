"""Limits failed sign-ins by address, in this process's memory. It runs on the event loop, and so needs no lock.

An address can be shared by a failing caller and honest ones, so it is never locked out:

- Only a request that has failed is refused. A credential that is new to this process is always checked.
- A caller that waits and sends the same request again gets its 401. A page needs that to learn that its session ended.
"""

import time
from collections import OrderedDict
from ipaddress import IPv6Address
from typing import TypeVar

from sabot.app.operators.sign_ins import address_of

WAIT_SECONDS = 1
# Of addresses, and of refused requests. The oldest is forgotten.
MOST_REMEMBERED = 50_000

Key = TypeVar("Key")


def network_of(client: str) -> str:
    """One IPv6 subscriber has a whole /64. Clients without an IP address count as one."""
    address = address_of(client) or ""
    return IPv6Address(address).packed[:8].hex() if ":" in address else address


class SignInLimit:
    """A `request` is a hash of what was asked and by whom, so no credential is kept."""

    def __init__(self, failures_a_minute: int) -> None:
        self._seconds_each = 60 / failures_a_minute if failures_a_minute else 0
        # The time at which each network's allowance will be full again.
        self._whole_at = OrderedDict[str, float]()
        self._wait_until = OrderedDict[int, float]()

    def is_reached(self, network: str) -> bool:
        return self._whole_at.get(network, 0) + self._seconds_each > time.monotonic() + 60

    def must_wait(self, request: int) -> bool:
        return time.monotonic() < self._wait_until.get(request, 0)

    def count_failure(self, network: str, request: int) -> bool:
        """Returns whether the failure is to be answered with 429."""
        now = time.monotonic()
        if not self.is_reached(network):
            _remember(self._whole_at, network, max(self._whole_at.get(network, 0), now) + self._seconds_each)
            return False
        if request not in self._wait_until:
            _remember(self._wait_until, request, now + WAIT_SECONDS)
        elif not self.must_wait(request):
            del self._wait_until[request]
        return request in self._wait_until


def _remember(times: OrderedDict[Key, float], key: Key, at: float) -> None:
    times[key] = at
    times.move_to_end(key)
    if len(times) > MOST_REMEMBERED:
        times.popitem(last=False)
