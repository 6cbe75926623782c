"""Sends one message as the Standard Webhooks specification says."""

import hmac
import time
from base64 import b64encode

from sabot.remote.outbound import Networks, Unreachable, post

TIMEOUT_SECONDS = 5


def show_secret(secret: bytes) -> str:
    return "whsec_" + b64encode(secret).decode()


def send(url: str, secret: bytes, message_id: str, body: bytes, allowed: Networks) -> str | None:
    """Returns what went wrong, if anything did."""
    now = str(int(time.time()))
    signature = b64encode(hmac.digest(secret, f"{message_id}.{now}.".encode() + body, "sha256")).decode()
    headers = {"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
    try:
        status, _ = post(url, body, headers, TIMEOUT_SECONDS, allowed)
    except Unreachable as error:
        return str(error)
    return None if 200 <= status < 300 else f"HTTP {status}"
