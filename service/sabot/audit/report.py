"""What an audit found, what it checked, and what it could not check."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sabot.audit.scratch import Scratch
from sabot.event import Event
from sabot.log.streams import Origin
from sabot.table.events import BetSettled

MAX_FINDINGS = 1000
MAX_LATE_PAYOUTS = 1000
# A payout or seed is normally logged within seconds. After this long, a missing one is a finding.
OVERDUE_MS = 86_400_000


class Fault(StrEnum):
    """The stable code of a finding."""

    WRONG_SIGNER = auto()
    BAD_SIGNATURE = auto()
    ROOT_MISMATCH = auto()
    HISTORY_REWRITTEN = auto()
    EVENTS_LOST = auto()
    STREAM_MISSING = auto()
    RECEIPT_NOT_IN_LOG = auto()
    CUT_SHORT = auto()
    UNSIGNED_EVENTS = auto()
    UNREADABLE_LINE = auto()
    DUPLICATE_KEY = auto()
    MALFORMED_EVENT = auto()
    UNKNOWN_EVENT = auto()
    UNKNOWN_RULE = auto()
    WRONG_SEQUENCE = auto()
    TIME_RUNS_BACKWARDS = auto()
    MISPLACED_EVENT = auto()
    SHOE_REUSED = auto()
    LATE_CLIENT_SEED = auto()
    WRONG_SALT = auto()
    WRONG_RULES = auto()
    WRONG_POSITION = auto()
    WRONG_BEACON = auto()
    WRONG_BEACON_ROUND = auto()
    BEACON_TOO_SOON = auto()
    BEACON_MISSING = auto()
    CLOSING_MISSING = auto()
    WRONG_LINK = auto()
    WRONG_CARD = auto()
    WRONG_BURN = auto()
    WRONG_DRAW = auto()
    WRONG_WINNER = auto()
    WRONG_COMMITMENT = auto()
    DEALT_PAST_END = auto()
    SHOE_CUT_SHORT = auto()
    SHOE_NOT_REVEALED = auto()
    WRONG_SEED = auto()
    ROUND_ABANDONED = auto()
    WRONG_DEADLINE = auto()
    WRONG_SEATING = auto()
    LATE_CANCELLATION = auto()
    LATE_VOID = auto()
    LATE_BET = auto()
    BET_OUTSIDE_LIMITS = auto()
    BET_REPEATED = auto()
    WRONG_PAYOUT = auto()
    PAYOUT_WITHOUT_BET = auto()
    PAYOUT_DOUBLED = auto()
    PAYOUT_MISSING = auto()
    TRANSFER_REPEATED = auto()
    WRONG_BALANCE = auto()
    WRONG_TRANSFER = auto()
    LIVE_STATE_DIFFERS = auto()
    WRONG_REQUEST = auto()
    WRONG_SETTING = auto()
    WRONG_AUTHORITY = auto()
    WRONG_ADJUSTMENT = auto()
    WRONG_EPOCH = auto()
    WRONG_MANIFEST = auto()
    PROTECTION_IGNORED = auto()
    ROUND_OVERDUE = auto()
    TRANSFER_OVERDUE = auto()
    WRONG_ANCHOR = auto()


class Gap(StrEnum):
    """The stable code of something that could not be checked."""

    LIVE_SHOE = auto()
    ROUND_UNFINISHED = auto()
    STREAMS_NOT_SUPPLIED = auto()
    TRANSFER_PENDING = auto()
    SANDBOX = auto()
    OUTSIDE_SLICES = auto()
    LOG_RESUMED = auto()
    BEACON_TIMING = auto()
    UNKNOWN_BEACON_CHAIN = auto()
    STOPPED_EARLY = auto()
    LINES_REDACTED = auto()
    NOT_WITNESSED = auto()
    WEAK_QUORUM = auto()


class Finding(Struct, frozen=True):
    code: Fault
    message: str
    stream: str
    seq: int | None = None
    round: int | None = None
    expected: object = None
    recorded: object = None
    # The money at stake, in minor units by currency.
    at_stake: dict[str, int] | None = None
    # Whether the house's signature was confirmed over all that the finding rests on.
    attributable: bool = False
    # For `events_lost`: the time when the log resumed.
    at: int | None = None


class Unchecked(Struct, frozen=True):
    code: Gap
    message: str
    stream: str
    # Whether every honest operator in play has such a thing.
    routine: bool = False
    at_stake: dict[str, int] | None = None


class Debt(NamedTuple):
    """Something that the house still owes where its stream ends: a deal, a payout, a seed or a transfer."""

    due_by: int
    if_overdue: Finding
    if_in_time: Unchecked


class LatePayout(Struct, frozen=True):
    stream: str
    seq: int | None
    round: int
    bet: str
    currency: str
    payout: int
    # The time since `round_settled`. None if the round was not replayed, such as a round before a slice.
    after_ms: int | None


class StreamSummary(Struct):
    """What was verified, to compare with a checkpoint kept elsewhere."""

    origin: str
    size: int
    root: str
    signer: str | None
    rules: list[str] = []


@dataclass
class Report:
    streams: list[StreamSummary] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    debts: list[Debt] = field(default_factory=list)
    # `whole` once a manifest's streams have all been read from their first events, and `period` once all that a
    # period's manifest lists has been read.
    coverage: Literal["whole", "period", "partial"] = "partial"
    # The earliest and latest `at` of the events that were read.
    first_at: int | None = None
    last_at: int | None = None
    witnessed_until: int | None = None
    # By deployment and operator: from the start of the first period that a manifest names to the end of the last.
    periods: dict[str, range] = field(default_factory=dict)
    checked: Counter[str] = field(default_factory=Counter)
    retired_early: Counter[str] = field(default_factory=Counter)
    # By stream and `seq`, because an export and a coup's proof can both hold one.
    late_payouts: dict[tuple[str, int | None], LatePayout] = field(default_factory=dict)
    # The tables that a house stream names, and at which `seq`.
    registered: dict[Origin, int] = field(default_factory=dict)
    # The size and arrival time of each closing checkpoint that a follower received, by stream (without its epoch)
    # and round.
    arrivals: dict[tuple[Origin, int], list[tuple[int, int]]] = field(default_factory=dict)

    @property
    def is_full(self) -> bool:
        return len(self.findings) >= MAX_FINDINGS

    @property
    def is_sandbox(self) -> bool:
        return any(gap.code == Gap.SANDBOX for gap in self.unchecked)

    @property
    def operator(self) -> str | None:
        """Whose log it is. The operators of several logs are joined by commas."""
        return ", ".join(sorted({each.origin.split("/")[1] for each in self.streams})) or None

    def cover(self, first_at: int, last_at: int) -> None:
        self.first_at = first_at if self.first_at is None else min(self.first_at, first_at)
        self.last_at = max(self.last_at or 0, last_at)

    def attribute(self, places: Iterable[int]) -> None:
        """Mark the findings at these indexes as resting only on what the house signed."""
        for place in places:
            self.findings[place] = replace(self.findings[place], attributable=True)

    def passes(self, complete: bool = False, strict: bool = False) -> bool:
        if strict and (self.coverage == "partial" or not all(gap.routine for gap in self.unchecked)):
            return False
        return not self.findings and not (complete and self.unchecked)


@dataclass
class Examiner:
    """Adds findings to a report, labelled with the stream, `seq` and round that are being checked."""

    report: Report
    stream: str
    scratch: Scratch
    seq: int | None = None
    round: int | None = None
    # The latest time that is known of the stream, once it has been read.
    now: int = 0
    # The witnesses' time for the first quorum that covers this event.
    cosigned_at: int | None = None

    @property
    def period(self) -> range:
        """The operator's period. It is empty if no manifest names one."""
        return self.report.periods.get("/".join(self.stream.split("/")[:2]), range(0))

    def used_elsewhere(self, value: str) -> bool:
        """Record a value that must be unique. Returns whether another event in this audit has used it."""
        here = f"{self.stream} {self.seq}"
        return self.scratch.claim(value, here) != here

    def find(
        self,
        code: Fault,
        message: str,
        expected: object = None,
        recorded: object = None,
        at_stake: dict[str, int] | None = None,
        at: int | None = None,
    ) -> None:
        if not self.report.is_full:
            place = (self.stream, self.seq, self.round)
            self.report.findings.append(
                Finding(code, message, *place, expected, recorded, at_stake or None, at=at)
            )

    def agrees(
        self,
        code: Fault,
        what: str,
        expected: object,
        recorded: object,
        at_stake: dict[str, int] | None = None,
    ) -> bool:
        if expected != recorded:
            self.find(code, f"{what} should be {expected} but is {recorded}", expected, recorded, at_stake)
        return expected == recorded

    def misplaced(self, event: Event) -> None:
        self.find(Fault.MISPLACED_EVENT, f"a {event.type} event does not belong here")

    def leave_unchecked(
        self, code: Gap, message: str, routine: bool = False, at_stake: dict[str, int] | None = None
    ) -> None:
        self.report.unchecked.append(Unchecked(code, message, self.stream, routine, at_stake or None))

    def leave_owed(
        self, due_by: int, fault: Fault, gap: Gap, message: str, at_stake: dict[str, int] | None = None
    ) -> None:
        """The audit judges it at its end, when it knows the latest time that the house has signed."""
        overdue = Finding(
            fault,
            f"{message}, and that is overdue",
            self.stream,
            self.seq,
            self.round,
            at_stake=at_stake or None,
        )
        self.report.debts.append(
            Debt(due_by, overdue, Unchecked(gap, message, self.stream, True, at_stake or None))
        )

    def list_late_payout(self, event: BetSettled, after_ms: int | None) -> None:
        listed, place = self.report.late_payouts, (self.stream, self.seq)
        self.report.checked["late_payouts"] += place not in listed
        if len(listed) < MAX_LATE_PAYOUTS:
            listed[place] = LatePayout(*place, event.round, event.bet, event.currency, event.payout, after_ms)

    def count(self, what: str) -> None:
        self.report.checked[what] += 1
