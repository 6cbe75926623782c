"""Places bets. A single bet is a batch of one, and a remote wallet's bet is appended in two steps.

    decide (table/betting.py) --> append --> placed, repeat or refused
        ^                           |
        `------ read again <----- stale

A bet is first decided on what this process last read, which usually makes it one round trip. The append checks
every input of the decision again, so the cache can never change an answer.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sabot.app.bets.appending import Intent, Outcome, append_bets, recent_table
from sabot.app.bets.wallet_bets import place_through_wallet
from sabot.app.service import Caller, Service
from sabot.errors import Refusal
from sabot.house.idempotency import Idempotency
from sabot.log.lines import event_of
from sabot.log.receipts import receipt_text
from sabot.log.streams import table_stream
from sabot.store.connection import StoreError
from sabot.store.derived.rounds import Rounds
from sabot.store.log.append import Conflict, Repeat
from sabot.store.unlogged.refusals import keep_refusals
from sabot.table.betting import RefusedBet
from sabot.table.events import BetPlaced

MAX_BATCH = 1000


class BetRequest(NamedTuple):
    table_id: str
    round: int
    player_id: str
    wagers: dict[str, int]
    currency: str | None
    wallet_token: str | None = None

    def idempotency(self, key: str) -> Idempotency:
        """Identify the request. The hash is stored, so a new release must build the same list for the same request."""
        identity = [BetPlaced.type, self.table_id, self.round, self.player_id, self.currency, self.wagers]
        return Idempotency.of(key, identity, self.player_id)


class BetReceipt(NamedTuple):
    bet: str
    round: int
    currency: str
    # With a remote wallet, this is the balance that the wallet reported, if any.
    balance: int | None
    receipt: str


def place_bet(service: Service, caller: Caller, request: BetRequest, key: str) -> BetReceipt:
    try:
        (answer,) = place_batch(service, caller, [(request, key)])
    except Conflict:
        (answer,) = place_batch(service, caller.confirmed(), [(request, key)])
    if isinstance(answer, Refusal):
        raise answer
    return answer


def place_batch(
    service: Service, caller: Caller, batch: Sequence[tuple[BetRequest, str]]
) -> list[BetReceipt | Refusal]:
    """Place bets on one round, and return a result for each.

    Raises `Conflict` if the caller came from the cache and must be confirmed first.
    """
    if not batch:
        return []
    table_id, number = batch[0][0][:2]
    own_currency = recent_table(service, caller.operator, table_id, number).table.currency
    # Generate all ids in one call, because each call releases the GIL.
    ids, intents = secrets.token_hex(16 * len(batch)), []
    for index, (request, key) in enumerate(batch):
        idempotency, currency = request.idempotency(key), request.currency or own_currency
        bet_id = ids[32 * index : 32 * index + 32]
        bet = BetPlaced(bet_id, number, request.player_id, currency, request.wagers, idempotency.logged)
        intents.append(Intent(bet, idempotency))
    if caller.standing.has_wallet:
        tokens = [request.wallet_token for request, _ in batch]
        outcomes = place_through_wallet(service, caller, table_id, intents, tokens)
    else:
        outcomes = append_bets(service, caller, table_id, intents)
    if refused := [
        RefusedBet(table_id, number, request.player_id, request.currency, request.wagers, outcome.code)
        for (request, _), outcome in zip(batch, outcomes, strict=True)
        if isinstance(outcome, Refusal)
    ]:
        # The player must get the refusal even if it cannot be saved.
        with suppress(StoreError):
            keep_refusals(service.store, caller.operator, refused)
    origin = str(service.origin(caller.operator, caller.epoch, table_stream(table_id)))
    return [_answer(service, caller, table_id, origin, outcome) for outcome in outcomes]


def _answer(
    service: Service, caller: Caller, table_id: str, origin: str, outcome: Outcome
) -> BetReceipt | Refusal:
    if isinstance(outcome, Refusal):
        return outcome
    if isinstance(outcome, Repeat):
        record = (rounds := Rounds(service.store, caller.operator, table_id)).stream.record(outcome.seq)
        opened_line = rounds.opened_line(event_of(record, BetPlaced).round)
    elif isinstance(outcome, Exception):
        raise outcome
    else:
        opened_line, record = outcome
    bet = event_of(record, BetPlaced)
    receipt = service.signer.sign(receipt_text(origin, opened_line, record.line))
    balance = bet.wallet_balance if bet.transaction else record.balance
    return BetReceipt(bet.bet, bet.round, bet.currency, balance, receipt)
