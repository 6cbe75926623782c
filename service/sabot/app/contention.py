"""Paces a caller that must decide again because another has changed what it read."""

import random
import time
from collections.abc import Iterator

CONTENTION_SECONDS = 10


def attempts() -> Iterator[None]:
    """Go round until the caller leaves. A conflict means that someone else succeeded, so this ends."""
    deadline, tries = time.monotonic() + CONTENTION_SECONDS, 0
    while time.monotonic() < deadline:
        yield
        tries += 1
        if tries > 4:
            time.sleep(random.uniform(0, min(tries, 25) / 1000))
