"""Placing, cancelling and reading bets."""

import secrets
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from sabot.app.deciding import attempts, do_duties, too_busy
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house.retries import Retry
from sabot.log.lines import Record, decode_line
from sabot.log.receipts import receipt_text
from sabot.log.streams import table_stream
from sabot.store.append import Conflict, Repeat
from sabot.store.bets import StoredBet, append_bet, append_cancellation, read_bets, read_history
from sabot.store.connection import StoreError
from sabot.store.refusals import keep_refusal
from sabot.store.retries import recall
from sabot.store.rounds import Rounds, event_of
from sabot.store.tables import Snapshot, load_table
from sabot.table.betting import RefusedBet, accept_bet
from sabot.table.events import BetCancelled, BetPlaced


class BetRequest(NamedTuple):
    table_id: str
    round: int
    player_id: str
    wagers: dict[str, int]
    currency: str | None

    @property
    def identity(self) -> list[object]:
        """Its hash is stored, so this never changes for a request that an earlier release took."""
        return [BetPlaced.type, self.table_id, self.round, self.player_id, self.currency, self.wagers]


class BetReceipt(NamedTuple):
    bet: str
    round: int
    currency: str
    balance: int
    receipt: str


class BetView(NamedTuple):
    table_id: str
    record: Record
    status: str
    # Its settlement or cancellation.
    ended: Record | None

    @property
    def placed(self) -> BetPlaced:
        return event_of(self.record, BetPlaced)


def place_bet(service: Service, caller: Caller, request: BetRequest, key: str) -> BetReceipt:
    try:
        return _place(service, caller, request, key)
    except Refusal as refusal:
        refused = RefusedBet(
            request.table_id, request.round, request.player_id, request.currency, request.wagers, refusal.code
        )
        # The player must hear of the refusal even if it cannot be kept.
        with suppress(StoreError):
            keep_refusal(service.store, caller.operator, refused)
        raise


def _place(service: Service, caller: Caller, request: BetRequest, key: str) -> BetReceipt:
    retry = Retry.of(key, request.identity, request.player_id)
    try:
        opened_line, record = _append(service, caller.operator, request, retry)
    except (Repeat, Refusal) as outcome:
        seq = outcome.seq if isinstance(outcome, Repeat) else recall(service.store, caller.operator, retry)
        if seq is None:
            raise
        rounds = Rounds(service.store, caller.operator, request.table_id)
        opened_line, record = rounds.opened_line(request.round), rounds.stream.record(seq)
    origin = service.origin(caller.operator, caller.epoch, table_stream(request.table_id))
    bet, receipt = (
        event_of(record, BetPlaced),
        service.signer.sign(receipt_text(origin, opened_line, record.line)),
    )
    return BetReceipt(bet.bet, bet.round, bet.currency, record.balance, receipt)


def _load_for_betting(service: Service, operator: str, table_id: str) -> Snapshot:
    """Does the table's duties only if its shoe is unfit, or every late bet would try to deal the round."""
    seen = load_table(service.store, operator, table_id)
    live = seen.table.live_shoe
    if seen.restarted or (live and service.has_lost(live.committed.secret_id)):
        return do_duties(service, operator, table_id)
    return seen


def _append(service: Service, operator: str, request: BetRequest, retry: Retry) -> tuple[bytes, Record]:
    for _ in attempts():
        seen = _load_for_betting(service, operator, request.table_id)
        currency = request.currency or seen.table.currency
        bet = BetPlaced(
            secrets.token_hex(16), request.round, request.player_id, currency, request.wagers, retry.logged
        )
        try:
            return seen.opened_line, decode_line(
                append_bet(service.store, seen, bet, accept_bet(seen.table, bet))
            )
        except Conflict:
            continue
    raise too_busy(request.table_id)


def cancel_bet(service: Service, caller: Caller, bet_id: str, retry: Retry | None) -> BetView:
    """Cancelling a bet again returns it."""
    store, operator = service.store, caller.operator
    recall(store, operator, retry)
    for _ in attempts():
        view = read_bet(service, caller, bet_id)
        if view.status == "cancelled":
            return view
        try:
            append_cancellation(
                store, _load_for_betting(service, operator, view.table_id), view.record, retry
            )
        except (Conflict, Repeat):
            continue
        except Refusal:
            # A twin may have cancelled it just before betting closed.
            if read_bet(service, caller, bet_id).status != "cancelled":
                raise
    raise too_busy(view.table_id)


def read_bet(service: Service, caller: Caller, bet_id: str) -> BetView:
    if found := _views(service, caller, [bet_id]):
        return found[0]
    raise Refusal(Code.BET_NOT_FOUND, f"there is no bet {bet_id}", "bet")


def list_round_bets(
    service: Service, caller: Caller, table_id: str, number: int, after: int, limit: int
) -> tuple[list[BetView], int | None]:
    rounds = Rounds(service.store, caller.operator, table_id)
    span = rounds.require_span(number)
    records = rounds.stream.records(
        max(after, span.opened), span.closed or span.ended or rounds.stream.size()
    )
    bets = ((each.seq, each.event) for each in records if isinstance(each.event, BetPlaced))
    found = list(islice(((seq, bet.bet) for seq, bet in bets if bet.round == number), limit + 1))
    views = _views(service, caller, [bet_id for _, bet_id in found[:limit]])
    return views, found[limit - 1][0] if len(found) > limit else None


def list_player_bets(
    service: Service,
    caller: Caller,
    player_id: str,
    period_ms: tuple[int, int],
    after: str | None,
    limit: int,
) -> tuple[list[BetView], str | None]:
    found = read_history(service.store, caller.operator, player_id, period_ms, after, limit + 1)
    views = _views(service, caller, [bet_id for _, bet_id in found[:limit]])
    return views, found[limit - 1][0] if len(found) > limit else None


def _views(service: Service, caller: Caller, bet_ids: list[str]) -> list[BetView]:
    statuses: dict[tuple[str, int], str] = {}

    def view(bet: StoredBet) -> BetView:
        if bet.ended is None or isinstance(bet.ended.event, BetCancelled):
            return BetView(bet.table_id, bet.placed, "cancelled" if bet.ended else "placed", bet.ended)
        round_ = (bet.table_id, event_of(bet.placed, BetPlaced).round)
        if round_ not in statuses:
            (record,) = Rounds(service.store, caller.operator, bet.table_id).read([round_[1]])
            statuses[round_] = "voided" if record.status == "voided" else "settled"
        return BetView(bet.table_id, bet.placed, statuses[round_], bet.ended)

    return list(map(view, read_bets(service.store, caller.operator, bet_ids)))
