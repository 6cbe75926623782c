"""The interface of an audit's temporary storage. Years of play may not fit in memory, so the caller supplies it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol


class EntryRange(NamedTuple):
    """Consecutive entries of one account in one stream."""

    # Deployment and operator, player and currency, separated by spaces.
    account: str
    first_entry: int
    balance_before: int
    last_entry: int
    balance_after: int
    last_at: int
    # The remaining fields describe the first entry.
    stream: str
    seq: int
    round: int | None
    at: int
    change: int


class Half(NamedTuple):
    """One of two events that are written together, in two streams."""

    operator: str
    # What the two events record, such as "the stake of bet ...".
    what: str
    # The names of this event's stream and of the other's.
    stream: str
    other: str
    # These must be the same in both halves. A `call` of None is not known, and agrees with any.
    terms: str
    call: str | None
    currency: str
    amount: int
    round: int | None
    seq: int
    at: int


class Usage(NamedTuple):
    """A stake, payout, refund or deposit of a player who has limits."""

    account: str
    entry: int
    bet: str
    # "bet", "win", "rollback" or "deposit". None for a payout whose round's end was not read.
    call: str | None
    amount: int
    stream: str
    seq: int
    round: int | None
    at: int
    day: int


@dataclass
class Spending:
    """What one account has deposited each day, and staked and been paid by the day of each bet."""

    staked: Counter[int] = field(default_factory=Counter)
    paid: Counter[int] = field(default_factory=Counter)
    deposited: Counter[int] = field(default_factory=Counter)
    # The day and stake of each bet that has not ended.
    open_bets: dict[str, tuple[int, int]] = field(default_factory=dict)

    def add(self, usage: Usage) -> None:
        if usage.call == "bet":
            self.open_bets[usage.bet] = (usage.day, usage.amount)
            self.staked[usage.day] += usage.amount
        elif usage.call == "deposit":
            self.deposited[usage.day] += usage.amount
        elif usage.bet in self.open_bets:
            day, stake = self.open_bets.pop(usage.bet)
            # A late payout of just the stake may be a refund, which is the reading that allows the most.
            if usage.call == "rollback" or (usage.call is None and usage.amount == stake):
                self.staked[day] -= stake
            else:
                self.paid[day] += usage.amount


class SeenBet(NamedTuple):
    bet: str
    stream: str
    round: int
    player_id: str
    currency: str
    at: int


class AnchoredHead(NamedTuple):
    """What one anchor says of one stream."""

    operator: str
    stream: str
    size: int
    root: bytes
    # These describe the anchor.
    epoch: int
    seq: int
    at: int
    # The witnesses' time for the first quorum that covers the anchor. `Scratch.heads` fills it in.
    cosigned_at: int | None = None


class Past(Protocol):
    """What a continued audit remembers of play that it has finished with. It is of one operator."""

    def claim_bet(self, bet: SeenBet) -> SeenBet:
        """Remember a bet, unless its id is taken. Returns the first bet with that id."""

    def bet(self, bet_id: str) -> SeenBet | None: ...

    def spending(self, account: str) -> Spending: ...


class Scratch(Protocol):
    @property
    def past(self) -> Past | None:
        """None unless the audit is continued."""

    def claim(self, value: str, owner: str) -> str:
        """Give `value` to `owner`, unless it has an owner already. Returns its first owner."""

    def add_range(self, run: EntryRange) -> None: ...

    def ranges(self) -> Iterator[EntryRange]:
        """All ranges, sorted by account and first entry."""

    def add_half(self, half: Half) -> None: ...

    def odd_halves(self) -> Iterator[Half]:
        """The halves that are not one of a matching pair, sorted by operator, `what` and stream."""

    def add_usage(self, usage: Usage) -> None: ...

    def usages(self) -> Iterator[Usage]:
        """All usages, sorted by account and entry."""

    def add_head(self, head: AnchoredHead) -> None: ...

    def add_quorum(self, operator: str, size: int, at: int) -> None:
        """By `at`, a quorum had cosigned the first `size` events of the operator's anchors."""

    def quorum_at(self, operator: str, seq: int) -> int | None:
        """The witnesses' time for the first quorum that covers this anchor."""

    def heads(self, operator: str, stream: str, after: int) -> Iterator[AnchoredHead]:
        """The stream's heads of more than `after` events, sorted by size and anchor."""
