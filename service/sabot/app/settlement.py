"""Replays a table's finished rounds into payouts and projections, oldest first. Only workers call this."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from sabot.app.service import Service
from sabot.game.payouts import Paytable, payout_ceiling
from sabot.log.lines import Record, decode_line, decode_lines
from sabot.store.append import BETS_PER_APPEND, Append
from sabot.store.rounds import Rounds, Span
from sabot.store.settlement import Payout, Progress, Settlements
from sabot.table.betting import settle_bet
from sabot.table.events import BetPlaced
from sabot.table.projection import add_to_totals, settled


def settle_table(service: Service, operator: str, table_id: str, deadline: float) -> bool:
    """Whether everything was settled before `deadline`. Raises `Conflict` if another job is ahead."""
    rounds = Rounds(service.store, operator, table_id)
    settlements = Settlements(service.store, operator, table_id)
    while (span := rounds.span(settlements.progress.round)) and span.ended:
        if not _commit_while_in_time(_payments(service, rounds, settlements, span), deadline):
            return False
    return True


def _commit_while_in_time(payments: Iterator[Append], deadline: float) -> bool:
    """Whether there is time left. Each is worked out while Redis is busy with the one before."""
    with ThreadPoolExecutor(1) as committer:
        payment = next(payments, None)
        while payment:
            committing, is_late = committer.submit(payment.commit), time.monotonic() > deadline
            payment = None if is_late else next(payments, None)
            committing.result()
    return not is_late


def _payments(service: Service, rounds: Rounds, settlements: Settlements, span: Span) -> Iterator[Append]:
    record, progress = rounds.replay(span), settlements.progress
    rules, is_void = rounds.rules(record.opened.shoe), record.status == "voided"
    paytable, key_ms = (
        Paytable(rules, None if is_void else record.coup),
        service.settings.bet_key_seconds * 1000,
    )
    totals, returns, bets = progress.totals, settlements.returns(), _bets(rounds, settlements, span)
    while True:
        payouts = [
            Payout(
                bet,
                placed.seq,
                placed.at,
                is_void,
                None if is_cancelled else settle_bet(bet, paytable),
                payout_ceiling(rules, bet.wagers),
                placed.at + key_ms,
            )
            for placed, bet, is_cancelled in islice(bets, BETS_PER_APPEND)
        ]
        paid = [(each.placed, each.settled) for each in payouts if each.settled]
        for bet, outcome in paid:
            totals = add_to_totals(totals, bet, outcome.payout)
        is_counted = bool(totals) and not is_void
        returns = returns.with_bets(progress.round, paid) if is_counted else returns
        if len(payouts) < BETS_PER_APPEND:
            ended = returns.with_round_ended(rules, record.coup) if is_counted else None
            yield settlements.payment(
                payouts, Progress(progress.round + 1, 0, {}), settled(record, totals), ended
            )
            return
        further = Progress(progress.round, payouts[-1].placed_seq, totals)
        yield settlements.payment(payouts, further, None, returns if is_counted else None)


def _bets(rounds: Rounds, settlements: Settlements, span: Span) -> Iterator[tuple[Record, BetPlaced, bool]]:
    """Those that are left, each with whether it was cancelled."""
    for page in rounds.stream.pages(
        max(settlements.progress.seq, span.opened), span.closed or span.ended or 0
    ):
        records = decode_lines(page) or map(decode_line, page)
        bets = [(each, each.event) for each in records if type(each.event) is BetPlaced]
        cancelled = settlements.cancelled_among([bet.bet for _, bet in bets])
        yield from ((each, bet, bet.bet in cancelled) for each, bet in bets)
