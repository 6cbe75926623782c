"""HTTP calls to URLs that an admin has set.

Private networks are refused unless they are allowed, and redirects are not followed.
"""

import logging
import socket
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from http.client import HTTPException, HTTPResponse
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, NewConnectionError

Networks = Sequence[IPv4Network | IPv6Network]

# Only for an address that the host's own administrator gave. Never for a tenant's.
ANYWHERE = (ip_network("0.0.0.0/0"), ip_network("::/0"))

MAX_REPLY_BYTES = 64 * 1024
MAX_POOLS = 32
MAX_POOL_CONNECTIONS = 128
# An older connection is replaced: its host may have moved, or a firewall may have forgotten it.
MAX_CONNECTION_SECONDS = 60

# These carry an IPv4 address inside, which may be a private one.
_TUNNELS = tuple(map(ip_network, ("::/96", "::ffff:0:0/96", "64:ff9b::/96", "2002::/16")))

# This thread's call: its `deadline`, and whether it `may_resend`. urllib3 cannot pass them down to the socket.
_current = threading.local()

# Silence urllib3's warning about a malformed reply. It shows the URL, which may contain a webhook's secret.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)


class Unreachable(Exception):
    """The address is refused, or no whole answer came. In the second case the request may have arrived."""


class ProxyRefused(OSError):
    """The proxy opened no tunnel."""


class Reply(NamedTuple):
    status: int
    content: bytes
    headers: Mapping[str, str]  # looked up in any case
    # The peer may also have got, and applied, an earlier copy of the request.
    was_resent: bool = False


def resolve(url: str, allowed: Networks) -> list[tuple[str, int]]:
    """Return the addresses of the URL's host, IPv4 first. Raises `Unreachable` if any of them is not allowed."""
    try:
        parts = urlsplit(url)
        if (
            parts.scheme not in ("http", "https")
            or not parts.hostname
            or "@" in parts.netloc
            or parts.fragment
        ):
            raise ValueError
        port = parts.port or (443 if parts.scheme == "https" else 80)
        found = [
            ip_address(each[4][0])
            for each in socket.getaddrinfo(parts.hostname, port, type=socket.SOCK_STREAM)
        ]
    except ValueError:
        raise Unreachable("must be an http or https URL without a user or a fragment") from None
    except OSError:
        raise Unreachable("its host cannot be found") from None
    for address in (each for each in found if not any(each in network for network in allowed)):
        if not address.is_global or address.is_multicast or any(address in tunnel for tunnel in _TUNNELS):
            raise Unreachable("is a private address, and not in SABOT_ALLOWED_NETWORKS")
        if parts.scheme != "https":
            raise Unreachable("must be https, outside SABOT_ALLOWED_NETWORKS")
    return [(str(each), port) for each in sorted(found, key=lambda each: each.version)]


def post(
    url: str,
    body: bytes,
    headers: Mapping[str, str],
    seconds: float,
    allowed: Networks,
    proxy: str | None = None,
) -> Reply:
    return _call("POST", url, body, {"Content-Type": "application/json", **headers}, seconds, allowed, proxy)


def get(url: str, seconds: float, allowed: Networks) -> tuple[int, bytes]:
    return _call("GET", url, None, {}, seconds, allowed)[:2]


def _call(
    method: str,
    url: str,
    body: bytes | None,
    headers: Mapping[str, str],
    seconds: float,
    allowed: Networks,
    proxy: str | None = None,
) -> Reply:
    """If a kept connection fails before any byte of the reply, the call is sent once more on a new one."""
    _current.deadline, _current.may_resend = time.monotonic() + seconds, True

    def send(pool: HTTPConnectionPool) -> Reply:
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        sent = {"Host": parts.netloc, "User-Agent": "sabot", **headers}
        with pool.urlopen(method, target, body, sent, redirect=False, preload_content=False) as reply:
            # Only a reply that is read to its end returns its connection to the pool. A 1xx has more to follow.
            content = reply.read(MAX_REPLY_BYTES, decode_content=False) if reply.status >= 200 else b""
            return Reply(reply.status, content, reply.headers)

    try:
        parts = urlsplit(url)
        origin = parts._replace(path="", query="").geturl()
        try:
            return send(_kept_pool(origin, tuple(allowed), proxy))
        except HTTPError:
            if not _current.may_resend or time.monotonic() >= _current.deadline:
                raise
        # Use a new pool, because the peer may have closed the other kept connections too.
        with _new_pool(origin, allowed, proxy) as pool:
            return send(pool)._replace(was_resent=True)
    except (HTTPError, ValueError) as error:
        raise Unreachable(f"no answer ({type(error.__context__ or error).__name__})") from None


def _new_pool(origin: str, allowed: Networks, proxy: str | None) -> HTTPConnectionPool:
    class Connection(HTTPConnection):
        def connect(self) -> None:
            _current.may_resend, self.expires_at = False, time.monotonic() + MAX_CONNECTION_SECONDS
            try:
                self.sock = _connect(origin, allowed, proxy)
            except OSError as error:
                raise NewConnectionError(self, str(error)) from error

        @property
        def is_connected(self) -> bool:
            return super().is_connected and time.monotonic() < self.expires_at

    # `_connect` chooses the address and starts TLS, so the pool's own host is only a label.
    pool = HTTPConnectionPool("peer", maxsize=MAX_POOL_CONNECTIONS, retries=False)
    pool.ConnectionCls = Connection
    return pool


# `allowed` is part of the key, so a caller never gets a connection that only a wider list allows.
_kept_pool = lru_cache(MAX_POOLS)(_new_pool)


def _connect(origin: str, allowed: Networks, proxy: str | None) -> socket.socket:
    # Connect to the checked IP address and not to the name, so that DNS rebinding cannot bypass the check.
    addresses, parts = resolve(origin, allowed), urlsplit(origin)
    while True:
        address = addresses.pop(0)
        try:
            # An address that stays silent must leave time for the next one.
            seconds = _seconds_left() / (2 if addresses else 1)
            connected = (
                _tunnel(proxy, address, seconds) if proxy else socket.create_connection(address, seconds)
            )
            break
        except OSError:
            if not addresses:
                raise
    plain = _Socket(fileno=connected.detach())
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    plain.settimeout(_seconds_left())
    return _tls().wrap_socket(plain, server_hostname=parts.hostname) if parts.scheme == "https" else plain


def _tunnel(proxy: str, address: tuple[str, int], seconds: float) -> socket.socket:
    """Connect through an HTTP proxy. It is given the checked IP address, so it makes no lookup of its own."""
    parts, (host, port) = urlsplit(proxy), address
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}", "User-Agent: sabot"]
    if parts.username:
        login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        lines.append(f"Proxy-Authorization: Basic {b64encode(login).decode()}")
    with socket.create_connection((parts.hostname, parts.port or 80), seconds) as connected:
        connected.settimeout(min(seconds, _seconds_left()))
        connected.sendall("\r\n".join([*lines, "", ""]).encode())
        with HTTPResponse(connected, method="CONNECT") as reply, suppress(HTTPException):
            reply.begin()
            if 200 <= reply.status < 300:
                return connected.dup()
    raise ProxyRefused


def _seconds_left() -> float:
    if (left := float(_current.deadline - time.monotonic())) <= 0:
        raise TimeoutError
    return left


class _Socket(socket.socket):
    """A socket that enforces the deadline of the whole call. A normal timeout restarts with every byte."""

    def sendall(self, *arguments: Any) -> None:
        self.settimeout(_seconds_left())
        super().sendall(*arguments)

    def recv_into(self, *arguments: Any, **options: Any) -> int:
        self.settimeout(_seconds_left())
        if size := super().recv_into(*arguments, **options):
            _current.may_resend = False
        return size


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.sslsocket_class = type("_TlsSocket", (_Socket, ssl.SSLSocket), {})
    return context
