"""Replays a table's finished rounds into payouts and projections, oldest first. Only workers call this."""

import time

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
    totals, batch = progress.totals, []
    for each in rounds.stream.records(max(progress.seq, span.opened), span.closed or ended):
        if not isinstance(bet := each.event, BetPlaced):
            continue
        paid, key_expires_at = settle_bet(bet, paytable), each.at + service.settings.bet_key_seconds * 1000
        batch.append(Payout(bet, each.seq, paid, payout_ceiling(rules, bet.wagers), key_expires_at))
        totals = add_to_totals(totals, bet, paid.payout)
        if len(batch) == BETS_PER_APPEND:
            settlements.pay(batch, Progress(progress.round, each.seq, totals), None)
            batch = []
            if time.monotonic() > deadline:
                return
    settlements.pay(batch, Progress(progress.round + 1, 0, {}), settled(record, totals))
