"""The shape of a period's report. Amounts are minor units, times milliseconds, and returns percentages."""

from typing import Literal

from msgspec import Struct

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
