"""Sabot's two kinds of error: `Refusal` for a request, and `Unusable` for a file, setting or store."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum, auto


class Code(StrEnum):
    """Why a request was refused. Programs switch on these values, so they never change."""

    # The HTTP status that goes with it.
    status: int

    def __new__(cls, value: str, status: int = 0) -> "Code":
        code = str.__new__(cls, value)
        code._value_, code.status = value, status
        return code

    MALFORMED_REQUEST = auto(), 400
    IDEMPOTENCY_KEY_MISSING = auto(), 400
    UNAUTHORIZED = auto(), 401
    FORBIDDEN = auto(), 403
    SECOND_ADMIN_NEEDED = auto(), 403
    ROUTE_NOT_FOUND = auto(), 404
    TABLE_NOT_FOUND = auto(), 404
    ROUND_NOT_FOUND = auto(), 404
    BET_NOT_FOUND = auto(), 404
    SHOE_NOT_FOUND = auto(), 404
    AUDIT_NOT_FOUND = auto(), 404
    PLAYER_NOT_FOUND = auto(), 404
    KEY_NOT_FOUND = auto(), 404
    SESSION_NOT_FOUND = auto(), 404
    WEBHOOK_NOT_FOUND = auto(), 404
    ADJUSTMENT_NOT_FOUND = auto(), 404
    APPROVAL_NOT_FOUND = auto(), 404
    METHOD_NOT_ALLOWED = auto(), 405
    TABLE_EXISTS = auto(), 409
    ROUND_IN_PLAY = auto(), 409
    BETTING_CLOSED = auto(), 409
    ROUND_VOIDED = auto(), 409
    ROUND_NOT_VOIDABLE = auto(), 409
    ROUND_NOT_ABANDONABLE = auto(), 409
    SECRET_LOST = auto(), 409
    COMMITMENT_OUTDATED = auto(), 409
    TOO_MANY_CLIENT_SEEDS = auto(), 409
    INSUFFICIENT_FUNDS = auto(), 409
    BALANCE_TOO_LARGE = auto(), 409
    SPOT_LIMIT_REACHED = auto(), 409
    SPOT_CLOSED = auto(), 409
    BOTH_HANDS_BACKED = auto(), 409
    TABLE_LIMIT_REACHED = auto(), 409
    TABLE_PAUSED = auto(), 409
    TABLE_CLOSED = auto(), 409
    TABLE_IS_TIMED = auto(), 409
    TABLE_HAS_NO_SEATS = auto(), 409
    TABLE_FULL = auto(), 409
    SEAT_TAKEN = auto(), 409
    ALREADY_SEATED = auto(), 409
    NOT_SEATED = auto(), 409
    NOT_SHOE_HOLDER = auto(), 409
    ROUND_NOT_DEALT = auto(), 409
    TOO_MANY_AUDITS = auto(), 409
    AUDIT_NOT_DONE = auto(), 409
    PLAYER_EXCLUDED = auto(), 409
    PLAYER_SUSPENDED = auto(), 409
    PLAYER_LIMIT_REACHED = auto(), 409
    EXCLUSION_STANDS = auto(), 409
    PLAY_SUSPENDED = auto(), 409
    WRONG_WALLET_MODE = auto(), 409
    WALLET_REFUSED = auto(), 409
    CURRENCY_EXISTS = auto(), 409
    TOO_MANY = auto(), 409
    TABLE_IS_SOLO = auto(), 409
    CLIENT_SEED_NEEDED = auto(), 409
    FREE_PLAY_EXHAUSTED = auto(), 409
    SHOE_NOT_LIVE = auto(), 409
    APPROVAL_NEEDED = auto(), 409
    APPROVAL_CLOSED = auto(), 409
    ADJUSTMENT_CLOSED = auto(), 409
    BODY_TOO_LARGE = auto(), 413
    UNSUPPORTED_MEDIA_TYPE = auto(), 415
    INVALID_REQUEST = auto(), 422
    IDEMPOTENCY_KEY_REUSED = auto(), 422
    SPOT_NOT_OFFERED = auto(), 422
    CURRENCY_NOT_ACCEPTED = auto(), 422
    STAKE_BELOW_MINIMUM = auto(), 422
    STAKE_ABOVE_MAXIMUM = auto(), 422
    STAKE_NEEDS_ROUNDING = auto(), 422
    EDGE_NOT_ACKNOWLEDGED = auto(), 422
    RATE_LIMITED = auto(), 429
    INTERNAL_ERROR = auto(), 500
    STORE_UNAVAILABLE = auto(), 503
    SECRET_UNAVAILABLE = auto(), 503
    TABLE_BUSY = auto(), 503
    OPERATOR_FROZEN = auto(), 503
    REBUILD_NEEDED = auto(), 503
    WALLET_UNAVAILABLE = auto(), 503
    TOO_MANY_WATCHERS = auto(), 503
    OVERLOADED = auto(), 503
    CATCHING_UP = auto(), 503


class Refusal(Exception):
    """A request that cannot be carried out. `field` is the dotted path of the input at fault.

    `facts` are the figures in `detail`, for a page that words the refusal itself. Players may see them.
    """

    def __init__(self, code: Code, detail: str, field: str | None = None, **facts: int | str) -> None:
        super().__init__(f"{field}: {detail}" if field else detail)
        self.code = code
        self.detail = detail
        self.field = field
        self.facts = facts


class RebuildNeeded(Refusal):
    """A derived key that must exist is missing. To continue would treat lost data as if it had never existed."""

    def __init__(self, operator: str, what: str) -> None:
        super().__init__(Code.REBUILD_NEEDED, f"the store has lost {what}; run `sabot rebuild {operator}`")


def invalid(field: str, detail: str) -> Refusal:
    return Refusal(Code.INVALID_REQUEST, detail, field)


class Unusable(Exception):
    """A file, setting or store that a command cannot work with. The message is for its user."""


@contextmanager
def as_unusable(*kinds: type[Exception], prefix: str = "") -> Iterator[None]:
    """Turn an error of one of these kinds into `Unusable`, with `prefix` before its message."""
    try:
        yield
    except kinds as error:
        raise Unusable(f"{prefix}{error}") from None
