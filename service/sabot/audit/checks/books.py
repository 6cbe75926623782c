"""Checks the cashier's stream, and all that must agree across one operator's streams (docs/books.md).

The house stream is read first, then the cashier, then the tables. In any other order some checks are left out.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sabot import canonical
from sabot.audit.checks.adjustments import AdjustmentAudit
from sabot.audit.checks.bet_ids import BetIds
from sabot.audit.checks.halves import Halves, Handler, Reading
from sabot.audit.checks.house import HouseAudit
from sabot.audit.checks.reconfigurations import ReconfigurationAudit
from sabot.audit.checks.wallet import WalletAudit
from sabot.audit.report import Examiner, Fault, Report
from sabot.audit.scratch import Half, Scratch, SeenBet, Usage
from sabot.house import events as h
from sabot.house import wallet as w
from sabot.house.adjustments import request_of
from sabot.house.approvals import AdjustmentRequested, ApprovalGranted
from sabot.log.lines import Record
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, name_of, table_stream
from sabot.table import events as e


class Books:
    def __init__(self, operator: str, report: Report, scratch: Scratch) -> None:
        self._operator, self._scratch = operator, scratch
        self.house = HouseAudit(operator.partition("/")[2])
        self._readings: dict[str, Reading] = {}
        self._halves = Halves(operator, self._readings, report, scratch)
        self._adjustments = AdjustmentAudit(self.house, self._halves)
        self._settings = ReconfigurationAudit(self.house, self._halves)
        self._wallet: WalletAudit | None = None
        # A continued audit remembers every bet, and all spending: a limit that is set later counts it too.
        self._past = scratch.past
        self._bet_ids = None if self._past else BetIds()
        self._is_remote = self._has_own_cashier = False
        # The players who have ever had a limit.
        self._limited: set[str] = set()
        # By a table's stream: the highest round of an aborted debit. No bet vouches for such a debit's round.
        self._aborted: dict[str, tuple[int, Examiner]] = {}

    def reading(self, examiner: Examiner) -> Reading:
        name = name_of(examiner.stream)
        if name not in self._readings:
            self._readings[name] = Reading(name, examiner, self._handlers(name))
        return self._readings[name]

    def _handlers(self, name: str) -> Mapping[type, Handler]:
        if name == HOUSE:
            return dict.fromkeys((*h.HOUSE_EVENTS, h.LogResumed), self._on_house)
        if name == CASHIER:
            return dict.fromkeys((*h.CASHIER_EVENTS, h.LogResumed), self._on_cashier)
        return {
            e.BetPlaced: self._on_bet,
            e.RoundSettled: self._on_round_settled,
            **dict.fromkeys((e.BetSettled, e.BetCancelled), self._on_bet_ended),
            **dict.fromkeys((e.TableOpened, e.RulesChanged, e.LimitsChanged), self._settings.at_table),
            **dict.fromkeys((e.ShoeShuffled, e.RoundOpened), self._on_play),
            **dict.fromkeys((e.RoundResolved, e.RoundVoided, e.RoundAbandoned), self._on_round_ended),
            **dict.fromkeys(
                (e.TablePaused, e.TableResumed, e.TableClosed, e.TableRenamed, e.ShoeEnded), self._on_status
            ),
        }

    def _on_house(self, reading: Reading, record: Record, event: object) -> None:
        if reading.seq != record.seq:
            return
        self.house.check(record, reading.examiner)
        if isinstance(event, h.WalletConfigured):
            if self._has_own_cashier and not self._is_remote:
                message = "an operator with its own cashier has no remote wallet"
                self.house.find_at_end(reading.examiner, Fault.WRONG_TRANSFER, message, None)
            self._is_remote = True
        elif isinstance(event, h.ProtectionChanged) and (event.after.limits or event.after.own_limits):
            self._limited.add(event.player_id)
        elif isinstance(event, ApprovalGranted):
            if isinstance(request := self.house.approvals.granted, AdjustmentRequested):
                self._adjustments.add_approval(reading, record, request, event.by)
        elif isinstance(event, h.TableReconfigured):
            self._settings.in_house(reading, record, event)

    def _on_cashier(self, reading: Reading, record: Record, event: object) -> None:
        self._adjustments.advance(record.seq)
        if isinstance(event, w.WalletEvent):
            self._on_wallet(reading, record, event)
        elif isinstance(event, h.CashierEvent):
            self._on_transfer(reading, record, event)

    def _on_transfer(self, reading: Reading, record: Record, event: h.CashierEvent) -> None:
        examiner, money = reading.examiner, {event.currency: event.amount}
        if isinstance(event, h.FOR_A_REMOTE_WALLET):
            self._use_wallet(examiner)
            self.house.require("wallet", record.at, examiner, Fault.WRONG_TRANSFER)
        else:
            self._has_own_cashier = True
            if self._is_remote:
                message = f"an operator with a remote wallet has no {event.type}"
                self.house.find_at_end(examiner, Fault.WRONG_TRANSFER, message, money)
        asked: list[object] = [event.type, event.player_id, event.currency, event.amount]
        if isinstance(event, h.Adjustment):
            asked = request_of(type(event), event.bet, event.amount, event.reason)
            self._on_adjustment(reading, record, event)
        elif isinstance(event, h.MoneyDeposited):
            self.house.check_admitted(event.player_id, record.at, examiner, money)
            self._add_usage(reading, record, event, "deposit", event.amount)
        key_hash, _, request_hash = event.request.partition(":")
        examiner.agrees(
            Fault.WRONG_REQUEST, "the request's hash", canonical.digest(asked)[:32], request_hash, money
        )
        # The idempotency key of a deposit or withdrawal never expires, so it can move money only once.
        if examiner.used_elsewhere(f"{self._operator} {key_hash}"):
            message = f"the {event.type} of {event.player_id} has the idempotency key of an earlier transfer"
            examiner.find(Fault.TRANSFER_REPEATED, message, at_stake=money)
        self.house.check_authority(record, examiner)
        self.house.check_currencies([event.currency], record.at, examiner)

    def _on_adjustment(self, reading: Reading, record: Record, event: h.Adjustment) -> None:
        self._adjustments.check(reading, record, event)
        is_before_tables = self._readings.keys() <= {ANCHORS, HOUSE, CASHIER}
        if isinstance(event, h.BalanceAdjusted) and (self._past or is_before_tables):
            self._adjustments.await_bet(reading.examiner, record.at, event)

    def _use_wallet(self, examiner: Examiner) -> None:
        if self._has_own_cashier and not self._is_remote:
            examiner.find(Fault.WRONG_TRANSFER, "an operator with its own cashier has no remote wallet")
        self._is_remote = True

    def _on_wallet(self, reading: Reading, record: Record, event: w.WalletEvent) -> None:
        if self._wallet is None:
            self._wallet = WalletAudit(reading.examiner, self.house)
            self._use_wallet(reading.examiner)
        if not (debit := self._wallet.check(record, event, is_midway=reading.seq != record.seq)):
            return
        table = table_stream(debit.table)
        if isinstance(event, w.DebitAborted) and debit.round > self._aborted.get(table, (0,))[0]:
            self._aborted[table] = debit.round, replace(reading.examiner)
        if not record.ledger:
            return
        entry = record.ledger.entry
        if isinstance(event, w.DebitReceived):
            terms = (
                f"{_terms(event, event.amount, debit.round, entry + 1)}, {event.transaction}, {event.request}"
            )
            money = event.currency, event.amount
            self._halves.add(reading, record, table, f"the stake of bet {event.bet}", terms, money)
        elif isinstance(event, w.CreditQueued):
            terms, money = _terms(event, event.amount, debit.round, entry - 1), (event.currency, event.amount)
            self._halves.add(
                reading, record, table, f"the payout of bet {event.bet}", terms, money, event.call
            )

    def _on_status(self, reading: Reading, record: Record, _: object) -> None:
        self.house.check_authority(record, reading.examiner)

    def _on_play(self, reading: Reading, record: Record, event: object) -> None:
        if isinstance(event, e.RoundOpened):
            reading.last_round = event.round
        self.house.check_playing(record, reading.examiner)

    def _on_round_ended(
        self, reading: Reading, record: Record, event: e.RoundResolved | e.RoundVoided | e.RoundAbandoned
    ) -> None:
        reading.calls[event.round] = "win" if isinstance(event, e.RoundResolved) else "rollback"
        self.house.check_authority(record, reading.examiner)

    def _on_round_settled(self, reading: Reading, _: Record, event: e.RoundSettled) -> None:
        reading.calls.pop(event.round, None)

    def _on_bet(self, reading: Reading, record: Record, bet: e.BetPlaced) -> None:
        house = self.house
        if self._bet_ids:
            self._bet_ids.add(reading.name, bet.round, bet.bet)
        elif self._past:
            first = self._past.claim_bet(seen := _seen(reading, record, bet))
            if first[:3] != seen[:3]:
                self._find_repeat(bet.bet, (first.stream, first.round), (reading.name, bet.round))
        if house.suspended.times:
            house.check_playing(record, reading.examiner, {bet.currency: bet.stake})
        if bet.player_id in house.protections:
            house.check_admitted(bet.player_id, record.at, reading.examiner, {bet.currency: bet.stake})
        if self._past or bet.player_id in self._limited:
            self._add_usage(reading, record, bet, "bet", bet.stake)
        if bet.bet in self._adjustments.unmatched:
            self._adjustments.match(_seen(reading, record, bet))
        if self._is_remote or bet.transaction is not None:
            self._on_remote_bet(reading, record, bet)

    def _on_remote_bet(self, reading: Reading, record: Record, bet: e.BetPlaced) -> None:
        if bet.transaction is None:
            message = f"the operator has a remote wallet, but bet {bet.bet} has no debit"
            self.house.find_at_end(reading.examiner, Fault.WRONG_TRANSFER, message, {bet.currency: bet.stake})
        elif record.ledger:
            self._is_remote = self._is_remote or not self._has_own_cashier
            self.house.require("wallet", record.at, reading.examiner, Fault.WRONG_TRANSFER)
            terms = (
                f"{_terms(bet, bet.stake, bet.round, record.ledger.entry)}, {bet.transaction}, {bet.request}"
            )
            money = bet.currency, bet.stake
            self._halves.add(reading, record, CASHIER, f"the stake of bet {bet.bet}", terms, money)

    def _on_bet_ended(self, reading: Reading, record: Record, event: e.BetSettled | e.BetCancelled) -> None:
        if not (self._is_remote or self._past or event.player_id in self._limited):
            return
        call: w.Call | None = "rollback"
        if isinstance(event, e.BetSettled):
            amount, call = event.payout, reading.calls.get(event.round)
        else:
            amount = event.refund
        self._add_usage(reading, record, event, call, amount)
        if self._is_remote and record.ledger:
            terms, money = _terms(event, amount, event.round, record.ledger.entry), (event.currency, amount)
            self._halves.add(reading, record, CASHIER, f"the payout of bet {event.bet}", terms, money, call)

    def _find_repeat(self, bet: str, first: tuple[str, int], last: tuple[str, int]) -> None:
        examiner = replace(self._readings[last[0]].examiner, seq=None, round=last[1])
        message = f"bet {bet} has the id of a bet of round {first[1]} of {first[0]}"
        self.house.find_at_end(examiner, Fault.BET_REPEATED, message, None)

    def _add_usage(self, reading: Reading, record: Record, event: Any, call: str | None, amount: int) -> None:
        if (self._past or event.player_id in self._limited) and record.ledger:
            account = f"{self._operator} {event.player_id} {event.currency}"
            bet, number = ("", None) if call == "deposit" else (event.bet, event.round)
            where = (reading.examiner.stream, record.seq, number, record.at, self.house.days.of(record.at))
            self._scratch.add_usage(Usage(account, record.ledger.entry, bet, call, amount, *where))

    def check_halves(self, halves: Iterable[Half], complete_to: Mapping[str, int], period: range) -> None:
        self._halves.check(halves, complete_to, period, self._wallet.adopted if self._wallet else ())

    def finish(self, complete_to: Mapping[str, int]) -> None:
        for repeat in self._bet_ids.repeated() if self._bet_ids else ():
            self._find_repeat(*repeat)
        for table, (number, examiner) in self._aborted.items():
            is_listed = table in self._readings and (examiner.seq or 0) <= complete_to.get(examiner.stream, 0)
            if is_listed and number > self._readings[table].last_round:
                examiner.find(
                    Fault.WRONG_TRANSFER, f"a debit is for round {number}, which {table} never opened"
                )
        self._adjustments.finish(complete_to, self._past)
        if self._wallet:
            cashier = self._readings[CASHIER]
            is_whole = cashier.seq == complete_to.get(cashier.examiner.stream)
            self._wallet.finish(max(each.at for each in self._readings.values()) if is_whole else cashier.at)
        self.house.finish(complete_to)

    def move_on(self) -> None:
        self._adjustments.unmatched.clear()
        self._aborted.clear()
        self.house.move_on()


def _seen(reading: Reading, record: Record, bet: e.BetPlaced) -> SeenBet:
    return SeenBet(bet.bet, reading.name, bet.round, bet.player_id, bet.currency, record.at)


def _terms(event: Any, amount: int, number: int, entry: int) -> str:
    """`entry` is that of the table's event, which comes directly after the debit or directly before the credit."""
    return f"{amount} {event.currency} of {event.player_id} in round {number}, entry {entry}"
