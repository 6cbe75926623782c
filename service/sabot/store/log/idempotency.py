"""Looks up whether an idempotency key has been used."""

from sabot.errors import Code, Refusal
from sabot.house.idempotency import Idempotency
from sabot.store.connection import Store
from sabot.store.keyspace import Keys


def first_use(idempotency: Idempotency, stored: bytes) -> int:
    """Return the `seq` of the event that answered this request. Refuses a key that was used for another request."""
    request_hash, seq = stored.decode().split(":")
    if request_hash != idempotency.request_hash:
        raise Refusal(Code.IDEMPOTENCY_KEY_REUSED, "this key was used for another request", "Idempotency-Key")
    return int(seq)


def recall(store: Store, operator: str, idempotency: Idempotency | None) -> int | None:
    if idempotency is None:
        return None
    stored = store.of(operator).get(Keys(operator).idempotency(idempotency.key_hash))
    return first_use(idempotency, stored) if stored else None
