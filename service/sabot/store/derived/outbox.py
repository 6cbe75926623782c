"""The outbox: each unfinished debit from a remote wallet, with its state and the attempts to send its result.

    requested --> placed --> win AMOUNT, or rollback --> (closed)
        `--> rollback --> (closed)

Each change checks the previous state, so recovery cannot race a slow call. The exception is the step from
`placed`, which is part of the append that settles or cancels the bet, and relies on that append's guards.

The rollback of a debit with an unknown outcome stays open until it has been repeated for some minutes.
"""

from collections.abc import Container, Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from sabot.errors import RebuildNeeded
from sabot.house import wallet as w
from sabot.log.lines import decode_line, endings_of, event_of
from sabot.log.streams import CASHIER
from sabot.store.connection import Store
from sabot.store.derived.accounts import keep_wallet_balance
from sabot.store.derived.indexes import index_wallet_event
from sabot.store.keyspace import Keys, Stop
from sabot.store.log.append import Append, Conflict, Spliced
from sabot.store.log.freeze import stopped
from sabot.store.log.streams import Stream
from sabot.table.events import BetPlaced


class Attempts(msgspec.Struct):
    count: int = 0
    last_error: str | None = None
    # The transfer is not retried until a person acts, for example after a permanent refusal by the wallet.
    stuck: bool = False
    # What the wallet answered to a debit that was aborted all the same. None if the outcome is unknown.
    debit_status: str | None = None
    # When the wallet first acknowledged a rollback that is still to be repeated.
    acknowledged_at: int | None = None

    @property
    def awaits_repeat(self) -> bool:
        return self.acknowledged_at is not None and not (self.count or self.stuck)


# After a promotion, lost events may have ended a debit differently. Send nothing until a person has checked.
TO_RECONCILE = msgspec.json.encode(
    Attempts(last_error="events may have been lost: reconcile this with the wallet", stuck=True)
).decode()


class WalletTransfer(msgspec.Struct):
    debit: w.DebitRequested
    state: str
    attempts: Attempts
    # The operator's generation when this transfer was read.
    generation: str
    was_placed: bool = True

    @property
    def may_land_late(self) -> bool:
        """Whether this rolls back a debit of unknown outcome. If the attempts are lost, that is assumed."""
        return self.state == "rollback" and not self.was_placed and self.attempts.debit_status is None

    @property
    def owed(self) -> tuple[w.Call, int] | None:
        if self.state == "rollback":
            return "rollback", self.debit.amount
        return ("win", int(self.state.split()[1])) if self.state.startswith("win") else None


class Closed(NamedTuple):
    transfer: WalletTransfer
    event: w.TransferClosed
    # The player's balance in minor units, if the wallet gave it.
    balance: int | None


class Postponed(NamedTuple):
    transfer: WalletTransfer
    attempts: Attempts
    delay_ms: int


# What came of sending a transfer.
Result = Closed | Postponed


def add_wallet_event(
    append: Append, event: w.WalletEvent, state_before: str, otherwise: Exception | None = None
) -> None:
    append.expect(append.keys.debit_states, event.bet, state_before, otherwise)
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

    def record(
        self, event: w.WalletEvent, state_before: str, generation: str, attempts: Attempts | None = None
    ) -> None:
        """Append a wallet event. Raises `Conflict` if the debit is no longer in `state_before`."""
        add_wallet_event(append := Append(self._store, self._operator, generation), event, state_before)
        if attempts:
            append.write("HSET", self._keys.debit_attempts, event.bet, msgspec.json.encode(attempts).decode())
        append.commit()

    def record_results(self, results: Sequence[Result]) -> None:
        """Close or reschedule transfers in one append. A transfer that has changed since it was read is skipped."""
        if not results:
            return
        append = Append(self._store, self._operator, None)
        for result in results:
            transfer, debit = result.transfer, result.transfer.debit
            append.begin_part()
            append.expect(self._keys.house, "generation", transfer.generation)
            if isinstance(result, Postponed):
                self._add_retry(append, *result)
                continue
            add_wallet_event(append, result.event, transfer.state)
            if result.balance is not None:
                keep_wallet_balance(append, debit.player_id, debit.currency, result.balance)
        for outcome in append.commit_parts():
            if isinstance(outcome, Exception) and not isinstance(outcome, Conflict):
                raise outcome

    def read(self, bet: str) -> WalletTransfer | None:
        (transfer,) = self.read_each([bet])
        if isinstance(transfer, RebuildNeeded):
            raise transfer
        return transfer

    def read_each(self, bets: Sequence[str]) -> list[WalletTransfer | RebuildNeeded | None]:
        """Read transfers in one round trip. A damaged one is returned as its error, so that it stops no other."""
        reading = (
            self._store.of(self._operator).pipeline().hmget(self._keys.house, Stop.REBUILDING, "generation")
        )
        for key in (self._keys.debits, self._keys.debit_states, self._keys.debit_attempts, self._keys.bets):
            reading.hmget(key, bets)
        (rebuilding, generation), *columns = reading.execute()
        if rebuilding:
            raise stopped(self._operator, rebuilding.decode())
        transfers = list[WalletTransfer | RebuildNeeded | None]()
        for bet, debit, state, attempts, placed in zip(bets, *columns, strict=True):
            try:
                transfers.append(
                    self._decode(bet, debit, state, attempts, (generation or b"").decode(), bool(placed))
                )
            except RebuildNeeded as error:
                transfers.append(error)
            except msgspec.DecodeError:
                transfers.append(RebuildNeeded(self._operator, f"the debit of bet {bet}"))
        return transfers

    def _decode(
        self,
        bet: str,
        debit: bytes | None,
        state: bytes | None,
        attempts: bytes | None,
        generation: str,
        was_placed: bool,
    ) -> WalletTransfer | None:
        if state is None and debit:
            raise RebuildNeeded(self._operator, f"what the wallet is owed for bet {bet}")
        if state is None:
            return None
        return WalletTransfer(
            msgspec.json.decode(debit, type=w.DebitRequested) if debit else self._debit_in_log(bet),
            state.decode(),
            msgspec.json.decode(attempts or b"{}", type=Attempts),
            generation,
            was_placed,
        )

    def _debit_in_log(self, bet: str) -> w.DebitRequested:
        name, ending = f'"bet":"{bet}"'.encode(), endings_of(w.DebitRequested)
        for line in Stream(self._store, self._operator, CASHIER).backwards():
            if name in line and line.endswith(ending):
                return event_of(decode_line(line), w.DebitRequested)
        raise RebuildNeeded(self._operator, f"the debit of bet {bet}")

    def was_closed_by_hand(self, bet: str) -> bool:
        return bool(self._store.of(self._operator).hexists(self._keys.debits_closed_by_hand, bet))

    def owed(self, after: str | None) -> Iterator[WalletTransfer]:
        """Yield the wins and rollbacks that the wallet has yet to acknowledge, in order of bet id."""
        unfinished = self.unfinished(after, leaving_out=(b"requested", b"placed"))
        return (each for each in unfinished if not each.attempts.awaits_repeat)

    def unfinished(
        self, after: str | None = None, leaving_out: Container[bytes] = ()
    ) -> Iterator[WalletTransfer]:
        # Read both hashes, so that a debit is still found if one hash has lost it.
        redis = self._store.of(self._operator)
        states = dict.fromkeys(redis.hkeys(self._keys.debits), b"") | redis.hgetall(self._keys.debit_states)
        bets = sorted(bet.decode() for bet, state in states.items() if state not in leaving_out)
        return filter(None, (self.read(bet) for bet in bets if bet > (after or "")))

    def unschedule(self, bet: str, state: str) -> None:
        """Take a debit that needs no work off the schedule, unless it is no longer in `state`."""
        append = Append(self._store, self._operator, None)
        append.expect(self._keys.debit_states, bet, state)
        append.write("ZREM", self._keys.debits_due, bet)
        append.commit_parts()

    def reschedule(self, transfer: WalletTransfer, attempts: Attempts, delay_ms: int) -> None:
        append = Append(self._store, self._operator, transfer.generation)
        self._add_retry(append, transfer, attempts, delay_ms)
        append.commit()

    def _add_retry(self, append: Append, transfer: WalletTransfer, attempts: Attempts, delay_ms: int) -> None:
        bet = transfer.debit.bet
        append.expect(self._keys.debit_states, bet, transfer.state)
        append.write("HSET", self._keys.debit_attempts, bet, msgspec.json.encode(attempts).decode())
        if attempts.stuck:
            append.write("ZREM", self._keys.debits_due, bet)
        else:
            append.write("ZADD", self._keys.debits_due, Spliced("", "at", delay_ms), bet)
