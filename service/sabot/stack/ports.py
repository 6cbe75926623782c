"""Where the API listens."""

import ipaddress
import socket
import time
from contextlib import suppress

from sabot.errors import Unusable


def resolve(host: str) -> str:
    with suppress(ValueError):
        return str(ipaddress.ip_address(host))
    try:
        return socket.gethostbyname(host)
    except (OSError, UnicodeError):
        raise Unusable(f"cannot find the address of the host {host!r}") from None


def claim_port(address: str, port: int, patience_seconds: float = 0) -> int:
    """Check that nothing listens there; port 0 finds a free one.

    The API's processes share their port, so without this check they would silently share it with another Sabot.
    """
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((address, port))
                return int(probe.getsockname()[1])
        except OSError as error:
            if time.monotonic() >= deadline:
                raise Unusable(f"cannot listen on {address} port {port}: {error.strerror}") from None
        time.sleep(0.05)


def url_of(address: str, port: int) -> str:
    """An address at which this machine reaches the server."""
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
