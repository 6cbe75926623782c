"""Replays a table's finished rounds into payouts and projections, oldest first. Only workers call this."""

import time
from itertools import islice

from sabot.app.service import Service
from sabot.game.payouts import Paytable, payout_ceiling
from sabot.store.rounds import Rounds, Span
from sabot.store.settlement import Payout, Progress, Settlements
from sabot.table.betting import settle_bet
from sabot.table.events import BetPlaced
from sabot.table.projection import add_to_totals, settled

# Redis serves nobody else during an append, so a large round is paid in several.
BETS_PER_APPEND = 200


def settle_table(service: Service, operator: str, table_id: str, deadline: float) -> bool:
    """Whether everything was settled before `deadline`. Raises `Conflict` if another job is ahead."""
    rounds = Rounds(service.store, operator, table_id)
    settlements = Settlements(service.store, operator, table_id)
    while (span := rounds.span(settlements.progress.round)) and span.ended:
        _settle_round(service, rounds, settlements, span, span.ended, deadline)
        if time.monotonic() > deadline:
            return False
    return True


def _settle_round(
    service: Service, rounds: Rounds, settlements: Settlements, span: Span, ended: int, deadline: float
) -> None:
    record, progress = rounds.replay(span), settlements.progress
    rules = rounds.rules(record.opened.shoe)
    paytable = Paytable(rules, None if record.status == "voided" else record.coup)
    key_ms, totals = service.settings.bet_key_seconds * 1000, progress.totals
    records = rounds.stream.records(max(progress.seq, span.opened), span.closed or ended)
    bets = ((each, each.event) for each in records if isinstance(each.event, BetPlaced))
    while True:
        batch, payouts = list(islice(bets, BETS_PER_APPEND)), []
        cancelled = settlements.cancelled_among([bet.bet for _, bet in batch])
        for each, bet in batch:
            paid = None if bet.bet in cancelled else settle_bet(bet, paytable)
            payouts.append(
                Payout(
                    bet,
                    each.seq,
                    each.at,
                    record.status == "voided",
                    paid,
                    payout_ceiling(rules, bet.wagers),
                    each.at + key_ms,
                )
            )
            totals = add_to_totals(totals, bet, paid.payout) if paid else totals
        returns = None
        if totals and record.status != "voided":
            paid_bets = [(each.placed, each.settled) for each in payouts if each.settled]
            returns = settlements.returns().with_bets(progress.round, paid_bets)
        if len(batch) < BETS_PER_APPEND:
            returns = returns and returns.with_round_ended(rules, record.coup)
            settlements.pay(payouts, Progress(progress.round + 1, 0, {}), settled(record, totals), returns)
            return
        settlements.pay(payouts, Progress(progress.round, batch[-1][0].seq, totals), None, returns)
        if time.monotonic() > deadline:
            return
