"""The audit of the streams that are not a table's: the cashier and the house."""

from sabot.audit.checks.wallet import WalletAudit
from sabot.audit.report import Examiner, Fault
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, CashierEvent, TableRegistered
from sabot.house.wallet import WalletEvent
from sabot.log.lines import Record
from sabot.log.streams import CASHIER, Origin, table_stream


class MembershipAudit:
    """Checks the events of the cashier or house stream. `LedgerAudit` checks the balances."""

    def __init__(self, examiner: Examiner, stream: str) -> None:
        self._examiner = examiner
        self._kinds = CASHIER_EVENTS if stream == CASHIER else HOUSE_EVENTS
        self._wallet = WalletAudit(examiner)

    def check(self, record: Record) -> None:
        if not isinstance(record.event, self._kinds):
            self._examiner.misplaced(record.event)
        elif isinstance(event := record.event, CashierEvent):
            # The idempotency key of a deposit or withdrawal never expires, so it can move money only once.
            operator = self._examiner.stream.rsplit("/", 2)[0]
            if self._examiner.used_elsewhere(f"{operator} {event.request.partition(':')[0]}"):
                message = (
                    f"the {event.type} of {event.player_id} has the idempotency key of an earlier transfer"
                )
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
