"""Works out every derived key from an operator's events. A rebuild writes the result, and an audit compares it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from sabot.game.payouts import payout_ceiling
from sabot.house import wallet as w
from sabot.house.accounts import movement
from sabot.house.events import Adjustment, BalanceAdjusted, CashierEvent, LogResumed, TimeZoneSet
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record, event_of
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_stream
from sabot.store.derived import indexes
from sabot.store.derived.bets import stamp_of
from sabot.store.derived.outbox import TO_RECONCILE
from sabot.store.derived.settlement import ADJUSTED, Progress
from sabot.store.derived.usage import is_outdated
from sabot.store.keyspace import Keys
from sabot.store.log.append import Spliced
from sabot.table import events as e
from sabot.table.betting import Terms, terms_of
from sabot.table.days import UTC_DAYS, Days
from sabot.table.projection import RoundRecord, Totals, add_to_totals, project, settled
from sabot.table.state import Table, evolve, opened


@dataclass
class _Account:
    entry: int = 0
    balance: int = 0
    # The entry and balance that the log last states. They differ from the sums only if the account was once lost.
    stated: tuple[int, int] = (0, 0)


@dataclass
class _Round:
    record: RoundRecord
    terms: Terms
    bets: list[Record] = field(default_factory=list)
    # By id, the bets that are neither settled nor cancelled.
    standing: dict[str, Record] = field(default_factory=dict)
    totals: dict[str, Totals] = field(default_factory=dict)
    paid_to: int = 0
    is_settled: bool = False


@dataclass
class _Table:
    state: Table
    size: int = 0
    last_at: int = 0
    # The rounds that are unsettled, or settled with a bet left unpaid.
    rounds: dict[int, _Round] = field(default_factory=dict)


class Derivation:
    """Turns events into the Redis commands that write the derived keys, and sends the commands to `sink`.

    Call `apply` for each stream's events in order, then `finish`. The house stream comes first, and the others in
    any order. After `finish`, you may apply more events and call `finish` again.
    """

    def __init__(
        self, operator: str, sink: Callable[..., None], bet_key_ms: int, now: int, pay_adjusted: bool = False
    ) -> None:
        self.keys = Keys(operator)
        self.record: Record
        self.latest_at = 0
        self._sink, self._bet_key_ms, self._now = sink, bet_key_ms, now
        self._accounts = defaultdict[tuple[str, str], _Account](_Account)
        self._tables: dict[str, _Table] = {}
        self._days = UTC_DAYS
        self._open_debits: set[str] = set()
        # An adjustment may already have made up for a dropped payout, so a person decides about these bets.
        self._adjusted, self._pay_adjusted = set[str](), pay_adjusted

    def write(self, command: str, key: str, *arguments: str | Spliced) -> None:
        if is_outdated(self.keys, key, self._now):
            return
        self._sink(
            command, key, *(each if isinstance(each, str) else self._resolve(each) for each in arguments)
        )

    def _resolve(self, argument: Spliced) -> str:
        if argument.value == "stamp":
            value = stamp_of(self.record)
        elif argument.value == "line":
            value = self.record.line.decode()
        else:
            value = str((self.record.seq if argument.value == "seq" else self.record.at) + argument.offset)
        return argument.prefix + value + argument.suffix

    def apply(self, stream: str, record: Record) -> None:
        self.record, event = record, record.event
        # If the server's clock has stepped back, no new event may share the last one's `at`. See `timeline.py`.
        self.latest_at = max(self.latest_at, record.at + (record.at > self._now))
        if (moved := movement(event)) and record.ledger:
            account = self._accounts[moved.player_id, moved.currency]
            account.entry, account.balance = account.entry + 1, account.balance + moved.change
            account.stated = max(account.stated, (record.ledger.entry, record.ledger.balance))
        if stream == HOUSE:
            indexes.index_house_event(self, event)
            if isinstance(event, TimeZoneSet):
                self._days = Days(event.time_zone, event.offsets)
        elif stream == ANCHORS:
            indexes.index_anchor_event(self, event)
        elif stream == CASHIER:
            self._apply_to_cashier(record)
        else:
            if isinstance(event, e.TableOpened):
                self._tables[stream] = _Table(opened(event))
            self._apply_to_table(self._tables[stream], record)

    def _apply_to_cashier(self, record: Record) -> None:
        if isinstance(event := record.event, w.WalletEvent):
            indexes.index_wallet_event(self, event)
            is_over = isinstance(event, w.TransferClosed) or (
                isinstance(event, w.DebitAborted) and not event.rollback
            )
            (self._open_debits.discard if is_over else self._open_debits.add)(event.bet)
        elif isinstance(event, LogResumed):
            # Use HSETNX to keep what a person has decided since the resumption, which is in no log.
            for bet in self._open_debits:
                self.write("HSETNX", self.keys.debit_attempts, bet, TO_RECONCILE)
        elif isinstance(event, CashierEvent):
            self._remember(event.request, record.seq)
            if isinstance(event, Adjustment):
                indexes.index_adjustment(self, event)
            if isinstance(event, BalanceAdjusted) and not self._pay_adjusted:
                self._adjusted.add(event.bet)

    def _apply_to_table(self, table: _Table, record: Record) -> None:
        event, table.size, table.last_at = record.event, record.seq, record.at
        round_ = table.rounds.get(getattr(event, "round", 0))
        if isinstance(event, e.BetPlaced | e.BetCancelled | e.BetSettled | e.RoundSettled):
            # A round that is not there has been settled already, and a second `round_settled` changes nothing.
            if round_:
                self._follow_bets(table.state.id, round_, record)
                if round_.is_settled and not round_.standing:
                    del table.rounds[event.round]
            return
        table.state = evolve(table.state, event)
        indexes.index_table_event(self, event, table.state)
        indexes.set_alarm(self, [event], table.state)
        if isinstance(event, e.RoundOpened):
            table.rounds[event.round] = _Round(RoundRecord(event, record.at), terms_of(table.state))
        elif round_:
            round_.record = project(round_.record, event, record.at)

    def _follow_bets(self, table_id: str, round_: _Round, record: Record) -> None:
        match event := record.event:
            case e.BetPlaced():
                round_.bets.append(record)
                round_.standing[event.bet] = record
                indexes.index_bet(self, table_id, event, self._days.of(record.at))
            case e.BetCancelled() if placed := round_.standing.pop(event.bet, None):
                indexes.index_outcome(self, table_id, placed, self._days, event.refund, is_refund=True)
            case e.BetSettled() if placed := round_.standing.pop(event.bet, None):
                indexes.index_outcome(
                    self, table_id, placed, self._days, event.payout, round_.record.status == "voided"
                )
                round_.totals = add_to_totals(round_.totals, event_of(placed, e.BetPlaced), event.payout)
                round_.paid_to = placed.seq
                if round_.is_settled:
                    indexes.index_late_payout(
                        self, table_id, event.bet, settled(round_.record, round_.totals)
                    )
            case e.RoundSettled() if not round_.is_settled:
                indexes.index_settled_round(self, table_id, settled(round_.record, round_.totals))
                for bet, placed in round_.standing.items():
                    self.write("HSET", self.keys.unpaid(table_id), bet, str(placed.seq))
                self._remember_bets(round_, expiring_to=record.seq)
                round_.is_settled, round_.bets = True, []

    def _remember_bets(self, round_: _Round, expiring_to: int) -> None:
        for placed in round_.bets:
            expires_at = placed.at + self._bet_key_ms if placed.seq <= expiring_to else None
            if expires_at is None or expires_at > self._now:
                self._remember(event_of(placed, e.BetPlaced).request, placed.seq, expires_at)

    def _remember(self, request: str, seq: int, expires_at: int | None = None) -> None:
        key_hash, request_hash = Idempotency.from_logged(request)
        expiry = ("PXAT", str(expires_at)) if expires_at else ()
        self.write("SET", self.keys.idempotency(key_hash), f"{request_hash}:{seq}", *expiry)

    def finish(self) -> None:
        """Write what depends on the end of the log: accounts, and each table's state and unsettled rounds."""
        reserved = Counter[tuple[str, str]]()
        for table in self._tables.values():
            self._finish_table(table)
            for round_ in table.rounds.values():
                for bet in (event_of(each, e.BetPlaced) for each in round_.standing.values()):
                    reserved[bet.player_id, bet.currency] += payout_ceiling(round_.terms.rules, bet.wagers)
        for (player_id, currency), account in self._accounts.items():
            key = self.keys.accounts(player_id)
            self.write("HSET", key, f"{currency}:entry", str(account.entry))
            self.write("HSET", key, f"{currency}:balance", str(max(account.balance, 0)))
            self.write("HSET", key, f"{currency}:pending", str(reserved[player_id, currency]))
            self.write("SADD", self.keys.expected, key)

    def _finish_table(self, table: _Table) -> None:
        state, progress = table.state, Progress(table.state.round.number + 1, 0, {})
        # Higher than every version that was used before.
        indexes.save_state(self, state, table.size + 1)
        if state.player_id:
            self.write("ZADD", self.keys.own_tables, str(table.last_at), table_stream(state.id))
        for number, round_ in reversed(table.rounds.items()):
            if not round_.is_settled:
                progress = Progress(number, round_.paid_to, round_.totals)
                self._remember_bets(round_, expiring_to=round_.paid_to)
            for bet in self._adjusted & round_.standing.keys() if round_.is_settled else ():
                self.write("HSET", self.keys.unpaid(state.id), bet, ADJUSTED)
        self.write("HSET", self.keys.table(state.id), "settled", msgspec.json.encode(progress).decode())
        self.write("DEL", tallies := self.keys.tallies(state.id))
        if state.round.phase != "over":
            round_ = table.rounds[state.round.number]
            for placed in round_.standing.values():
                for tally in round_.terms.tallies(event_of(placed, e.BetPlaced)):
                    self.write("HINCRBY", tallies, tally.name, str(tally.change))
                    self.write("SADD", self.keys.expected, tallies)

    def notices(self) -> list[str]:
        """What the log shows of earlier damage, for the person who runs the rebuild."""
        found = [
            f"The {currency} account of {player_id} was once lost. The log states {account.stated[1]}, and its"
            f" entries add up to {account.balance}. The balance is now {max(account.balance, 0)}."
            for (player_id, currency), account in self._accounts.items()
            if account.stated != (account.entry, account.balance)
        ]
        for table in self._tables.values():
            for number, round_ in table.rounds.items():
                left, unpaid = f"Round {number} of table {table.state.id} left", round_.standing.keys()
                if round_.is_settled and (count := len(unpaid - self._adjusted)):
                    found.append(f"{left} {count} bet(s) unpaid. A worker pays them now.")
                found += (
                    f"{left} bet {bet} unpaid, and the bet has an adjustment. Only --pay-adjusted pays it."
                    for bet in sorted(unpaid & self._adjusted)
                    if round_.is_settled
                )
        return found
