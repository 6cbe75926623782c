"""Recognises a duplicate request by its idempotency key and content."""

from typing import NamedTuple

from sabot import canonical


class Idempotency(NamedTuple):
    """An Idempotency-Key and the request that came with it, as 128-bit hashes."""

    key_hash: str
    request_hash: str

    @classmethod
    def of(cls, key: str, request: object, player_id: str | None = None) -> "Idempotency":
        """Hash a key and its request.

        The key of a request that moves money is scoped to `player_id`, and any other key to the operator.
        """
        return cls(canonical.digest([player_id, key])[:32], canonical.digest(request)[:32])

    @classmethod
    def from_logged(cls, request: str) -> "Idempotency":
        key_hash, request_hash = request.split(":")
        return cls(key_hash, request_hash)

    @property
    def logged(self) -> str:
        """The `request` field of an event."""
        return f"{self.key_hash}:{self.request_hash}"
