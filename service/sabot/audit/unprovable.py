"""What no log can show. These are the "no" rows of the threat model in docs/auditing.md."""

from msgspec import Struct


class Unprovable(Struct, frozen=True):
    code: str
    message: str


CANNOT_PROVE = (
    Unprovable("who_acted", "who really placed a bet, or used a key: players and staff sign nothing"),
    Unprovable("unregistered_table", "play at a table that was never registered, outside this log"),
    Unprovable("bank_money", "that a deposit or withdrawal ever reached a bank"),
    Unprovable("wallet_money", "that a remote wallet moved the money that the log says it did"),
    Unprovable(
        "refused_requests", "which requests the house refused or ignored, such as a bet that would win"
    ),
    Unprovable("true_time", "that the house's clock was right, where its times agree with each other"),
    Unprovable("stated_reasons", "that the reason given for a void, an adjustment or a restore is true"),
    Unprovable(
        "unseen_history", "that the house signed no other history, beyond the receipts and checkpoints given"
    ),
)
