"""The shape of a period's report. Amounts are minor units, times milliseconds, and returns percentages."""

from typing import Any, Literal

from msgspec import Struct, field

from sabot.audit.checks.voids import VoidSummary


class Totals(Struct):
    currency: str
    bets: int = 0
    staked: int = 0
    paid: int = 0
    house_result: int = 0
    commission: int = 0
    deposited: int = 0
    withdrawn: int = 0
    adjusted: int = 0


class Day(Struct):
    day: str
    currency: str
    bets: int = 0
    staked: int = 0
    paid: int = 0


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


class SignificantEvent(Struct):
    at: int
    stream: str
    seq: int
    event: str
    detail: str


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
    # How many rows the two lists above leave out because of their size limit.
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

    @property
    def notes(self) -> list[str]:
        """What a reader must know before the figures."""
        if self.not_covered:
            return [f"This period is not covered: {self.not_covered}."]
        if self.empty and self.coverage == "partial":
            return ["The streams that were given show nothing in this period. Others are not covered."]
        return ["Nothing happened in this period."] if self.empty else []
