"""Appends payouts. Two guards keep a bet from being paid twice.

First, each payment checks that the table's `settled` field is unchanged, and then changes it. So if two jobs read
the same log, only one can pay. Second, a bet is not paid if its index entry says that it has ended.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sabot.errors import RebuildNeeded
from sabot.event import Value
from sabot.game.payouts import payout_ceiling
from sabot.game.rules import Rules
from sabot.lab.drift import Returns
from sabot.log.lines import Record, event_of
from sabot.log.streams import table_stream
from sabot.store.connection import Store
from sabot.store.derived import indexes
from sabot.store.derived.outbox import queue_credit
from sabot.store.derived.tables import Snapshot
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append
from sabot.table.events import BetPlaced, BetSettled, RoundSettled
from sabot.table.projection import RoundRecord, Totals

# In place of an unpaid bet's `seq`: the bet waits for a person.
ADJUSTED = "adjusted"


class Progress(Value, frozen=True):
    """Every earlier round is settled, and so are this round's bets up to `seq`."""

    round: int
    seq: int
    totals: dict[str, Totals]


class Payout(NamedTuple):
    placed: Record
    # None for a cancelled bet. Settlement then only sets the expiry of its idempotency key.
    settled: BetSettled | None


def decode_progress(stored: bytes | str | None) -> Progress:
    return msgspec.json.decode(stored, type=Progress) if stored else Progress(1, 0, {})


def read_progress(store: Store, operator: str, table_id: str) -> Progress:
    return decode_progress(store.of(operator).hget(Keys(operator).table(table_id), "settled"))


def decode_returns(stored: bytes | None) -> Returns:
    """Decode a table's return statistics. Damaged data restarts from zero, because it must not block a payout."""
    try:
        return msgspec.json.decode(stored or b"{}", type=Returns)
    except msgspec.DecodeError:
        return Returns()


class Settlements:
    """Pays a table's bets. Create it before reading the log, so that its appends conflict if another job pays."""

    def __init__(self, store: Store, seen: Snapshot, bet_key_ms: int) -> None:
        self._store, self._seen, self._bet_key_ms = store, seen, bet_key_ms
        self._table_id, keys = seen.table.id, Keys(seen.operator)
        reading = store.of(seen.operator).pipeline().hget(keys.table(self._table_id), "settled")
        stored, returns, unpaid = (
            reading.get(keys.returns(self._table_id)).hgetall(keys.unpaid(self._table_id)).execute()
        )
        self._stored: str = (stored or b"").decode()
        self.next_round = decode_progress(stored).round
        self.returns = decode_returns(returns)
        # The `seq` of each bet that a settled round left unpaid.
        self.unpaid = sorted(int(seq) for seq in unpaid.values() if seq != ADJUSTED.encode())

    def payment(
        self,
        round_: RoundRecord,
        rules: Rules,
        payouts: Sequence[Payout],
        progress: Progress,
        finished: RoundSettled | None,
    ) -> Append:
        """Build the append for one batch of payouts. The caller commits it.

        The commit raises `Conflict` if another job paid first, or if the previous payment was not committed.
        """
        append = Append(self._store, self._seen.operator, self._seen.generation)
        append.expect(append.keys.table(self._table_id), "settled", self._stored)
        for payout in payouts:
            self._pay(append, round_, rules, payout)
        if finished:
            append.event(table_stream(self._table_id), finished)
            indexes.index_settled_round(append, self._table_id, round_)
        append.write("SET", append.keys.returns(self._table_id), msgspec.json.encode(self.returns).decode())
        self._stored = msgspec.json.encode(progress).decode()
        append.write("HSET", append.keys.table(self._table_id), "settled", self._stored)
        return append

    def pay_late(self, round_: RoundRecord, rules: Rules, payout: Payout) -> None:
        """Pay a bet that its settled round left unpaid. The totals of `round_` must include this payout."""
        append = Append(self._store, self._seen.operator, self._seen.generation)
        bet = event_of(payout.placed, BetPlaced)
        append.expect(append.keys.unpaid(self._table_id), bet.bet, str(payout.placed.seq))
        self._pay(append, round_, rules, payout)
        append.commit()

    def _pay(self, append: Append, round_: RoundRecord, rules: Rules, payout: Payout) -> None:
        (placed, settled), is_refund = payout, round_.status == "voided"
        bet = event_of(placed, BetPlaced)
        if settled:
            # A missing index entry does not block the payout, because the log shows that the bet is unpaid.
            entry = f"{self._table_id} {placed.seq}"
            wrong = RebuildNeeded(self._seen.operator, f"the right entry for bet {bet.bet}")
            append.expect(append.keys.bets, bet.bet, entry, wrong, if_absent=entry)
            append.event(table_stream(self._table_id), settled, reserved=-payout_ceiling(rules, bet.wagers))
            indexes.index_outcome(append, self._table_id, placed, self._seen.days, settled.payout, is_refund)
            if settled.late:
                indexes.index_late_payout(append, self._table_id, bet.bet, round_)
            queue_credit(append, bet, settled.payout, is_refund)
        # By the time of a late payout the key has its expiry, and another request may be using it.
        if not (settled and settled.late):
            idempotency_key = append.keys.idempotency(bet.request.partition(":")[0])
            append.write("PEXPIREAT", idempotency_key, str(placed.at + self._bet_key_ms))
