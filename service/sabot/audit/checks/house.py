"""Checks the house stream, and holds the other streams' events to what it says (docs/books.md)."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from sabot import canonical
from sabot.audit.checks.approvals import ApprovalAudit
from sabot.audit.checks.money import total
from sabot.audit.checks.protection import flaws_of, is_the_player_s_own
from sabot.audit.report import MAX_FINDINGS, Examiner, Fault, Gap
from sabot.event import Event
from sabot.house import events as h
from sabot.house.approvals import AdjustmentRequested, CapRequested, exceeds
from sabot.house.currencies import EXPONENTS
from sabot.house.keys import Role, key_id, may_act_as
from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record
from sabot.log.rotations import is_endorsed
from sabot.table.days import UTC_DAYS, Days
from sabot.table.events import LimitsChanged, RulesChanged, TableClosed, TablePaused
from sabot.table.protection import PLAYER, UNPROTECTED, Protection, is_barred
from sabot.table.solo import GAME, is_own

# A key is checked when its request arrives, so the request's event can be logged after the key has ended.
KEY_GRACE_MS = 300_000

_COMMAND_LINE = "command-line"
_ONLY_COMMAND_LINE = (h.OperatorCreated, h.SigningKeyRotated, h.MasterSecretRotated)
_ALSO_COMMAND_LINE = (h.KeyIssued, h.KeyRevoked, TablePaused)
# The members that their events' types do not bound.
_HIGHEST = {"exponent": 18, "expires_at": MAX_INTEGER, "rate": MAX_INTEGER}

T = TypeVar("T")
_Held = tuple[Examiner, Fault, str, dict[str, int] | None]


class Timeline(Generic[T]):
    """The values that one setting has had."""

    def __init__(self, first: T) -> None:
        self.times: list[int] = []
        self.values = [first]

    def change(self, at: int, value: T) -> None:
        self.times.append(at)
        self.values.append(value)

    def around(self, at: int) -> list[T]:
        """Every value that it had in this millisecond. Nothing orders two streams' events within one."""
        return self.values[bisect_left(self.times, at) : bisect_right(self.times, at) + 1]


@dataclass
class _Key:
    role: Role
    issued_at: int
    revoked_at: int = 0
    ends_at: int | None = None


def _role_for(event: Event) -> Role:
    if (
        isinstance(event, h.ProtectionChanged)
        and event.before.suspended == event.after.suspended
        and not event.approval
    ):
        return "integrator"
    return "integrator" if isinstance(event, h.MoneyDeposited | h.MoneyWithdrawn) else "admin"


def _offer(table_id: str, settings: h.TableSettings) -> str:
    return f"game {table_id} with the rules and limits {canonical.digest(settings)[:32]}"


def _follows_a_game(event: Event, stream: str) -> bool:
    if isinstance(event, h.TableRegistered | h.TableReconfigured):
        return is_own(event.table)
    return isinstance(event, RulesChanged | LimitsChanged | TableClosed) and is_own(stream)


class HouseAudit:
    def __init__(self, operator: str) -> None:
        self._operator = operator
        self._own: Examiner | None = None
        # The time of the last event read. Only what was so before that time is known for certain.
        self._until = 0
        self._found: list[_Held] = []
        self._doubts: list[_Held] = []
        self._keys: dict[str, _Key] = {}
        # When each thing that exists only once was made, by names such as "currency uBTC".
        self._made: dict[str, int] = {}
        self._rotations: list[h.SigningKeyRotated] = []
        self._caps: dict[str, Timeline[int | None]] = {}
        self.approvals = ApprovalAudit()
        self.is_sandbox = False
        self.suspended = Timeline(False)
        # A change leaves the past alone, so the latest days are right for every time.
        self.days = UTC_DAYS
        self.protections: dict[str, Timeline[Protection]] = {}

    def check(self, record: Record, examiner: Examiner) -> None:
        """Takes the house stream's events from the first, with none left out."""
        self._own, self._until, event, at = examiner, record.at, record.event, record.at
        if isinstance(event, h.OperatorCreated) != (record.seq == 1):
            examiner.find(Fault.MISPLACED_EVENT, "operator_created must be the first event, and come once")
        self.check_authority(record, examiner)
        self.approvals.check(event, examiner)
        for name, most in _HIGHEST.items():
            if not 0 <= (getattr(event, name, None) or 0) <= most:
                examiner.find(Fault.MALFORMED_EVENT, f"cannot verify: `{name}` is not from 0 to {most}")
        match event:
            case h.OperatorCreated():
                self.is_sandbox = event.sandbox
                examiner.agrees(Fault.WRONG_SETTING, "the operator", self._operator, event.operator)
            case h.KeyIssued():
                examiner.agrees(Fault.WRONG_SETTING, "the key's id", key_id(event.key_hash), event.key_id)
                self._make(f"key {event.key_id}", at, examiner)
                self._keys.setdefault(event.key_id, _Key(event.role, at))
            case h.KeyNamed():
                self.require(f"key {event.key_id}", at, examiner)
            case h.ThresholdsSet():
                self._set_cap(event, at, examiner)
            case AdjustmentRequested() | CapRequested():
                self.check_currencies([event.currency], at, examiner)
            case h.KeyRevoked():
                self._revoke(event, at, examiner)
            case h.CurrencyAdded():
                if event.currency.upper() in EXPONENTS:
                    examiner.find(Fault.WRONG_SETTING, f"{event.currency} is an ISO 4217 currency")
                self._make(f"currency {event.currency}", at, examiner)
            case h.ProtectionChanged():
                self._protect(event, at, examiner)
            case h.TimeZoneSet():
                self._set_days(Days(event.time_zone, event.offsets), at, examiner)
            case h.SigningKeyRotated():
                self._rotate(event, examiner)
            case h.LogResumed():
                # A restore can bring back older secrets.
                self._rotations.clear()
            case h.ClockStepped() if abs(event.step_ms) < h.LEAST_STEP_MS:
                examiner.find(Fault.WRONG_SETTING, "the clock's step is less than a second")
            case h.PlayResumed() if not self.suspended.times:
                examiner.find(Fault.WRONG_SETTING, "play is resumed, but was never suspended")
            case h.PlaySuspended() | h.PlayResumed():
                self.suspended.change(at, isinstance(event, h.PlaySuspended))
            case h.WalletConfigured():
                self._made.setdefault("wallet", at)
                if not event.send_losses:
                    self._made.setdefault("setting to leave losses unsent", at)
            case h.WebhookAdded():
                self._make(f"webhook {event.webhook}", at, examiner)
            case h.WebhookRemoved():
                self.require(f"webhook {event.webhook}", at, examiner)
            case h.TableRegistered():
                self._make(f"table {event.table}", at, examiner)
                if is_own(event.table) and event.by != GAME:
                    self._made.setdefault(f"shared table {event.table}", at)
            case h.TableReconfigured():
                self.require(f"table {event.table}", at, examiner)
                if event.by != GAME:
                    self.note_offer(event.table, event.after, at)

    def note_offer(self, table_id: str, settings: h.TableSettings, at: int) -> None:
        name = _offer(table_id, settings)
        self._made[name] = min(self._made.get(name, at), at)

    def require_offer(self, game_id: str, settings: h.TableSettings, at: int, examiner: Examiner) -> None:
        """An own table takes its game's settings a moment after it reads them, so earlier ones pass too."""
        self.require(_offer(game_id, settings), at, examiner)

    def _make(self, name: str, at: int, examiner: Examiner) -> None:
        if name in self._made:
            examiner.find(Fault.WRONG_SETTING, f"{name} exists already")
        self._made.setdefault(name, at)

    def _revoke(self, event: h.KeyRevoked, at: int, examiner: Examiner) -> None:
        if (key := self._keys.get(event.key_id)) is None:
            examiner.find(Fault.WRONG_SETTING, f"the operator has no key {event.key_id}")
        # Two requests that end one key can race, and the later end can then be logged last.
        elif (
            key.ends_at is not None and event.expires_at > key.ends_at and at > key.revoked_at + KEY_GRACE_MS
        ):
            examiner.find(Fault.WRONG_SETTING, f"the end of key {event.key_id} is put off")
        else:
            key.revoked_at, key.ends_at = key.revoked_at or at, max(event.expires_at, at)

    def _rotate(self, event: h.SigningKeyRotated, examiner: Examiner) -> None:
        """An interrupted rotation is logged again. Lost secrets give a key with no event, so keys need not chain."""
        if event.endorsement is not None and not is_endorsed(event):
            examiner.find(Fault.WRONG_SETTING, "the old key did not sign the endorsement of the new one")
        if any((each.before, each.after) == (event.before, event.after) for each in self._rotations[-1:]):
            return
        replaced = {each.before for each in self._rotations}
        used = {event.before, *replaced, *(each.after for each in self._rotations)}
        if event.before in replaced or event.after in used:
            examiner.find(Fault.WRONG_SETTING, "a signing key is replaced twice, or its successor is not new")
        self._rotations.append(event)

    def _protect(self, event: h.ProtectionChanged, at: int, examiner: Examiner) -> None:
        timeline = self.protections.setdefault(event.player_id, Timeline(UNPROTECTED))
        for fault, message in flaws_of(event, timeline.values[-1], at):
            examiner.find(fault, message)
        raised = (each.currency for each in event.after.raises)
        self.check_currencies(sorted({*event.after.limits, *event.after.own_limits, *raised}), at, examiner)
        timeline.change(at, event.after)

    def caps(self, currency: str) -> Timeline[int | None]:
        return self._caps.setdefault(currency, Timeline(None))

    def _set_cap(self, event: h.ThresholdsSet, at: int, examiner: Examiner) -> None:
        self.check_currencies([event.currency], at, examiner)
        caps = self.caps(event.currency)
        if event.approval is None and exceeds(event.adjustment_cap, caps.values[-1]):
            examiner.find(
                Fault.WRONG_AUTHORITY, f"one admin raises the cap on adjustments in {event.currency}"
            )
        caps.change(at, event.adjustment_cap)

    def _set_days(self, after: Days, at: int, examiner: Examiner) -> None:
        times = [time for time, _ in after.offsets]
        if (
            times != sorted(set(times))
            or after.through(at) != self.days.through(at)
            or after.through(at) == after.offsets
        ):
            examiner.find(
                Fault.WRONG_SETTING, "the offsets are out of order, change the past, or have no future"
            )
        else:
            self.days = after

    def accuse(
        self, at: int, examiner: Examiner, fault: Fault, message: str, at_stake: dict[str, int] | None = None
    ) -> None:
        """Report what is wrong unless a later house event explains it. Without the house stream, do nothing."""
        if examiner is self._own:
            examiner.find(fault, message, at_stake=at_stake)
        elif at < self._until:
            self.find_at_end(examiner, fault, message, at_stake)
        elif self._own and len(self._doubts) < MAX_FINDINGS:
            self._doubts.append((replace(examiner), fault, message, at_stake))

    def find_at_end(
        self, examiner: Examiner, fault: Fault, message: str, at_stake: dict[str, int] | None
    ) -> None:
        """For a finding that rests on two streams: only at the end is it known whether the house signed both."""
        if len(self._found) < MAX_FINDINGS:
            self._found.append((replace(examiner), fault, message, at_stake))

    def require(self, name: str, at: int, examiner: Examiner, fault: Fault = Fault.WRONG_SETTING) -> None:
        if self._made.get(name, at + 1) > at:
            self.accuse(at, examiner, fault, f"the operator has no {name} at this time")

    def check_currencies(self, currencies: Iterable[str], at: int, examiner: Examiner) -> None:
        for currency in currencies:
            if currency not in EXPONENTS:
                self.require(f"currency {currency}", at, examiner)

    def check_authority(self, record: Record, examiner: Examiner) -> None:
        event, at = record.event, record.at
        if (by := getattr(event, "by", None)) is None:
            return
        if by == _COMMAND_LINE and isinstance(event, _ONLY_COMMAND_LINE + _ALSO_COMMAND_LINE):
            return
        if by == GAME and _follows_a_game(event, examiner.stream):
            return
        if by == PLAYER and isinstance(event, h.ProtectionChanged) and is_the_player_s_own(event):
            return
        if isinstance(event, _ONLY_COMMAND_LINE):
            flaw = "is not the command line"
        elif (key := self._keys.get(by)) is None or key.issued_at > at:
            flaw = "is no key of the operator at this time"
        elif not may_act_as(key.role, _role_for(event)):
            flaw = f"has only the role {key.role}"
        elif key.ends_at is not None and at > key.ends_at + KEY_GRACE_MS:
            flaw = "had ended"
        else:
            return
        self.accuse(at, examiner, Fault.WRONG_AUTHORITY, f"the {event.type} is by {by[:64]}, which {flaw}")

    def check_admitted(self, player_id: str, at: int, examiner: Examiner, money: dict[str, int]) -> None:
        timeline = self.protections.get(player_id)
        if timeline and all(is_barred(each, at) for each in timeline.around(at)):
            message = f"money is taken from {player_id}, who is excluded or suspended"
            self.accuse(at, examiner, Fault.PROTECTION_IGNORED, message, money)

    def check_playing(self, record: Record, examiner: Examiner, money: dict[str, int] | None = None) -> None:
        if all(self.suspended.around(record.at)):
            message = f"a {record.event.type} comes while all play is suspended"
            self.accuse(record.at, examiner, Fault.PROTECTION_IGNORED, message, money)

    def move_on(self) -> None:
        self._found, self._doubts = [], []

    def finish(self, complete_to: Mapping[str, int]) -> None:
        """Judge the events that are later than the house stream's last. A manifest shows that it has no more."""
        for examiner, fault, message, at_stake in self._found:
            examiner.find(fault, message, at_stake=at_stake)
        unproven = []
        for examiner, fault, message, at_stake in self._doubts:
            if (examiner.seq or 0) <= complete_to.get(examiner.stream, 0):
                examiner.find(fault, message, at_stake=at_stake)
            else:
                unproven.append((message, at_stake or {}))
        if unproven and self._own:
            message = (
                f"{len(unproven)} event(s) need a later export of this stream, or else: {unproven[0][0]}"
            )
            at_stake = total(each for _, money in unproven for each in money.items())
            self._own.leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, message, routine=False, at_stake=at_stake)
