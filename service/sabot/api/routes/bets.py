"""Bets: place, cancel and read."""

from typing import Any

import msgspec
from marshmallow import Schema, ValidationError, fields

from sabot.api import fields as f
from sabot.api.endpoint import Routes, json_reply
from sabot.api.ordering import Ordered, page_of
from sabot.api.parsing import IDEMPOTENCY_KEY, MAX_BATCH_BYTES, idempotency_key, optional_idempotency
from sabot.api.problems import ProblemSchema, problem_body, refusal_body
from sabot.app.bets import cancelling, lookup, placing
from sabot.app.bets import ended as ended_bets
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.store.derived.bets import HISTORY_CURSOR
from sabot.table.betting import for_staff
from sabot.table.events import BetSettled

routes = Routes("bets", "A bet is one request; a wager is its stake on one spot.")


class NewBetSchema(f.Input):
    player_id = f.player_id(required=True)
    wagers = f.Map(
        f.amount(),
        keys=f.Text(r"[\s\S]{1,32}", "a spot's name"),
        least=1,
        required=True,
        metadata={"description": "Stakes by spot.", "examples": [{"banker": 1000}]},
    )
    currency = f.Currency()
    wallet_token = f.wallet_token()


class KeyedBetSchema(NewBetSchema):
    key = f.Text(
        IDEMPOTENCY_KEY, "1 to 255 printable ASCII characters: this bet's Idempotency-Key", required=True
    )


class _OrFault(fields.Nested):
    """Returns a validation error instead of raising it, so that one invalid bet does not fail its batch."""

    def deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return super().deserialize(value, *arguments, **options)
        except ValidationError as error:
            return error


class BatchSchema(f.Input):
    bets = f.Items(_OrFault(KeyedBetSchema), 1, placing.MAX_BATCH, required=True)


class BetReceiptSchema(Schema):
    bet = fields.String(required=True)
    round = fields.Integer(required=True)
    currency = fields.String(required=True)
    balance = f.nullable(fields.Integer, "Null if a remote wallet gave none.")
    receipt = fields.String(required=True, metadata={"description": "A signed note. Keep it."})


class BatchResultSchema(Schema):
    status = fields.Integer(required=True, metadata={"description": "The HTTP status of this bet."})
    bet = fields.String()
    round = fields.Integer()
    currency = fields.String()
    balance = fields.Integer(allow_none=True)
    receipt = fields.String()
    code = fields.String()
    problem = fields.Nested(ProblemSchema)


class BatchResultsSchema(Schema):
    results = fields.List(
        fields.Nested(BatchResultSchema), required=True, metadata={"description": "In the bets' order."}
    )


class BetSchema(Schema):
    bet = fields.String(required=True)
    table = fields.String(required=True)
    round = fields.Integer(required=True)
    player_id = fields.String(required=True)
    currency = fields.String(required=True)
    status = f.one_of("placed", "settled", "voided", "cancelled", required=True)
    wagers = fields.Dict(values=fields.Integer(), required=True)
    payouts = f.nullable(fields.Dict, values=fields.Integer())
    payout = f.nullable(fields.Integer, "Stakes included.")
    placed_at = fields.Integer(required=True)
    settled_at = f.nullable(fields.Integer)


class CancelledBetSchema(BetSchema):
    balance = f.nullable(fields.Integer, "Null with a remote wallet.")


class RoundBetsSchema(Schema):
    bets = fields.List(fields.Nested(BetSchema), required=True)
    next = f.nullable(fields.Integer)


class RoundBetsQuery(f.PagedByNumber, Ordered):
    pass


class PlayerBetsQuery(f.Paged, f.InPeriod, Ordered):
    after = f.Text(HISTORY_CURSOR, "the `next` of the page before")


class PlayerBetsSchema(Schema):
    bets = fields.List(fields.Nested(BetSchema), required=True)
    next = f.nullable(fields.String)


class EndedBetsQuery(f.Paged, f.InPeriod, Ordered):
    after = f.Text(ended_bets.CURSOR, "the `next` of the page before, or a row's `cursor`")


def _described(kind: type[fields.Field[Any]], description: str, **options: Any) -> Any:
    return kind(required=True, metadata={"description": description}, **options)


class EndedBetSchema(Schema):
    cursor = _described(fields.String, "Send it as `after` to go on from this row.")
    bet = fields.String(required=True)
    table = fields.String(required=True)
    round = fields.Integer(required=True)
    player_id = fields.String(required=True)
    currency = fields.String(required=True)
    status = f.one_of("settled", "voided", "cancelled", required=True)
    winner = f.nullable(fields.String, "`player`, `banker` or `tie`. Null unless the bet is settled.")
    wagers = fields.Dict(values=fields.Integer(), required=True)
    stake = _described(fields.Integer, "The sum of the wagers.")
    payouts = fields.Dict(values=fields.Integer(), required=True)
    payout = _described(fields.Integer, "Stakes included.")
    commission = _described(fields.Integer, "Kept from a win on Banker. `payout` is already without it.")
    late = _described(fields.Boolean, "Whether the bet was paid after its round was settled.")
    placed_at = fields.Integer(required=True)
    settled_at = _described(fields.Integer, "When the bet was paid, refunded or cancelled.")
    debit_transaction = f.nullable(fields.String, "With a remote wallet, the id of the stake's debit.")
    credit_transaction = f.nullable(fields.String, "With a remote wallet, the id of the win or rollback.")


class EndedBetsSchema(Schema):
    bets = fields.List(fields.Nested(EndedBetSchema), required=True)
    next = f.nullable(fields.String, "Null only after the last page of `order=newest`.")
    more = _described(fields.Boolean, "False if you have caught up. Wait, and then ask again with `next`.")


def show_bet(view: lookup.BetView) -> dict[str, object]:
    placed, ended = view.placed, view.ended
    payouts = None
    if ended:
        payouts = ended.event.payouts if isinstance(ended.event, BetSettled) else placed.wagers
    return {
        "bet": placed.bet,
        "table": view.table_id,
        "round": placed.round,
        "player_id": placed.player_id,
        "currency": placed.currency,
        "status": view.status,
        "wagers": placed.wagers,
        "payouts": payouts,
        "payout": payouts and sum(payouts.values()),
        "placed_at": view.record.at,
        "settled_at": ended and ended.at,
    }


@routes.add(
    "POST /tables/<table>/rounds/<round>/bets",
    "integrator",
    BetReceiptSchema,
    players=True,
    status=201,
    body=NewBetSchema,
    from_memory=True,
    idempotency_key="required",
)
def place_bet(service: Service, caller: Caller, table_id: str, number: int, body: dict[str, Any]) -> object:
    """Place a bet and take its stakes from the player's balance."""
    if caller.session and body.setdefault("currency", caller.session.currency) != caller.session.currency:
        raise Refusal(Code.CURRENCY_NOT_ACCEPTED, f"the session is in {caller.session.currency}", "currency")
    placed = placing.place_bet(service, caller, _request(table_id, number, body), idempotency_key())
    return json_reply(placed._asdict(), 201)


def _request(table_id: str, number: int, bet: dict[str, Any]) -> placing.BetRequest:
    return placing.BetRequest(
        table_id, number, bet["player_id"], bet["wagers"], bet.get("currency"), bet.get("wallet_token")
    )


@routes.add(
    "POST /tables/<table>/rounds/<round>/bets/batch",
    "integrator",
    BatchResultsSchema,
    body=BatchSchema,
    max_body_bytes=MAX_BATCH_BYTES,
)
def place_batch(service: Service, caller: Caller, table_id: str, number: int, body: dict[str, Any]) -> object:
    """Place up to 1,000 bets, each with its own idempotency key and its own result."""
    valid = [(_request(table_id, number, bet), bet["key"]) for bet in body["bets"] if isinstance(bet, dict)]
    placed = iter(placing.place_batch(service, caller, valid))
    results = [_result(next(placed) if isinstance(bet, dict) else bet) for bet in body["bets"]]
    return json_reply({"results": results})


def _result(outcome: placing.BetReceipt | Refusal | ValidationError) -> dict[str, object]:
    if isinstance(outcome, placing.BetReceipt):
        return {"status": 201, **outcome._asdict()}
    if isinstance(outcome, Refusal):
        problem = refusal_body(for_staff(outcome))
    else:
        problem = problem_body(Code.INVALID_REQUEST, *f.faults(outcome.messages))
    return {"status": problem["status"], "code": problem["code"], "problem": problem}


@routes.add("GET /tables/<table>/rounds/<round>/bets", "auditor", RoundBetsSchema, query=RoundBetsQuery)
def list_round_bets(
    service: Service, caller: Caller, table_id: str, number: int, query: dict[str, Any]
) -> object:
    """List a round's bets in the order placed."""
    views, following = lookup.list_round_bets(service, caller, table_id, number, *page_of(query))
    return json_reply({"bets": list(map(show_bet, views)), "next": following})


@routes.add("POST /bets/<bet>/cancel", "integrator", CancelledBetSchema, players=True)
def cancel_bet(service: Service, caller: Caller, bet_id: str, body: object) -> object:
    """Cancel a bet while betting is open, and refund its stakes."""
    view = cancelling.cancel_bet(service, caller, bet_id, optional_idempotency(body))
    return show_bet(view) | {
        "balance": None if view.placed.transaction else view.ended and view.ended.balance
    }


@routes.add("GET /bets", "auditor", EndedBetsSchema, query=EndedBetsQuery)
def list_ended_bets(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List every bet that was settled, voided or cancelled, once, in the order in which they ended.

    `from` and `to` apply to `settled_at`. A page can be short, or empty, and still have `more`.
    """
    page = ended_bets.list_ended_bets(service, caller, f.period_of(query), *page_of(query))
    return json_reply(msgspec.to_builtins(page._asdict()))


@routes.add("GET /bets/<bet>", "auditor", BetSchema, players=True)
def read_bet(service: Service, caller: Caller, bet_id: str) -> object:
    """Read a bet and what it paid."""
    return show_bet(lookup.read_bet(service, caller, bet_id))


@routes.add("GET /players/<player_id>/bets", "auditor", PlayerBetsSchema, players=True, query=PlayerBetsQuery)
def list_player_bets(service: Service, caller: Caller, player_id: str, query: dict[str, Any]) -> object:
    """List a player's bets in the order placed, from `from` (inclusive) to `to` (exclusive)."""
    period = f.period_of(query)
    views, following = lookup.list_player_bets(service, caller, player_id, period, *page_of(query))
    return json_reply({"bets": list(map(show_bet, views)), "next": following})
