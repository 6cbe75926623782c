"""The shape of a period's report. Amounts are minor units, times milliseconds, and returns percentages."""

from typing import Any, Literal

from msgspec import Struct, field

from sabot.audit.checks.voids import VoidSummary


class Totals(Struct, kw_only=True):
    """The figures of `GET /v1/revenue`. One is None if the sources, or the version that stored it, did not give it."""

    currency: str
    bets: int
    staked: int
    paid: int
    house_result: int | None = None
    commission: int | None = None
    deposited: int | None = None
    withdrawn: int | None = None
    adjusted: int | None = None
    placed: int | None = None
    placed_stakes: int | None = None
    cancelled: int | None = None
    cancelled_stakes: int | None = None
    voided: int | None = None
    voided_stakes: int | None = None
    open: int | None = None
    open_stakes: int | None = None
    owed_to_wallet: int | None = None


class Day(Totals, kw_only=True):
    day: str


class TableTotals(Totals, kw_only=True):
    # None for the cashier's sums, which belong to no table.
    table: str | None


class PlayerTotals(Totals, kw_only=True):
    player_id: str


class PayTable(Struct):
    """The play in one currency at one table, under one set of rules."""

    table: str
    # The start of the `rules_hash` that its rounds name.
    pay_table: str
    currency: str
    rules: str
    available_since: int | None = None
    status: str | None = None
    # The rounds that were dealt with a bet in this currency.
    rounds: int = 0
    bets: int = 0
    staked: int = 0
    paid: int = 0
    commission: int = 0
    actual_return: float | None = None
    exact_return: float | None = None
    voided_stakes: int = 0
    cancelled_stakes: int = 0
    # In rounds that were unfinished at the period's end.
    in_play: int = 0


class HeldForPlayers(Struct):
    currency: str
    balances: int
    in_play: int
    owed_to_wallet: int
    total: int


class Owed(Struct):
    """A payout, refund or adjustment of the period that the remote wallet does not have where the sources end."""

    day: str
    table: str | None
    currency: str
    player_id: str
    amount: int
    bet: str | None
    # The adjustment's `seq` in the cashier's stream.
    adjustment: int | None


class SpotReturn(Struct):
    currency: str
    spot: str
    rounds: int
    wagers: int
    staked: int
    paid: int
    actual_return: float
    exact_return: float
    low: float
    high: float
    status: Literal["within", "ALERT", "too little play"]


class Held(Struct):
    """Stakes taken before the period's end and not paid or returned by then."""

    table: str
    round: int
    currency: str
    bets: int
    staked: int


class BeyondSlice(Held):
    """Stakes of a round that goes on after a slice ends. The sources do not show whether they were still held."""


class LargeWin(Struct):
    at: int
    table: str
    round: int
    bet: str
    player_id: str
    currency: str
    staked: int
    paid: int


class ListedBet(Struct):
    at: int
    table: str
    round: int
    bet: str
    player_id: str
    currency: str
    staked: int
    status: Literal["settled", "voided", "cancelled", "open"]


class LargeTransaction(Struct):
    at: int
    seq: int
    event: str
    player_id: str
    currency: str
    amount: int
    by: str


class LargeSum(Struct):
    player_id: str
    currency: str
    kind: Literal["wins", "wagers", "deposits", "withdrawals"]
    amount: int
    threshold: int


class Threshold(Struct):
    currency: str
    # None if it was in force when the period began.
    since: int | None
    large_wager: int | None
    large_win: int | None
    large_transaction: int | None


class Measure(Struct):
    """An exclusion, suspension or limit of a player."""

    set_by: Literal["operator", "player"]
    kind: str
    until: int | None = None
    currency: str | None = None
    span: str | None = None
    amount: int | None = None


class SignificantEvent(Struct):
    at: int
    stream: str
    seq: int
    event: str
    detail: str
    # As in the journal.
    subject: str | None = None
    by: str | None = None
    by_name: str | None = None
    reason: str | None = None
    approval: str | None = None
    before: dict[str, Any] | None = None
    after: dict[str, Any] | None = None
    # True if the values before were set before the sources begin.
    before_unknown: bool = False
    # That of the amounts in `before` and `after` that name none.
    currency: str | None = None


class Entry(Struct):
    at: int
    stream: str
    seq: int
    event: str
    currency: str
    entry: int
    change: int
    balance: int
    detail: str


class PeriodReport(Struct):
    start: int | None
    end: int | None
    time_zone: str
    player_id: str | None
    verdict: str
    findings: int
    unchecked: list[str]
    empty: bool
    alerts: list[str]
    totals: list[Totals]
    days: list[Day]
    spots: list[SpotReturn]
    voids: VoidSummary
    held: list[Held]
    large_wins: list[LargeWin]
    significant_events: list[SignificantEvent]
    # How many rows the lists leave out because of their size limit.
    omitted: int
    history: list[Entry]
    # A report that an earlier version stored has none of the members below.
    covered: bool | None = None
    not_covered: str | None = None
    coverage: str | None = None
    from_: int | None = field(default=None, name="from")
    to: int | None = None
    witnessed_until: int | None = None
    operator: str | None = None
    verifier: str | None = None
    # As `findings` and `unchecked` in a verdict.
    finding_details: list[dict[str, Any]] = []
    unchecked_details: list[dict[str, Any]] = []
    # Losses that a restore declared outside the period. They do not count in `findings`.
    findings_in_other_periods: list[dict[str, Any]] = []
    beyond_slice: list[BeyondSlice] = []
    cancellations: dict[str, Any] | None = None
    cannot_prove: list[dict[str, str]] = []
    table: str | None = None
    # In words: whose play the figures are of.
    scope: str | None = None
    signer: str | None = None
    made_at: int | None = None
    # False if the sources lack the start of the house stream, and so may lack the operator's settings.
    has_settings: bool | None = None
    # Of the operator's own currencies, as far as the sources give them.
    exponents: dict[str, int] = {}
    # Each is None if it does not apply to the scope, or if the sources cannot show it.
    tables: list[TableTotals] | None = None
    players: list[PlayerTotals] | None = None
    pay_tables: list[PayTable] | None = None
    held_for_players: list[HeldForPlayers] | None = None
    owed: list[Owed] | None = None
    early_ends: VoidSummary | None = None
    thresholds: list[Threshold] | None = None
    large_wagers: list[ListedBet] | None = None
    large_transactions: list[LargeTransaction] | None = None
    large_sums: list[LargeSum] | None = None
    refunded_bets: list[ListedBet] | None = None
    protection: list[Measure] | None = None

    @property
    def notes(self) -> list[str]:
        """What a reader must know before the figures."""
        if self.not_covered:
            return [f"This period is not covered: {self.not_covered}."]
        if self.empty and self.coverage == "partial":
            return ["The streams that were given show nothing in this period. Others are not covered."]
        return ["Nothing happened in this period."] if self.empty else []
