"""Placing bets: one or a batch, from the ledger or through a remote wallet."""

import secrets
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from sabot.app import wallets
from sabot.app.deciding import attempts, load_for_betting, too_busy
from sabot.app.house import exponent_of
from sabot.app.service import Caller, Service
from sabot.app.transfers import abort
from sabot.errors import Code, Refusal, invalid
from sabot.house import wallet as w
from sabot.house.retries import Retry
from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record, decode_line
from sabot.log.receipts import receipt_text
from sabot.log.streams import table_stream
from sabot.remote.wallet import OK
from sabot.store.append import Conflict, Repeat
from sabot.store.bets import Intent, bet_append, debit_append
from sabot.store.connection import StoreError
from sabot.store.house import read_protections, read_wallet
from sabot.store.outbox import Outbox
from sabot.store.refusals import keep_refusal
from sabot.store.retries import first_use, recall
from sabot.store.rounds import Rounds, event_of
from sabot.store.tables import Snapshot
from sabot.table.betting import RefusedBet
from sabot.table.events import BetPlaced

MAX_BATCH = 1000

_WALLET_CALLS_IN_A_BATCH = 16
_BATCH_SECONDS = 20
_TWIN_SECONDS = 4
_NOT_TAKEN = ("RS_ERROR_NOT_ENOUGH_MONEY", "RS_ERROR_LIMIT_REACHED")


class BetRequest(NamedTuple):
    table_id: str
    round: int
    player_id: str
    wagers: dict[str, int]
    currency: str | None
    wallet_token: str | None = None

    def retry(self, key: str) -> Retry:
        """The list's hash is stored, so it never changes for a request that an earlier release took."""
        identity = [BetPlaced.type, self.table_id, self.round, self.player_id, self.currency, self.wagers]
        return Retry.of(key, identity, self.player_id)

    def as_event(self, seen: Snapshot, retry: Retry, bet_id: str | None = None) -> BetPlaced:
        currency = self.currency or seen.table.currency
        return BetPlaced(
            bet_id or secrets.token_hex(16), self.round, self.player_id, currency, self.wagers, retry.logged
        )


class BetReceipt(NamedTuple):
    bet: str
    round: int
    currency: str
    # A remote wallet's own, if it gave one.
    balance: int | None
    receipt: str


def place_bet(service: Service, caller: Caller, request: BetRequest, key: str) -> BetReceipt:
    retry, quick = request.retry(key), service.quick_bets
    if not caller.standing.has_wallet and (
        seen := quick.table(caller.operator, request.table_id, request.round)
    ):
        protection = quick.protection(caller.operator, request.player_id)
        grant = caller.remembered[0] if caller.remembered else None
        if line := quick.place(Intent(seen, request.as_event(seen, retry), retry, protection, grant)):
            return _receipt(service, caller, request, seen.opened_line, decode_line(line))
    return _place_carefully(service, caller.confirmed(), request, retry)


def _place_carefully(service: Service, caller: Caller, request: BetRequest, retry: Retry) -> BetReceipt:
    store = service.store
    try:
        try:
            place = _through_wallet if caller.standing.has_wallet else _append
            return _receipt(service, caller, request, *place(service, caller, request, retry))
        except (Repeat, Refusal) as outcome:
            if (
                seq := outcome.seq if isinstance(outcome, Repeat) else recall(store, caller.operator, retry)
            ) is None:
                raise
    except Refusal as refusal:
        refused = RefusedBet(
            request.table_id, request.round, request.player_id, request.currency, request.wagers, refusal.code
        )
        # The player must hear of the refusal even if it cannot be kept.
        with suppress(StoreError):
            keep_refusal(store, caller.operator, refused)
        raise
    rounds = Rounds(store, caller.operator, request.table_id)
    return _receipt(service, caller, request, rounds.opened_line(request.round), rounds.stream.record(seq))


def _receipt(
    service: Service, caller: Caller, request: BetRequest, opened_line: bytes, record: Record
) -> BetReceipt:
    bet, origin = (
        event_of(record, BetPlaced),
        service.origin(caller.operator, caller.epoch, table_stream(request.table_id)),
    )
    balance = bet.wallet_balance if bet.transaction else record.balance
    return BetReceipt(
        bet.bet,
        bet.round,
        bet.currency,
        balance,
        service.signer.sign(receipt_text(origin, opened_line, record.line)),
    )


def _append(
    service: Service, caller: Caller, request: BetRequest, retry: Retry, debited: BetPlaced | None = None
) -> tuple[bytes, Record]:
    store, operator = service.store, caller.operator
    for _ in attempts():
        seen = load_for_betting(service, operator, request.table_id)
        protection = read_protections(store, operator, [request.player_id])[request.player_id]
        service.quick_bets.remember(seen, request.player_id, protection)
        with suppress(Conflict):
            intent = Intent(seen, debited or request.as_event(seen, retry), retry, protection)
            lines = bet_append(store, intent).commit()
            return seen.opened_line, decode_line(lines[-1])
    raise too_busy(request.table_id)


def _through_wallet(
    service: Service, caller: Caller, request: BetRequest, retry: Retry
) -> tuple[bytes, Record]:
    """Log the intent, call the wallet, then bring the money in and place the bet in one append."""
    operator, outbox = caller.operator, Outbox(service.store, caller.operator)
    with wallets.a_turn(caller):
        bet, debit, exponent = _request_debit(service, caller, request, retry)
        answer = wallets.call_about(
            service, operator, read_wallet(service.store, operator), debit, "bet", debit.amount
        )
    if answer.status != OK:
        abort(outbox, debit, answer.detail, may_be_taken=answer.status not in _NOT_TAKEN)
        raise wallets.refusal_for(answer)
    balance = None if answer.balance is None else w.from_wallet_units(answer.balance, exponent)
    debited = replace(
        bet, wallet_balance=balance if balance is not None and 0 <= balance <= MAX_INTEGER else None
    )
    try:
        return _append(service, caller, request, retry, debited)
    except (Refusal, Repeat) as outcome:
        abort(outbox, debit, outcome.code if isinstance(outcome, Refusal) else "repeated", may_be_taken=True)
        raise


def _request_debit(
    service: Service, caller: Caller, request: BetRequest, retry: Retry
) -> tuple[BetPlaced, w.DebitRequested, int]:
    store, operator, deadline = service.store, caller.operator, time.monotonic() + _TWIN_SECONDS
    sealed = (
        caller.session.sealed_token
        if caller.session
        else request.wallet_token and service.vault.seal(operator, request.wallet_token)
    )
    if not sealed:
        raise invalid("wallet_token", "is required with a remote wallet")
    while time.monotonic() < deadline:
        # A twin that is still at the wallet may yet be placed, so this one must not be refused before it ends.
        if twin := Outbox(store, operator).request_in_progress(retry.key_hash):
            first_use(retry, f"{twin}:0".encode())
            time.sleep(0.02)
            continue
        seen, bet_id = load_for_betting(service, operator, request.table_id), uuid.uuid4().hex
        transaction = w.transaction_id(bet_id, "bet")
        bet = replace(request.as_event(seen, retry, bet_id), transaction=transaction)
        if (exponent := exponent_of(store, operator, bet.currency) or 0) > w.WALLET_EXPONENT:
            raise Refusal(
                Code.CURRENCY_NOT_ACCEPTED,
                "is finer than the wallet protocol; use a scaled one, such as uBTC",
                "currency",
            )
        money = (transaction, bet.player_id, bet.currency, bet.stake)
        debit = w.DebitRequested(bet_id, *money, request.table_id, bet.round, retry.logged, sealed)
        protection = read_protections(store, operator, [bet.player_id])[bet.player_id]
        with suppress(Conflict):
            debit_append(store, Intent(seen, bet, retry, protection), debit).commit()
            return bet, debit, exponent
    raise Refusal(Code.WALLET_UNAVAILABLE, "the same bet is still waiting for the wallet")


def place_batch(
    service: Service, caller: Caller, batch: Sequence[tuple[BetRequest, str]]
) -> list[BetReceipt | Refusal]:
    """All of one table. Each bet has its own result, but they share an append where they can."""
    deadline = time.monotonic() + _BATCH_SECONDS

    def alone(request: BetRequest, key: str) -> BetReceipt | Refusal:
        if caller.standing.has_wallet and time.monotonic() > deadline:
            return Refusal(Code.WALLET_UNAVAILABLE, "the wallet was too slow for this bet to be tried")
        try:
            return _place_carefully(service, caller, request, request.retry(key))
        except Refusal as refusal:
            return refusal

    def on_its_own_thread(each: tuple[BetRequest, str]) -> BetReceipt | Refusal:
        outcome = alone(*each)
        service.store.confirm(caller.operator)
        return outcome

    if not batch:
        return []
    seen = load_for_betting(service, caller.operator, batch[0][0].table_id)
    if caller.standing.has_wallet:
        with ThreadPoolExecutor(_WALLET_CALLS_IN_A_BATCH) as pool:
            return list(pool.map(on_its_own_thread, batch))
    protections = read_protections(
        service.store, caller.operator, [request.player_id for request, _ in batch]
    )
    # All at once, since each call lets another thread in.
    ids, intents = secrets.token_hex(16 * len(batch)), []
    for index, (request, key) in enumerate(batch):
        bet = request.as_event(seen, retry := request.retry(key), ids[32 * index : 32 * index + 32])
        intents.append(Intent(seen, bet, retry, protections[request.player_id]))
    return [
        _receipt(service, caller, request, seen.opened_line, decode_line(line))
        if line
        else alone(request, key)
        for (request, key), line in zip(batch, service.quick_bets.place_all(intents), strict=True)
    ]
