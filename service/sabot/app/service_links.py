"""Recognises the variables that Kubernetes sets in every pod for each Service of its namespace.

For a Service named `sabot` or `sabot-redis` they look like settings. Both the name and the value must fit, so that a
setting which does not exist, such as a port for Redis, is still refused.
"""

import re

_ADDRESS = r"([0-9.]+|[0-9a-f.]*:[0-9a-f:.]+)"
_URL = rf"(tcp|udp|sctp)://\[?{_ADDRESS}\]?:[0-9]+"
_PORT = r"PORT_[0-9]+_(TCP|UDP|SCTP)"
_ENDINGS = (
    rf"SERVICE_HOST={_ADDRESS}",
    r"SERVICE_PORT(_\w+)?=[0-9]+",
    rf"(PORT|{_PORT})={_URL}",
    rf"{_PORT}_(PROTO=(tcp|udp|sctp)|PORT=[0-9]+|ADDR={_ADDRESS})",
)
_LINK = re.compile(rf"\w+_({'|'.join(_ENDINGS)})")


def is_service_link(name: str, value: str) -> bool:
    return bool(_LINK.fullmatch(f"{name}={value}"))
