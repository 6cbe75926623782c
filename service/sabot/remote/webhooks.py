"""Sends one message as the Standard Webhooks specification says."""

import hmac
import time
from base64 import b64encode
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import NamedTuple

from sabot.remote.outbound import Networks, Unreachable, post

TIMEOUT_SECONDS = 15
MAX_PAUSE_SECONDS = 86_400


class Undelivered(NamedTuple):
    error: str
    # The receiver wants no more messages.
    is_gone: bool = False
    # How long the receiver asked to be left alone.
    pause_ms: int = 0


def show_secret(secret: bytes) -> str:
    return "whsec_" + b64encode(secret).decode()


def send(
    url: str, secret: bytes, message_id: str, body: bytes, allowed: Networks, proxy: str | None
) -> Undelivered | None:
    """Returns what went wrong, if anything did."""
    now = str(int(time.time()))
    signature = b64encode(hmac.digest(secret, f"{message_id}.{now}.".encode() + body, "sha256")).decode()
    headers = {"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
    try:
        reply = post(url, body, headers, TIMEOUT_SECONDS, allowed, proxy)
    except Unreachable as error:
        return Undelivered(str(error))
    if 200 <= reply.status < 300:
        return None
    pause_ms = retry_after_ms(reply.headers.get("Retry-After", ""), time.time())
    return Undelivered(f"HTTP {reply.status}", reply.status == HTTPStatus.GONE, pause_ms)


def retry_after_ms(header: str, now: float) -> int:
    """Read `Retry-After`, which is seconds or a date (RFC 9110, 10.2.3). Anything else asks for no pause."""
    try:
        if header.strip().isdecimal():
            seconds = float(header)
        else:
            date = parsedate_to_datetime(header)
            seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - now
    except (ValueError, OverflowError):
        return 0
    return int(1000 * min(max(seconds, 0), MAX_PAUSE_SECONDS))
