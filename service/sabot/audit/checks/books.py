"""Checks the cashier's stream, and all that must agree across one operator's streams (docs/books.md).

The house stream is read first, then the cashier, then the tables. In any other order some checks are left out.

Some events are always written together with an event in another stream. Each of the two is saved as a `Half`, and
the halves are compared at the end.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sabot import canonical
from sabot.audit.checks.adjustments import AdjustmentAudit
from sabot.audit.checks.bet_ids import BetIds
from sabot.audit.checks.house import HouseAudit
from sabot.audit.checks.solo import check_own_table
from sabot.audit.checks.wallet import WalletAudit
from sabot.audit.report import Examiner, Fault, Report
from sabot.audit.scratch import Half, Scratch, SeenBet, Usage
from sabot.house import events as h
from sabot.house import wallet as w
from sabot.house.adjustments import request_of
from sabot.house.approvals import AdjustmentRequested
from sabot.log.lines import Record
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_stream
from sabot.table import events as e
from sabot.table.solo import game_of

_APPROVAL = "the adjustment of approval"

Handler = Callable[["Reading", Record, Any], None]


@dataclass(slots=True)
class Reading:
    """How far one stream has been read."""

    name: str
    examiner: Examiner
    handlers: Mapping[type, Handler]
    # The last event up to which none is missing.
    seq: int = 0
    at: int = 0
    # A table's first event, its settings, how often they have changed, and how its unsettled rounds ended.
    opened: e.TableOpened | None = None
    settings: h.TableSettings | None = None
    changes: int = 0
    calls: dict[int, w.Call] = field(default_factory=dict)
    last_round: int = 0


class Books:
    def __init__(self, operator: str, report: Report, scratch: Scratch) -> None:
        self._operator, self._report, self._scratch = operator, report, scratch
        self.house = HouseAudit(operator.partition("/")[2])
        self._steps = AdjustmentAudit(self.house)
        self._readings: dict[str, Reading] = {}
        self._wallet: WalletAudit | None = None
        # A continued audit remembers every bet, and all spending: a limit that is set later counts it too.
        self._past = scratch.past
        self._bet_ids = None if self._past else BetIds()
        self._is_remote = self._has_own_cashier = False
        self._reconfigured: dict[str, int] = {}
        # The players who have ever had a limit.
        self._limited: set[str] = set()
        # By a table's stream: the highest round of an aborted debit. No bet vouches for such a debit's round.
        self._aborted: dict[str, tuple[int, Examiner]] = {}
        # By bet, until it is found.
        self._adjustments: dict[str, list[tuple[Examiner, int, h.BalanceAdjusted]]] = {}

    def reading(self, examiner: Examiner) -> Reading:
        name = examiner.stream.split("/", 3)[3]
        if name not in self._readings:
            self._readings[name] = Reading(name, examiner, self._handlers(name))
        return self._readings[name]

    def _handlers(self, name: str) -> Mapping[type, Handler]:
        if name == HOUSE:
            return dict.fromkeys((*h.HOUSE_EVENTS, h.LogResumed), self._on_house)
        if name == CASHIER:
            return {
                **dict.fromkeys(h.CASHIER_EVENTS, self._on_transfer),
                **dict.fromkeys(w.WALLET_EVENTS, self._on_wallet),
            }
        return {
            e.BetPlaced: self._on_bet,
            e.RoundSettled: self._on_round_settled,
            **dict.fromkeys((e.BetSettled, e.BetCancelled), self._on_bet_ended),
            **dict.fromkeys((e.TableOpened, e.RulesChanged, e.LimitsChanged), self._on_settings),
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
        elif isinstance(granted := self.house.approvals.granted, AdjustmentRequested):
            self._add_approval(reading, record, CASHIER, granted)
        elif isinstance(event, h.TableReconfigured):
            count = self._reconfigured[event.table] = self._reconfigured.get(event.table, 0) + 1
            terms = canonical.digest([event.before, event.after, event.by])
            self._add_half(
                reading, record, table_stream(event.table), f"change {count} of table {event.table}", terms
            )

    def _on_transfer(self, reading: Reading, record: Record, event: h.CashierEvent) -> None:
        examiner, money = reading.examiner, {event.currency: event.amount}
        if isinstance(event, h.FOR_A_REMOTE_WALLET):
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
        self._steps.check(record, event, reading.examiner, is_midway=reading.seq != record.seq)
        if not isinstance(event, h.BalanceAdjusted):
            return
        if self._past or self._readings.keys() <= {ANCHORS, HOUSE, CASHIER}:
            self._adjustments.setdefault(event.bet, []).append((replace(reading.examiner), record.at, event))
        if event.approval:
            self._add_approval(reading, record, HOUSE, event)

    def _add_approval(
        self, reading: Reading, record: Record, other: str, of: AdjustmentRequested | h.BalanceAdjusted
    ) -> None:
        terms = f"{of.amount} {of.currency} for bet {of.bet} of {of.player_id}"
        terms += f", granted by {getattr(record.event, 'by', '')}"
        self._add_half(reading, record, other, f"{_APPROVAL} {of.approval}", terms, of.amount)

    def _on_wallet(self, reading: Reading, record: Record, event: w.WalletEvent) -> None:
        if self._wallet is None:
            self._wallet = WalletAudit(reading.examiner, self.house)
            if self._has_own_cashier and not self._is_remote:
                reading.examiner.find(
                    Fault.WRONG_TRANSFER, "an operator with its own cashier has no remote wallet"
                )
            self._is_remote = True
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
            self._add_half(reading, record, table, f"the stake of bet {event.bet}", terms, event.amount)
        elif isinstance(event, w.CreditQueued):
            terms = _terms(event, event.amount, debit.round, entry - 1)
            self._add_half(
                reading, record, table, f"the payout of bet {event.bet}", terms, event.amount, event.call
            )

    def _on_settings(
        self, reading: Reading, record: Record, event: e.TableOpened | e.RulesChanged | e.LimitsChanged
    ) -> None:
        examiner, house = reading.examiner, self.house
        if isinstance(event, e.LimitsChanged):
            if not (reading.settings and reading.seq == record.seq):
                # A slice can leave out the table's latest rules.
                house.check_authority(record, examiner)
                return
            settings = h.TableSettings(reading.settings.rules, event.limits)
        else:
            settings = h.TableSettings(event.rules, event.limits)
        house.check_currencies(event.limits.other_currencies, record.at, examiner)
        if isinstance(event, e.TableOpened):
            reading.opened = event
            if event.solo:
                house.note_offer(event.table, settings, record.at)
            house.check_currencies([event.currency], record.at, examiner)
            if event.sandbox_seed and not house.is_sandbox:
                house.accuse(
                    0, examiner, Fault.WRONG_SETTING, "only a sandbox operator may have a sandbox table"
                )
        else:
            house.check_authority(record, examiner)
            if reading.seq == record.seq:
                reading.changes += 1
                what = f"change {reading.changes} of table {reading.name.partition('/')[2]}"
                self._add_half(
                    reading, record, HOUSE, what, canonical.digest([reading.settings, settings, event.by])
                )
        reading.settings = settings
        if (own := reading.opened) and own.player_id:
            game = self._readings.get(table_stream(game_of(own.table)))
            check_own_table(house, own, settings, game.opened if game else None, record.at, examiner)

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
        if bet.bet in self._adjustments:
            self._check_adjustments(_seen(reading, record, bet))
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
            self._add_half(reading, record, CASHIER, f"the stake of bet {bet.bet}", terms, bet.stake)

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
            terms = _terms(event, amount, event.round, record.ledger.entry)
            self._add_half(reading, record, CASHIER, f"the payout of bet {event.bet}", terms, amount, call)

    def _find_repeat(self, bet: str, first: tuple[str, int], last: tuple[str, int]) -> None:
        examiner = replace(self._readings[last[0]].examiner, seq=None, round=last[1])
        message = f"bet {bet} has the id of a bet of round {first[1]} of {first[0]}"
        self.house.find_at_end(examiner, Fault.BET_REPEATED, message, None)

    def _check_adjustments(self, bet: SeenBet) -> None:
        for examiner, at, adjusted in self._adjustments.pop(bet.bet):
            if (adjusted.player_id, adjusted.currency) != (bet.player_id, bet.currency) or at < bet.at:
                message = (
                    f"bet {bet.bet} is not an earlier bet of {adjusted.player_id} in {adjusted.currency}"
                )
                money = {adjusted.currency: adjusted.amount}
                self.house.find_at_end(examiner, Fault.WRONG_ADJUSTMENT, message, money)

    def _add_usage(self, reading: Reading, record: Record, event: Any, call: str | None, amount: int) -> None:
        if (self._past or event.player_id in self._limited) and record.ledger:
            account = f"{self._operator} {event.player_id} {event.currency}"
            bet, number = ("", None) if call == "deposit" else (event.bet, event.round)
            where = (reading.examiner.stream, record.seq, number, record.at, self.house.days.of(record.at))
            self._scratch.add_usage(Usage(account, record.ledger.entry, bet, call, amount, *where))

    def _add_half(
        self,
        reading: Reading,
        record: Record,
        other: str,
        what: str,
        terms: str,
        amount: int = 0,
        call: w.Call | None = None,
    ) -> None:
        currency: str = getattr(record.event, "currency", "")
        where = (reading.examiner.round, record.seq, record.at)
        self._scratch.add_half(
            Half(self._operator, what, reading.name, other, terms, call, currency, amount, *where)
        )

    def check_halves(self, halves: Iterable[Half], complete_to: Mapping[str, int], period: range) -> None:
        """Takes the halves of one thing, which are known not to be a matching pair."""
        first, *others = halves
        stream, other = self._readings[first.stream].examiner.stream, self._readings.get(first.other)
        examiner = Examiner(self._report, stream, self._scratch, first.seq, first.round)
        fault = Fault.WRONG_TRANSFER if first.currency else Fault.WRONG_SETTING
        fault = Fault.WRONG_ADJUSTMENT if first.what.startswith(_APPROVAL) else fault
        amount = max(each.amount for each in (first, *others))
        money = {first.currency: amount} if first.currency else None
        is_adopted = self._wallet and first.what.rpartition(" ")[2] in self._wallet.adopted
        if is_adopted:
            return
        if others:
            here, there = (f"{each.terms} {each.call or ''}".strip() for each in (first, others[-1]))
            examiner.find(fault, f"{first.what} is not the same in {others[-1].stream}", there, here, money)
        elif (
            (other and other.at > first.at)
            or first.seq <= complete_to.get(stream, 0)
            or (money and first.at in period)
        ):
            examiner.find(fault, f"{first.what} is missing from {first.other}", at_stake=money)

    def finish(self, complete_to: Mapping[str, int]) -> None:
        for repeat in self._bet_ids.repeated() if self._bet_ids else ():
            self._find_repeat(*repeat)
        for bet_id in list(self._adjustments):
            if self._past and (seen := self._past.bet(bet_id)):
                self._check_adjustments(seen)
        for table, (number, examiner) in self._aborted.items():
            is_listed = table in self._readings and (examiner.seq or 0) <= complete_to.get(examiner.stream, 0)
            if is_listed and number > self._readings[table].last_round:
                examiner.find(
                    Fault.WRONG_TRANSFER, f"a debit is for round {number}, which {table} never opened"
                )
        for adjustments in self._adjustments.values():
            for examiner, _, event in adjustments:
                if (examiner.seq or 0) <= complete_to.get(examiner.stream, 0):
                    message = f"no table has the bet {event.bet} that is adjusted"
                    examiner.find(Fault.WRONG_ADJUSTMENT, message, at_stake={event.currency: event.amount})
        if self._wallet:
            cashier = self._readings[CASHIER]
            is_whole = cashier.seq == complete_to.get(cashier.examiner.stream)
            self._wallet.finish(max(each.at for each in self._readings.values()) if is_whole else cashier.at)
        self.house.finish(complete_to)

    def move_on(self) -> None:
        self._adjustments.clear()
        self._aborted.clear()
        self.house.move_on()


def _seen(reading: Reading, record: Record, bet: e.BetPlaced) -> SeenBet:
    return SeenBet(bet.bet, reading.name, bet.round, bet.player_id, bet.currency, record.at)


def _terms(event: Any, amount: int, number: int, entry: int) -> str:
    """`entry` is that of the table's event, which comes directly after the debit or directly before the credit."""
    return f"{amount} {event.currency} of {event.player_id} in round {number}, entry {entry}"
