"""How far a table is settled, saved in the same append as the payouts. That is what makes them happen once."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from sabot.event import Value
from sabot.lab.drift import Returns
from sabot.log.streams import table_stream
from sabot.store.append import Append
from sabot.store.bets import ended_among
from sabot.store.connection import Store
from sabot.store.indexes import count_outcome, index_outcome, index_settled_round
from sabot.store.keyspace import Keys
from sabot.store.outbox import queue_credit
from sabot.table.events import BetPlaced, BetSettled, RoundSettled
from sabot.table.projection import RoundRecord, Totals


class Progress(Value, frozen=True):
    """Every earlier round is settled, and so are this round's bets up to `seq`."""

    round: int
    seq: int
    totals: dict[str, Totals]


class Payout(NamedTuple):
    placed: BetPlaced
    placed_seq: int
    placed_at: int
    is_refund: bool
    # None for a bet that was cancelled: only its retry key is left to deal with.
    settled: BetSettled | None
    ceiling: int
    key_expires_at: int


def decode_progress(stored: bytes | str | None) -> Progress:
    return msgspec.json.decode(stored, type=Progress) if stored else Progress(1, 0, {})


def decode_returns(stored: bytes | None) -> Returns:
    """One that cannot be read starts afresh: a statistic must not hold up a payout."""
    try:
        return msgspec.json.decode(stored or b"{}", type=Returns)
    except msgspec.DecodeError:
        return Returns()


class Settlements:
    def __init__(self, store: Store, operator: str, table_id: str) -> None:
        self._store = store
        self._operator = operator
        self._table_id = table_id
        self._key = Keys(operator).table(table_id)
        self._stored: str = (store.of(operator).hget(self._key, "settled") or b"").decode()

    @property
    def progress(self) -> Progress:
        return decode_progress(self._stored)

    def returns(self) -> Returns:
        """If another job changes it after this, the payment conflicts."""
        key = Keys(self._operator).returns(self._table_id)
        return decode_returns(self._store.of(self._operator).get(key))

    def cancelled_among(self, bet_ids: Sequence[str]) -> set[str]:
        """If another job has settled some of them they count too, but then the payment conflicts."""
        return ended_among(self._store, self._operator, bet_ids)

    def payment(
        self,
        payouts: Sequence[Payout],
        progress: Progress,
        finished: RoundRecord | None,
        returns: Returns | None = None,
    ) -> Append:
        """Its commit raises `Conflict` if another job got there first, or if the one before it was not committed."""
        append, stream = Append(self._store, self._operator), table_stream(self._table_id)
        append.expect(self._key, "settled", self._stored)
        for payout in payouts:
            if payout.settled:
                append.event(stream, payout.settled, pending_change=-payout.ceiling)
                index_outcome(append, self._table_id, payout.placed.bet, payout.placed_seq)
                count_outcome(
                    append, payout.placed, payout.placed_at, payout.settled.payout, payout.is_refund
                )
                queue_credit(append, payout.placed, payout.settled.payout, payout.is_refund)
            retry_key = append.keys.retry(payout.placed.request.partition(":")[0])
            append.write("PEXPIREAT", retry_key, str(payout.key_expires_at))
        if finished:
            append.event(stream, RoundSettled(finished.opened.round))
            index_settled_round(append, self._table_id, finished)
        if returns is not None:
            append.write("SET", append.keys.returns(self._table_id), msgspec.json.encode(returns).decode())
        stored = msgspec.json.encode(progress).decode()
        append.write("HSET", self._key, "settled", stored)
        self._stored = stored
        append.seal()
        return append
