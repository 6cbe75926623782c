"""Hands each event of a stream to the audit that judges it."""

from typing import Protocol

from sabot.audit.report import Examiner, Fault
from sabot.audit.rounds import RoundAudit, Watcher
from sabot.audit.rulebook import describe_rules
from sabot.audit.seats import SeatAudit
from sabot.audit.shoes import ShoeAudit
from sabot.errors import Refusal
from sabot.event import Event
from sabot.game.rules import check_rules
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, TableRegistered, Transfer
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, table_of
from sabot.table import events as e
from sabot.table.limits import check_limits


class CannotReplay(Exception):
    """Nothing after this event can be judged."""


class StreamAudit(Protocol):
    def check(self, record: Record) -> None: ...

    def finish(self) -> None: ...


def audit_for(stream: str, examiner: Examiner, watch: Watcher | None) -> StreamAudit:
    if table_id := table_of(stream):
        return TableAudit(examiner, table_id, watch)
    return MembershipAudit(examiner, CASHIER_EVENTS if stream == CASHIER else HOUSE_EVENTS)


def _misplaced(examiner: Examiner, event: Event) -> None:
    examiner.find(Fault.MISPLACED_EVENT, f"a {event.type} event does not belong here")


class MembershipAudit:
    """For streams whose events stand alone. The money in them is the ledger audit's to check."""

    def __init__(self, examiner: Examiner, kinds: tuple[type[Event], ...]) -> None:
        self._examiner = examiner
        self._kinds = kinds

    def check(self, record: Record) -> None:
        if not isinstance(record.event, self._kinds):
            _misplaced(self._examiner, record.event)
        elif isinstance(event := record.event, Transfer):
            # A cashier key never expires, so it can move money only once.
            operator = self._examiner.stream.rsplit("/", 2)[0]
            if self._examiner.used_elsewhere(f"{operator} {event.request.partition(':')[0]}"):
                message = f"the {event.type} of {event.player_id} has the retry key of an earlier transfer"
                self._examiner.find(Fault.TRANSFER_REPEATED, message, at_stake={event.currency: event.amount})
        elif isinstance(event, TableRegistered):
            self._examiner.report.registered.add(
                f"{self._examiner.stream.rpartition('/')[0]}/table/{event.table}"
            )

    def finish(self) -> None:
        """Such a stream leaves nothing open."""


class TableAudit:
    def __init__(self, examiner: Examiner, table_id: str, watch: Watcher | None) -> None:
        self._examiner = examiner
        self._table_id = table_id
        self._watch = watch
        self._table: OpenTableAudit | None = None

    def check(self, record: Record) -> None:
        if self._table:
            self._table.check(record)
        elif isinstance(opened := record.event, e.TableOpened):
            self._examiner.agrees(Fault.MISPLACED_EVENT, "the table's id", self._table_id, opened.table)
            self._table = OpenTableAudit(self._examiner, opened, self._watch)
        else:
            self._examiner.find(
                Fault.MISPLACED_EVENT, "the stream does not start with a readable table_opened"
            )
            raise CannotReplay

    def finish(self) -> None:
        if self._table:
            self._table.finish()


class OpenTableAudit:
    def __init__(self, examiner: Examiner, opened: e.TableOpened, watch: Watcher | None) -> None:
        self._examiner = examiner
        self._currency = opened.currency
        self._status = "active"
        self._shoes = ShoeAudit(examiner, opened)
        self._rounds = RoundAudit(examiner, opened, self._shoes, watch)
        self._seats = SeatAudit(examiner, opened.seats)
        self._require_playable(opened)

    def check(self, record: Record) -> None:
        shoes, rounds = self._shoes, self._rounds
        self._seats.check(record.event)
        match event := record.event:
            case e.BetPlaced():
                rounds.place(event, record.seq, record.at)
            case e.BetSettled():
                rounds.pay(event)
            case e.CardDrawn():
                rounds.draw(event)
            case e.RoundOpened():
                self._examiner.agrees(
                    Fault.MISPLACED_EVENT, "the table, when a round opens,", "active", self._status
                )
                rounds.open(event, record.at)
            case e.BettingClosed():
                rounds.close(event, record.at)
            case e.RoundResolved():
                rounds.resolve(event)
            case e.RoundSettled():
                rounds.settle(event)
            case e.RoundVoided():
                rounds.void(event, record.at)
            case e.RoundAbandoned():
                rounds.abandon(event, record.at)
            case e.ShoeCommitted():
                shoes.commit(event)
            case e.ClientSeedAdded():
                shoes.add_client_seed(event)
            case e.ShoeShuffled():
                shoes.shuffle(event)
            case e.ShoeRetired():
                rounds.retire_shoe(event)
            case e.BetCancelled():
                rounds.cancel(event, record.at)
            case e.RulesChanged():
                self._require_playable(event)
                shoes.change_rules(event)
            case e.StatusChange() if self._status not in ("closed", event.status):
                self._status, shoes.is_table_closed = event.status, event.status == "closed"
            case e.SeatEvent():
                pass
            case _:
                _misplaced(self._examiner, event)

    def _require_playable(self, event: e.TableOpened | e.RulesChanged) -> None:
        try:
            check_rules(event.rules)
            check_limits(event.limits, event.rules, self._currency)
        except Refusal as refusal:
            self._examiner.find(Fault.UNKNOWN_RULE, f"cannot verify under these rules: {refusal}")
            raise CannotReplay from None
        self._examiner.report.streams[-1].rules.append(describe_rules(event.rules))

    def finish(self) -> None:
        self._shoes.finish()
        self._rounds.finish()
