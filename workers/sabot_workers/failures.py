"""Logs the failure of one piece of background work, so that the other pieces still run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sabot.errors import Refusal
from sabot.store.connection import StoreError

log = logging.getLogger("sabot.worker")


@contextmanager
def retried_later(what: str) -> Iterator[None]:
    """Log an error and do not raise it. The work is leased, so it becomes due again when the lease ends."""
    try:
        yield
    except (StoreError, Refusal) as error:
        log.warning("%s will be tried again: %s", what, error)
    except Exception:
        log.exception("%s failed and will be tried again", what)
