"""The two ways in which Sabot says no: to a request, and to a file, setting or store."""

from enum import StrEnum, auto


class Code(StrEnum):
    """Why a request was refused. Programs switch on these values, so they never change."""

    MALFORMED_REQUEST = auto()
    IDEMPOTENCY_KEY_MISSING = auto()
    UNAUTHORIZED = auto()
    FORBIDDEN = auto()
    ROUTE_NOT_FOUND = auto()
    TABLE_NOT_FOUND = auto()
    ROUND_NOT_FOUND = auto()
    BET_NOT_FOUND = auto()
    SHOE_NOT_FOUND = auto()
    AUDIT_NOT_FOUND = auto()
    PLAYER_NOT_FOUND = auto()
    KEY_NOT_FOUND = auto()
    WEBHOOK_NOT_FOUND = auto()
    METHOD_NOT_ALLOWED = auto()
    TABLE_EXISTS = auto()
    ROUND_IN_PLAY = auto()
    BETTING_CLOSED = auto()
    ROUND_VOIDED = auto()
    ROUND_NOT_VOIDABLE = auto()
    ROUND_NOT_ABANDONABLE = auto()
    SECRET_LOST = auto()
    COMMITMENT_OUTDATED = auto()
    TOO_MANY_CLIENT_SEEDS = auto()
    INSUFFICIENT_FUNDS = auto()
    BALANCE_TOO_LARGE = auto()
    SPOT_LIMIT_REACHED = auto()
    SPOT_CLOSED = auto()
    BOTH_HANDS_BACKED = auto()
    TABLE_LIMIT_REACHED = auto()
    TABLE_PAUSED = auto()
    TABLE_CLOSED = auto()
    TABLE_IS_TIMED = auto()
    TABLE_HAS_NO_SEATS = auto()
    TABLE_FULL = auto()
    SEAT_TAKEN = auto()
    ALREADY_SEATED = auto()
    NOT_SEATED = auto()
    NOT_SHOE_HOLDER = auto()
    ROUND_NOT_DEALT = auto()
    TOO_MANY_AUDITS = auto()
    AUDIT_NOT_DONE = auto()
    PLAYER_EXCLUDED = auto()
    PLAYER_SUSPENDED = auto()
    PLAYER_LIMIT_REACHED = auto()
    EXCLUSION_STANDS = auto()
    PLAY_SUSPENDED = auto()
    WRONG_WALLET_MODE = auto()
    WALLET_REFUSED = auto()
    CURRENCY_EXISTS = auto()
    TOO_MANY = auto()
    BODY_TOO_LARGE = auto()
    UNSUPPORTED_MEDIA_TYPE = auto()
    INVALID_REQUEST = auto()
    IDEMPOTENCY_KEY_REUSED = auto()
    SPOT_NOT_OFFERED = auto()
    CURRENCY_NOT_ACCEPTED = auto()
    STAKE_BELOW_MINIMUM = auto()
    STAKE_ABOVE_MAXIMUM = auto()
    STAKE_NEEDS_ROUNDING = auto()
    EDGE_NOT_ACKNOWLEDGED = auto()
    RATE_LIMITED = auto()
    INTERNAL_ERROR = auto()
    STORE_UNAVAILABLE = auto()
    SECRET_UNAVAILABLE = auto()
    TABLE_BUSY = auto()
    OPERATOR_FROZEN = auto()
    REBUILD_NEEDED = auto()
    WALLET_UNAVAILABLE = auto()
    TOO_MANY_WATCHERS = auto()


class Refusal(Exception):
    """A request that cannot be carried out. `field` is the dotted path of the input at fault."""

    def __init__(self, code: Code, detail: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {detail}" if field else detail)
        self.code = code
        self.detail = detail
        self.field = field


class RebuildNeeded(Refusal):
    """A derived key that must exist is missing. Going on would take its absence for a fact."""

    def __init__(self, operator: str, what: str) -> None:
        super().__init__(Code.REBUILD_NEEDED, f"the store has lost {what}; run `sabot rebuild {operator}`")


def invalid(field: str, detail: str) -> Refusal:
    return Refusal(Code.INVALID_REQUEST, detail, field)


class Unusable(Exception):
    """A file, setting or store that a command cannot work with. The message is for its user."""
