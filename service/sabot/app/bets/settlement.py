"""Pays a table's ended rounds, oldest first. Only workers call this.

Which rounds are unsettled, their cards, and which bets were cancelled or paid all come from the log.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from sabot.app.service import Service
from sabot.game.payouts import Paytable
from sabot.game.rules import Rules
from sabot.log.lines import decode_line, endings_of, event_of
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.settlement import Payout, Progress, Settlements
from sabot.store.derived.tables import load_table
from sabot.store.log.append import BETS_PER_APPEND, Append
from sabot.table.betting import settle_bet
from sabot.table.events import BetPlaced
from sabot.table.projection import RoundRecord, Totals, add_to_totals, settled
from sabot.table.settlement import UnsettledRound, unsettled_rounds

# Each job reads the unsettled part of the log again. So that reading does not use up most of its time, a job may run
# this many times as long as the reading took.
_PAYING_PER_READING = 3


def settle_table(
    service: Service,
    operator: str,
    table_id: str,
    seconds: float,
    may_go_on: Callable[[], bool] = lambda: False,
) -> bool:
    """Pay bets for about `seconds`, and after that for as long as `may_go_on` allows. Returns whether all are paid.

    Raises `Conflict` if another job has already made the same payments.
    """
    seen, began = load_table(service.store, operator, table_id), time.monotonic()
    rounds = Rounds(service.store, operator, table_id)
    settlements = Settlements(service.store, seen, service.settings.bet_key_seconds * 1000)
    for seq in settlements.unpaid:
        _pay_late(rounds, settlements, seq)
    if settlements.next_round > seen.table.rounds_ended:
        return True
    bet_ending = endings_of(BetPlaced)
    records = (decode_line(line) for line in rounds.stream.backwards() if not line.endswith(bet_ending))
    unsettled = unsettled_rounds(
        ((each.seq, each.at, each.event) for each in records), seen.table.rounds_ended
    )
    deadline = began + (seconds and max(seconds, _PAYING_PER_READING * (time.monotonic() - began)))
    payments = (each for round_ in unsettled.values() for each in _payments(rounds, settlements, round_))
    # Calculate the next payment while Redis commits the previous one.
    with ThreadPoolExecutor(1) as committer:
        payment = next(payments, None)
        while payment:
            committing = committer.submit(payment.commit)
            payment = next(payments, None)
            if committing.result() and payment and time.monotonic() > deadline and not may_go_on():
                return False
    return True


def _terms(rounds: Rounds, record: RoundRecord) -> tuple[Rules, Paytable]:
    rules = rounds.rules(record.opened.shoe)
    return rules, Paytable(rules, None if record.status == "voided" else record.coup)


def _payments(rounds: Rounds, settlements: Settlements, round_: UnsettledRound) -> Iterator[Append]:
    record, totals, placed_count = round_.record, dict[str, Totals](), 0
    (rules, paytable), number = _terms(rounds, record), record.opened.round
    is_played, payouts = record.status != "voided", list[Payout]()

    def count_returns() -> None:
        if is_played and totals:
            paid = [(event_of(placed, BetPlaced), outcome) for placed, outcome in payouts if outcome]
            settlements.returns = settlements.returns.with_bets(number, paid)

    for placed in rounds.stream.search([BetPlaced], round_.opened_seq, round_.ended_seq):
        bet, placed_count = event_of(placed, BetPlaced), placed_count + 1
        if bet.bet in round_.paid:
            totals = add_to_totals(totals, bet, round_.paid[bet.bet])
            continue
        outcome = None if bet.bet in round_.cancelled else settle_bet(bet, paytable)
        totals = add_to_totals(totals, bet, outcome.payout) if outcome else totals
        payouts.append(Payout(placed, outcome))
        if len(payouts) == BETS_PER_APPEND:
            count_returns()
            yield settlements.payment(record, rules, payouts, Progress(number, placed.seq, totals), None)
            payouts = []
    count_returns()
    if is_played and totals:
        settlements.returns = settlements.returns.with_round_ended(rules, record.coup)
    finished = round_.settle(placed_count, sum(each.bets for each in totals.values()))
    yield settlements.payment(settled(record, totals), rules, payouts, Progress(number + 1, 0, {}), finished)


def _pay_late(rounds: Rounds, settlements: Settlements, seq: int) -> None:
    """Pay a bet that a rebuild found unpaid in a settled round."""
    bet = event_of(placed := rounds.stream.record(seq), BetPlaced)
    (record,) = rounds.read([bet.round])
    rules, paytable = _terms(rounds, record)
    outcome = settle_bet(bet, paytable, late=True)
    record = settled(record, add_to_totals(record.totals or {}, bet, outcome.payout))
    settlements.pay_late(record, rules, Payout(placed, outcome))
