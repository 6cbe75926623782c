"""The events of a remote wallet. They are in the `cashier` stream, and act as deposits and withdrawals.

A debit is requested, and then received or aborted. A received debit ends in one queued credit. A credit, or the
rollback of an aborted debit, is sent to the wallet repeatedly until `transfer_closed` is logged.
"""

from typing import Literal

from sabot.event import Event, events_defined_in
from sabot.ids import BetId, Count, Ordinal, PlayerId

Call = Literal["bet", "win", "rollback"]
CALLS: tuple[Call, ...] = ("bet", "win", "rollback")
# The protocol counts in hundred-thousandths of the major unit.
WALLET_EXPONENT = 5


def transaction_id(bet: str, call: Call) -> str:
    """The transaction id of a bet's debit, win or rollback.

    The three differ only in their last two bits, so the bet can be found from any of them without an index.
    """
    digits = f"{int(bet, 16) ^ CALLS.index(call):032x}"
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))


def bets_behind(transaction: str) -> list[str]:
    """The three bet ids that a transaction id can come from."""
    return [f"{int(transaction.replace('-', ''), 16) ^ flip:032x}" for flip in range(len(CALLS))]


def to_wallet_units(amount: int, exponent: int) -> int:
    if exponent > WALLET_EXPONENT:
        raise ValueError("the currency is finer than the wallet protocol; use a scaled one, such as uBTC")
    return int(amount * 10 ** (WALLET_EXPONENT - exponent))


def from_wallet_units(balance: int, exponent: int) -> int:
    """Convert a wallet's balance to minor units, for showing only. A fraction of a minor unit is left out.

    Some wallets convert through a float and truncate, so that 19.99 arrives as 1998999. That one unit is put back.
    """
    lost = 1 if exponent < WALLET_EXPONENT else 0
    return int((balance + lost) * 10**exponent // 10**WALLET_EXPONENT)


class WalletEvent(Event, frozen=True):
    bet: BetId


class WalletMovement(WalletEvent, frozen=True):
    transaction: str
    player_id: PlayerId
    currency: str
    amount: Count


class DebitRequested(WalletMovement, frozen=True):
    type = "debit_requested"
    table: str
    round: Ordinal
    request: str
    # The player's token at the wallet, encrypted: a win needs it long after the bet.
    sealed_token: str


class DebitReceived(WalletMovement, frozen=True):
    type = "debit_received"
    request: str


class DebitAborted(WalletMovement, frozen=True):
    type = "debit_aborted"
    request: str
    cause: str
    # The rollback's transaction id, unless the wallet said for certain that it took nothing.
    rollback: str | None = None


class CreditQueued(WalletMovement, frozen=True):
    type = "credit_queued"
    call: Literal["win", "rollback"]


class TransferClosed(WalletEvent, frozen=True):
    type = "transfer_closed"
    transaction: str
    # False if the operator has chosen not to receive losses, or if an admin closed the transfer by hand.
    sent: bool
    by: str | None = None
    reason: str | None = None


WALLET_EVENTS = events_defined_in(__name__)
