"""Debits that have not ended: what each is waiting for, and how sending it has gone.

A debit's state is `requested`, `placed`, or what is owed to the wallet: `win AMOUNT` or `rollback`. It moves only
inside an append that expects the state before, so recovery cannot race a slow call.
"""

from collections.abc import Iterator
from typing import Literal

import msgspec

from sabot.house import wallet as w
from sabot.log.streams import CASHIER
from sabot.store.append import Append, Spliced
from sabot.store.connection import Store
from sabot.store.indexes import index_wallet_event
from sabot.store.keyspace import Keys
from sabot.table.events import BetPlaced


class Attempts(msgspec.Struct):
    count: int = 0
    last_error: str | None = None
    # The wallet refused for good, so it waits for a person.
    stuck: bool = False


class Transfer(msgspec.Struct):
    debit: w.DebitRequested
    state: str
    attempts: Attempts

    @property
    def owed(self) -> tuple[w.Call, int] | None:
        if self.state == "rollback":
            return "rollback", self.debit.amount
        return ("win", int(self.state.split()[1])) if self.state.startswith("win") else None


def add_wallet_event(append: Append, event: w.WalletEvent, state_before: str) -> None:
    append.expect(append.keys.debit_states, event.bet, state_before)
    append.event(CASHIER, event)
    index_wallet_event(append, event)


def queue_credit(append: Append, bet: BetPlaced, amount: int, is_refund: bool) -> None:
    """Move a payout out of the ledger and into the outbox, if the stake came from a remote wallet."""
    if bet.transaction:
        call: Literal["win", "rollback"] = "rollback" if is_refund else "win"
        credit = w.CreditQueued(
            bet.bet, w.transaction_id(bet.bet, call), bet.player_id, bet.currency, amount, call
        )
        append.event(CASHIER, credit)
        index_wallet_event(append, credit)


class Outbox:
    def __init__(self, store: Store, operator: str) -> None:
        self._store = store
        self._operator = operator
        self._keys = Keys(operator)

    def record(self, event: w.WalletEvent, state_before: str) -> None:
        """Raises `Conflict` if the debit has moved on."""
        add_wallet_event(append := Append(self._store, self._operator), event, state_before)
        append.commit()

    def request_in_progress(self, key_hash: str) -> str | None:
        stored = self._store.of(self._operator).hget(self._keys.debit_keys, key_hash)
        return stored.decode() if stored else None

    def read(self, bet: str) -> Transfer | None:
        reading = self._store.of(self._operator).pipeline()
        for key in (self._keys.debits, self._keys.debit_states, self._keys.debit_attempts):
            reading.hget(key, bet)
        debit, state, attempts = reading.execute()
        if debit is None:
            return None
        return Transfer(
            msgspec.json.decode(debit, type=w.DebitRequested),
            state.decode(),
            msgspec.json.decode(attempts or b"{}", type=Attempts),
        )

    def was_closed_by_hand(self, bet: str) -> bool:
        return bool(self._store.of(self._operator).hexists(self._keys.debits_closed_by_hand, bet))

    def owed(self, after: str | None) -> Iterator[Transfer]:
        """By bet id."""
        states = dict(self._store.of(self._operator).hscan_iter(self._keys.debit_states, count=1000))
        bets = sorted(bet.decode() for bet, state in states.items() if state not in (b"requested", b"placed"))
        return filter(None, (self.read(bet) for bet in bets if bet > (after or "")))

    def unfinished(self) -> Iterator[Transfer]:
        bets = self._store.of(self._operator).hkeys(self._keys.debit_states)
        return filter(None, (self.read(bet.decode()) for bet in sorted(bets)))

    def lease(self, lease_ms: int, limit: int) -> list[str]:
        return [
            bet.decode()
            for bet in self._store.run("marks", [self._keys.debits_due], "lease", lease_ms, limit)
        ]

    def reschedule(self, transfer: Transfer, attempts: Attempts, delay_ms: int) -> None:
        append, bet = Append(self._store, self._operator), transfer.debit.bet
        append.expect(self._keys.debit_states, bet, transfer.state)
        append.write("HSET", self._keys.debit_attempts, bet, msgspec.json.encode(attempts).decode())
        if attempts.stuck:
            append.write("ZREM", self._keys.debits_due, bet)
        else:
            append.write("ZADD", self._keys.debits_due, Spliced("", "now", delay_ms), bet)
        append.commit()
