"""The audit of the streams that are not a table's: the cashier and the house."""

from sabot.audit.report import Examiner, Fault
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, TableRegistered
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, Origin, table_stream


class MembershipAudit:
    """Checks that each event belongs in the cashier or house stream. `Books` checks what the events say."""

    def __init__(self, examiner: Examiner, stream: str) -> None:
        self._examiner = examiner
        self._kinds = CASHIER_EVENTS if stream == CASHIER else HOUSE_EVENTS

    def check(self, record: Record) -> None:
        if not isinstance(record.event, self._kinds):
            self._examiner.misplaced(record.event)
        elif isinstance(event := record.event, TableRegistered):
            prefix = self._examiner.stream.rpartition("/")[0]
            if origin := Origin.parse(f"{prefix}/{table_stream(event.table)}"):
                self._examiner.report.registered[origin] = record.seq
            else:
                self._examiner.find(Fault.MALFORMED_EVENT, "the table's id is outside its grammar")
