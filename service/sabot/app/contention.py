"""Paces the retries of a command that conflicts with another command."""

import random
import time
from collections.abc import Iterator

CONTENTION_SECONDS = 10


def attempts() -> Iterator[None]:
    """Yield once for each attempt, for at most `CONTENTION_SECONDS`. Later attempts wait for a random time.

    A conflict means that another command succeeded, so the system always makes progress.
    """
    deadline, tries = time.monotonic() + CONTENTION_SECONDS, 0
    while time.monotonic() < deadline:
        yield
        tries += 1
        if tries > 4:
            time.sleep(random.uniform(0, min(tries, 25) / 1000))
