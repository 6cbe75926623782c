"""The remote wallet: its settings, what it is owed, and reconciliation."""

from typing import Any

from marshmallow import Schema, ValidationError, fields

from sabot import ids
from sabot.api import fields as f
from sabot.api.endpoint import Routes
from sabot.api.parsing import optional_idempotency
from sabot.api.routes.rounds import ReasonSchema
from sabot.app.money import reconciliation, wallets
from sabot.app.service import Caller, Service
from sabot.house.wallet import transaction_id
from sabot.remote.dialects import DIALECTS, PROTOCOLS
from sabot.remote.wallet import load_public_key
from sabot.store.derived.house import read_wallet
from sabot.store.derived.outbox import WalletTransfer

routes = Routes("wallet", "For an operator whose own wallet holds the players' money.")


def _is_public_key(pem: str) -> None:
    try:
        load_public_key(pem.encode())
    except ValueError as error:
        raise ValidationError(str(error)) from None


class WalletSettingsSchema(f.MayGiveReason):
    url = f.url(required=True)
    signature_header = f.Text(
        r"X-[A-Za-z0-9-]{1,62}", "a header name that starts with X-; by default that of the protocol"
    )
    send_losses = f.Flag(load_default=True)
    operator_key = f.Text(
        r"[\s\S]{1,4000}",
        "the RSA public key, in PEM, of calls to /api/game",
        validate=_is_public_key,
        allow_none=True,
    )
    launch_url = f.url(allow_none=True)
    static_links = f.Flag(
        metadata={"description": "Allow /open_game. The wallet must tie each token to its player."}
    )
    protocol = f.one_of(*PROTOCOLS, allow_none=True)


class WalletSchema(Schema):
    url = fields.String(required=True)
    signature_header = fields.String(required=True)
    send_losses = fields.Boolean(required=True)
    operator_key = f.nullable(fields.String)
    launch_url = f.nullable(fields.String)
    static_links = fields.Boolean(required=True)
    protocol = f.nullable(fields.String)
    public_key = fields.String(required=True, metadata={"description": "Check Sabot's calls with this."})
    next_public_key = f.nullable(fields.String)


class NextKeySchema(f.MayGiveReason):
    public_key = f.Text(r"[\s\S]{1,4000}", "the wallet's `next_public_key`", required=True)


class OwedQuery(f.Paged):
    status = f.one_of("stuck")
    after = f.Text(ids.BET_ID, "the `next` of the page before")


class WalletTransactionSchema(Schema):
    call = fields.String(required=True)
    transaction = fields.String(required=True)
    bet = fields.String(required=True)
    player_id = fields.String(required=True)
    currency = fields.String(required=True)
    amount = fields.Integer(required=True)
    status = f.one_of("pending", "stuck", "done", "aborted", "not_sent", "closed_by_hand", required=True)


class OwedSchema(WalletTransactionSchema):
    attempts = fields.Integer(required=True)
    last_error = f.nullable(fields.String)


class ClosedTransferSchema(Schema):
    bet = fields.String(required=True)
    status = fields.String(required=True)


class OwedListSchema(Schema):
    transfers = fields.List(fields.Nested(OwedSchema), required=True)
    next = f.nullable(fields.String)


class ReconciliationQuery(f.PagedByNumber, f.InPeriod):
    pass


class ReconciledSchema(WalletTransactionSchema):
    at = fields.Integer(required=True)


class ReconciliationSchema(Schema):
    transactions = fields.List(fields.Nested(ReconciledSchema), required=True)
    next = f.nullable(fields.Integer)


def show_transfer(transfer: WalletTransfer) -> dict[str, object]:
    debit, attempts = transfer.debit, transfer.attempts
    call, amount = transfer.owed or ("bet", debit.amount)
    return {
        "call": call,
        "transaction": transaction_id(debit.bet, call),
        "bet": debit.bet,
        "player_id": debit.player_id,
        "currency": debit.currency,
        "amount": amount,
        "status": "stuck" if attempts.stuck else "pending",
        "attempts": attempts.count,
        "last_error": attempts.last_error,
    }


@routes.add("POST /wallet", "admin", WalletSchema, body=WalletSettingsSchema)
def configure_wallet(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Switch to a remote wallet, or replace the wallet's settings.

    The switch is permanent, and is possible only before the operator's first deposit.
    """
    settings = {"signature_header": DIALECTS[body.get("protocol")].header} | body
    return wallets.configure(service, caller, settings, optional_idempotency(settings))


@routes.add("POST /wallet/next-key", "admin", WalletSchema, body=f.MayGiveReason)
def prepare_wallet_key(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Make the next key for signing wallet calls, and return it as `next_public_key`. It signs nothing yet."""
    return wallets.prepare_key(service, caller, **body)


@routes.add("POST /wallet/rotate-key", "admin", WalletSchema, body=NextKeySchema)
def rotate_wallet_key(service: Service, caller: Caller, body: dict[str, Any]) -> object:
    """Sign wallet calls with the next key from now on. Install that key at the wallet first."""
    return wallets.rotate_key(service, caller, **body)


@routes.add("GET /wallet", "auditor", WalletSchema)
def read_wallet_settings(service: Service, caller: Caller) -> object:
    """Read the wallet's settings."""
    return read_wallet(service.store, caller.operator)


@routes.add("GET /wallet/transfers", "auditor", OwedListSchema, query=OwedQuery)
def list_transfers(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List the wins and rollbacks that the wallet has yet to acknowledge."""
    found, following = reconciliation.list_transfers(
        service, caller, "status" in query, query.get("after"), query["limit"]
    )
    return {"transfers": list(map(show_transfer, found)), "next": following}


@routes.add("POST /wallet/transfers/<bet>/retry", "admin", OwedSchema)
def retry_transfer(service: Service, caller: Caller, bet_id: str, body: object) -> object:
    """Retry a bet's win or rollback now, even if the transfer is stuck."""
    return show_transfer(reconciliation.retry_transfer(service, caller, bet_id))


@routes.add("GET /wallet/reconciliation", "auditor", ReconciliationSchema, query=ReconciliationQuery)
def reconcile(service: Service, caller: Caller, query: dict[str, Any]) -> object:
    """List every wallet transaction that began in a period, with its current status."""
    rows, following = reconciliation.reconcile(
        service, caller, f.period_of(query), query["after"], query["limit"]
    )
    return {"transactions": rows, "next": following}


@routes.add("POST /wallet/transfers/<bet>/close", "admin", ClosedTransferSchema, body=ReasonSchema)
def close_transfer(service: Service, caller: Caller, bet_id: str, body: dict[str, Any]) -> object:
    """Close a stuck transfer that a person has corrected at the wallet. Sabot will not send it again."""
    reconciliation.close_by_hand(service, caller, bet_id, body["reason"])
    return {"bet": bet_id, "status": "closed_by_hand"}
