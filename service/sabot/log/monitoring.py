"""What a witness and those who ask it must agree on."""

from hashlib import sha256

# A witness cannot list its logs, so an auditor asks for this many epochs beyond the last that is known.
MAX_EPOCH_STEP = 16


def origin_hash(origin: str) -> str:
    """The name of a log under a witness's monitoring prefix (C2SP tlog-witness)."""
    return sha256(origin.encode()).hexdigest()
