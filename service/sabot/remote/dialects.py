"""What differs between the wallet protocols: paths, the signature's header, bodies and refusals."""

from collections.abc import Mapping
from typing import NamedTuple


def errors(*names: str) -> frozenset[str]:
    return frozenset(f"RS_ERROR_{name}" for name in names)


class Dialect(NamedTuple):
    header: str
    # By call, the path below the wallet's URL.
    paths: Mapping[str, str]
    # The fields that name the player in a rollback. Every other call has `supplier_user`.
    rollback_user: tuple[str, ...]
    # A bet that is refused with one of these has taken nothing, and gets no rollback.
    not_taken: frozenset[str]

    def user_fields(self, call: str) -> tuple[str, ...]:
        return self.rollback_user if call == "rollback" else ("supplier_user",)


CALETA = Dialect(
    "X-Auth-Signature",
    {call: f"/wallet/{call}" for call in ("balance", "bet", "win", "rollback")},
    ("user",),
    errors(
        "BET_LIMIT_EXCEEDED",
        "DUPLICATE_TRANSACTION",
        "INVALID_GAME",
        "INVALID_SIGNATURE",
        "INVALID_TOKEN",
        "NOT_ENOUGH_MONEY",
        "USER_DISABLED",
        "WRONG_CURRENCY",
        "WRONG_SYNTAX",
        "WRONG_TYPES",
    ),
)
HUB88 = Dialect(
    "X-Hub88-Signature",
    {"balance": "/supplier/generic/v2/user/balance"}
    | {call: f"/supplier/generic/v2/transaction/{call}" for call in ("bet", "win", "rollback")},
    ("supplier_user",),
    errors("LIMIT_REACHED", "NOT_ENOUGH_MONEY"),
)
# For an operator that names no protocol. Its wallet may call a repeat of a bet that it took a duplicate.
BLEND = CALETA._replace(
    rollback_user=("supplier_user", "user"),
    not_taken=(CALETA.not_taken | HUB88.not_taken) - errors("DUPLICATE_TRANSACTION"),
)

DIALECTS: Mapping[str | None, Dialect] = {"caleta": CALETA, "hub88": HUB88, None: BLEND}
PROTOCOLS = tuple(filter(None, DIALECTS))
