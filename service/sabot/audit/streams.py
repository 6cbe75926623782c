"""Which audit judges which stream, and that of the cashier and the house."""

from typing import Protocol

from sabot.audit.observer import Observer
from sabot.audit.report import Examiner, Fault
from sabot.audit.tables import TableAudit
from sabot.audit.wallet import WalletAudit
from sabot.event import Event
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, TableRegistered, Transfer
from sabot.house.wallet import WalletEvent
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, Origin, table_of, table_stream


class StreamAudit(Protocol):
    def check(self, record: Record) -> None: ...

    def finish(self) -> None: ...


def audit_for(stream: str, examiner: Examiner, observer: Observer, midway: bool) -> StreamAudit:
    if table_id := table_of(stream):
        return TableAudit(examiner, table_id, observer, midway)
    return MembershipAudit(examiner, CASHIER_EVENTS if stream == CASHIER else HOUSE_EVENTS)


class MembershipAudit:
    """For the cashier and the house. The money in them is the ledger audit's to check."""

    def __init__(self, examiner: Examiner, kinds: tuple[type[Event], ...]) -> None:
        self._examiner = examiner
        self._kinds = kinds
        self._wallet = WalletAudit(examiner)

    def check(self, record: Record) -> None:
        if not isinstance(record.event, self._kinds):
            self._examiner.misplaced(record.event)
        elif isinstance(event := record.event, Transfer):
            # A cashier key never expires, so it can move money only once.
            operator = self._examiner.stream.rsplit("/", 2)[0]
            if self._examiner.used_elsewhere(f"{operator} {event.request.partition(':')[0]}"):
                message = f"the {event.type} of {event.player_id} has the retry key of an earlier transfer"
                self._examiner.find(Fault.TRANSFER_REPEATED, message, at_stake={event.currency: event.amount})
        elif isinstance(event, WalletEvent):
            self._wallet.check(record, event)
        elif isinstance(event, TableRegistered):
            prefix = self._examiner.stream.rpartition("/")[0]
            if origin := Origin.parse(f"{prefix}/{table_stream(event.table)}"):
                self._examiner.report.registered[origin] = record.seq
            else:
                self._examiner.find(Fault.MALFORMED_EVENT, "the table's id is outside its grammar")

    def finish(self) -> None:
        self._wallet.finish()
