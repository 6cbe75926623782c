"""Hands each event of a stream to the audit that judges it."""

from typing import Protocol

from sabot.audit.report import Examiner, Fault
from sabot.audit.rounds import RoundAudit, Watcher
from sabot.audit.shoes import ShoeAudit
from sabot.errors import Refusal
from sabot.event import Event
from sabot.game.rules import check_rules
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS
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

    def finish(self) -> None:
        """Such a stream leaves nothing open."""


class TableAudit:
    def __init__(self, examiner: Examiner, table_id: str, watch: Watcher | None) -> None:
        self._examiner = examiner
        self._table_id = table_id
        self._watch = watch
        self._audits: tuple[ShoeAudit, RoundAudit] | None = None

    def check(self, record: Record) -> None:
        if self._audits is None:
            self._audits = self._open(record.event)
            return
        shoes, rounds = self._audits
        match event := record.event:
            case e.BetPlaced():
                rounds.place(event, record.seq, record.at)
            case e.BetSettled():
                rounds.pay(event)
            case e.CardDrawn():
                rounds.draw(event)
            case e.RoundOpened():
                rounds.open(event, record.at)
            case e.BettingClosed():
                rounds.close(event, record.at)
            case e.RoundResolved():
                rounds.resolve(event)
            case e.RoundSettled():
                rounds.settle(event)
            case e.RoundVoided():
                rounds.void(event)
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
            case _:
                _misplaced(self._examiner, event)

    def _open(self, event: Event) -> tuple[ShoeAudit, RoundAudit]:
        examiner = self._examiner
        if not isinstance(event, e.TableOpened):
            examiner.find(Fault.MISPLACED_EVENT, "the stream does not start with a readable table_opened")
            raise CannotReplay
        try:
            check_rules(event.rules)
            check_limits(event.limits)
        except Refusal as refusal:
            examiner.find(Fault.UNKNOWN_RULE, f"cannot verify under these rules: {refusal}")
            raise CannotReplay from None
        examiner.agrees(Fault.MISPLACED_EVENT, "the table's id", self._table_id, event.table)
        shoes = ShoeAudit(examiner, event)
        return shoes, RoundAudit(examiner, event.currency, shoes, self._watch)

    def finish(self) -> None:
        for audit in self._audits or ():
            audit.finish()
