"""Calls to addresses that an admin has set. It never reaches a private network unasked, nor follows a redirect."""

import socket
import ssl
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

Networks = Sequence[IPv4Network | IPv6Network]

MAX_REPLY_BYTES = 64 * 1024

# These carry an IPv4 address inside, which may be a private one.
_TUNNELS = tuple(map(ip_network, ("::/96", "::ffff:0:0/96", "64:ff9b::/96", "2002::/16")))


class Unreachable(Exception):
    """The address is refused, or no whole answer came. In the second case the request may have arrived."""


def resolve(url: str, allowed: Networks) -> tuple[str, int]:
    """The address to connect to, once every address of the host has passed."""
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
    return str(min(found, key=lambda each: each.version)), port


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def post(
    url: str, body: bytes, headers: Mapping[str, str], seconds: float, allowed: Networks
) -> tuple[int, bytes]:
    return _call("POST", url, body, {"Content-Type": "application/json", **headers}, seconds, allowed)


def get(url: str, seconds: float, allowed: Networks) -> tuple[int, bytes]:
    return _call("GET", url, None, {"User-Agent": "sabot"}, seconds, allowed)


def _call(
    method: str, url: str, body: bytes | None, headers: Mapping[str, str], seconds: float, allowed: Networks
) -> tuple[int, bytes]:
    # Connecting to the address that was checked leaves a name no chance to change in between.
    address, parts = resolve(url, allowed), urlsplit(url)
    try:
        with socket.create_connection(address, seconds) as plain, plain.dup() as handle:
            # A socket's own timeout starts again with every byte.
            deadline = threading.Timer(seconds, _hang_up, [handle])
            deadline.start()
            try:
                with closing(HTTPConnection(parts.netloc)) as connection:
                    connection.sock = (
                        _tls().wrap_socket(plain, server_hostname=parts.hostname)
                        if parts.scheme == "https"
                        else plain
                    )
                    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
                    connection.request(method, target, body, headers)
                    response = connection.getresponse()
                    return response.status, response.read(MAX_REPLY_BYTES)
            finally:
                deadline.cancel()
    except (OSError, HTTPException, UnicodeError) as error:
        raise Unreachable(f"no answer ({type(error).__name__})") from None


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
