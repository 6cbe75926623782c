"""Hands each event of a table's stream to the audit that judges it."""

from sabot.audit.checks.observer import Observers
from sabot.audit.checks.rounds import RoundAudit
from sabot.audit.checks.seats import SeatAudit
from sabot.audit.checks.settings import check_settings
from sabot.audit.checks.shoes import ShoeAudit
from sabot.audit.checks.slice_start import SliceStart
from sabot.audit.checks.solo import SoloAudit
from sabot.audit.report import Examiner, Fault, Gap
from sabot.audit.rulebook import describe_rules
from sabot.errors import Refusal
from sabot.event import Event
from sabot.game.rules import check_rules
from sabot.log.lines import Record
from sabot.table import events as e
from sabot.table.limits import check_limits

_NOT_WHILE_PAUSED = (e.RoundOpened, e.ShoeShuffled)
_NOT_WHILE = {
    "paused": _NOT_WHILE_PAUSED,
    "closed": (
        *_NOT_WHILE_PAUSED,
        e.ShoeCommitted,
        e.ClientSeedAdded,
        e.RulesChanged,
        e.LimitsChanged,
        e.ShoeEnded,
        e.TableRenamed,
        e.PlayerSeated,
        e.PlayerLeft,
    ),
}


class CannotReplay(Exception):
    """Nothing after this event can be judged."""


class TableAudit:
    def __init__(
        self, examiner: Examiner, table_id: str, opened: Event, observers: Observers, midway: bool
    ) -> None:
        """`opened` is the stream's first event. `check` takes those that follow."""
        if not isinstance(opened, e.TableOpened):
            examiner.find(Fault.MISPLACED_EVENT, "the stream does not start with a readable table_opened")
            raise CannotReplay
        examiner.agrees(Fault.MISPLACED_EVENT, "the table's id", table_id, opened.table)
        self._examiner = examiner
        self._opened = opened
        self._status = "unknown" if midway else "active"
        self._slice_start, self._skipped_in_period = SliceStart() if midway else None, 0
        self.shoes = ShoeAudit(examiner, opened, midway)
        self.rounds = RoundAudit(examiner, opened, self.shoes, observers, midway)
        # A slice does not show who was seated before it began, so its seating cannot be checked.
        self._seats = None if midway and opened.seats else SeatAudit(examiner, opened.seats)
        self._solo = SoloAudit(examiner, opened) if opened.solo or opened.player_id else None
        self._has_seats = bool(opened.seats)
        self._lacks_first_shoe = not midway
        if opened.sandbox_seed is not None:
            examiner.leave_unchecked(
                Gap.SANDBOX,
                "SANDBOX TABLE: its seed is public, so anyone could know every card",
                routine=True,
            )
        if not midway:
            self._require_playable(opened)

    def check(self, record: Record) -> None:
        event = record.event
        if self._lacks_first_shoe:
            self._lacks_first_shoe = False
            if not isinstance(event, e.ShoeCommitted):
                self._examiner.find(Fault.MISPLACED_EVENT, "table_opened is not followed by shoe_committed")
        if self._slice_start and self._slice_start.holds(event):
            if isinstance(event, e.BetSettled) and event.late:
                self._examiner.list_late_payout(event, None)
            else:
                self._skipped_in_period += record.at in self._examiner.period
            return
        if self._solo:
            self._solo.check(event)
        if self._has_seats and self._seats:
            self._seats.check(event)
        # Nearly every event is one of these two, and `match` is slow.
        if type(event) is e.BetPlaced:
            self.rounds.place(event, record.seq, record.at)
        elif type(event) is e.BetSettled:
            self.rounds.pay(event, record.at)
        else:
            if self._seats and not self._has_seats:
                self._seats.check(event)
            self._check_other(record)

    def _check_other(self, record: Record) -> None:
        shoes, rounds = self.shoes, self.rounds
        if type(event := record.event) in _NOT_WHILE.get(self._status, ()):
            self._examiner.find(
                Fault.MISPLACED_EVENT, f"{event.type} comes while the table is {self._status}"
            )
        match event:
            case e.CardDrawn():
                rounds.draw(event)
            case e.RoundOpened():
                rounds.open(event, record.at)
            case e.BettingClosed():
                rounds.close(event, record.at)
            case e.BeaconReceived():
                rounds.receive_beacon(event, record.at)
            case e.RoundResolved():
                rounds.resolve(event, record.at)
            case e.RoundSettled():
                rounds.settle(event, record.at)
            case e.RoundVoided():
                rounds.void(event, record.at)
            case e.RoundAbandoned():
                rounds.abandon(event, record.at)
            case e.ShoeCommitted():
                shoes.commit(event)
            case e.ClientSeedAdded():
                shoes.add_client_seed(event)
            case e.ShoeShuffled():
                if not shoes.next_rules:
                    self._require_playable(event)
                shoes.shuffle(event)
            case e.ShoeRetired():
                rounds.retire_shoe(event)
            case e.BetCancelled():
                rounds.cancel(event, record.at)
            case e.RulesChanged():
                self._require_playable(event)
                shoes.change_rules(event)
            case e.LimitsChanged():
                self._check_limits(event)
                shoes.change_limits(event)
                rounds.note_change(event)
            case e.ShoeEnded():
                rounds.end_shoe(event, record.at)
            case e.StatusChange() if self._status not in ("closed", event.status):
                self._status, shoes.closed_at = event.status, record.at if event.status == "closed" else None
            case e.SeatEvent() | e.TableRenamed():
                pass
            case _:
                self._examiner.misplaced(event)

    def _check_limits(self, event: e.LimitsChanged) -> None:
        try:
            if rules := self.shoes.next_rules:
                check_limits(event.limits, rules, self._opened.currency)
        except Refusal as refusal:
            self._examiner.find(Fault.WRONG_SETTING, f"no table can have these limits: {refusal}")

    def _require_playable(self, event: e.TableOpened | e.RulesChanged | e.ShoeShuffled) -> None:
        try:
            check_rules(event.rules)
            check_limits(event.limits, event.rules, self._opened.currency)
        except Refusal as refusal:
            self._examiner.find(Fault.UNKNOWN_RULE, f"cannot verify under these rules: {refusal}")
            self.rounds.late_payouts.finish()
            raise CannotReplay from None
        if not isinstance(event, e.ShoeShuffled):
            check_settings(event, self._opened, self._examiner)
        self._examiner.report.streams[-1].rules.append(describe_rules(event.rules))

    def finish(self, goes_on: bool = False) -> None:
        """`goes_on` says that the house has signed more of the stream, which may hold what is not yet overdue."""
        self.shoes.finish(goes_on)
        self.rounds.finish(goes_on)
        if self._slice_start:
            message = (
                f"{self._slice_start.events} events of shoes before the slice are signed but not replayed"
            )
            message += "" if self._seats else ", nor is the seating"
            if inside := self._skipped_in_period:
                message += f"; {inside} of them are within the period"
            self._examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message, routine=not inside)
