"""The requests and replies of the calls that an operator makes in the wallet protocols."""

from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, fields, pre_load

from sabot.api import fields as f

_ROUND = (r"[0-9]{1,16}-[0-9a-f]{32}", "a `round` as the wallet was given it")
_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


class SignedCallSchema(f.Input):
    class Meta:
        # The protocols have many optional fields that Sabot does not use.
        unknown = EXCLUDE

    operator_id = f.table_id(required=True)
    operator_id.metadata = {**operator_id.metadata, "type": ["string", "integer"]}

    @pre_load
    def _as_others_spell_it(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        """A field may be null or empty in place of absent, and `operator_id` may be a number."""
        given = {name: value for name, value in data.items() if value not in (None, "")}
        if type(given.get("operator_id")) is int:
            given["operator_id"] = str(given["operator_id"])
        return given


class _ForPageSchema(SignedCallSchema):
    lang = f.language()
    lobby_url = f.link()

    @pre_load
    def _without_the_unusable(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        """Operators also send an app's address or a script as `lobby_url`. The game opens without it."""
        given = dict(data)
        for name in given.keys() & {"lang", "lobby_url"}:
            try:
                self.fields[name].deserialize(given[name])
            except ValidationError:
                del given[name]
        return given


class LaunchSchema(_ForPageSchema):
    # Free play has neither.
    user = f.player_id()
    token = f.wallet_token()
    currency = f.Text(r"[A-Za-z0-9]{3,10}", "a currency's code", required=True)
    game_code = f.table_id(required=True)


class RoundLinkSchema(_ForPageSchema):
    round = f.Text(*_ROUND)
    transaction_uuid = f.Text(_UUID, "the id of a bet, win or rollback, as the wallet was given it")
    user = fields.Raw(metadata={"description": "If it is given, the bet must be this player's."})


class RoundQuerySchema(SignedCallSchema):
    round_id = f.Text(*_ROUND, required=True)


class GameSchema(Schema):
    game_code = fields.String(required=True)
    game_id = fields.Integer(required=True)
    name = fields.String(required=True)
    product = fields.String(required=True)
    category = fields.String(required=True)
    platforms = fields.List(fields.String(), required=True)
    enabled = fields.Boolean(required=True)
    url_thumb = fields.String(required=True)
    url_background = fields.String(required=True)
    blocked_countries = fields.List(fields.String(), required=True)
    freebet_support = fields.Boolean(required=True)
    demo_game_support = fields.Boolean(required=True)


class LinkSchema(Schema):
    url = fields.String(required=True)


class RoundPayloadSchema(Schema):
    transaction_uuid = fields.String(required=True)
    reference_transaction_uuid = fields.String()
    round = fields.String(required=True)
    round_closed = fields.Boolean(required=True)
    supplier_user = fields.String(required=True)
    game_code = fields.String(required=True)
    game_id = fields.Integer(required=True)
    amount = fields.Integer(required=True)
    is_free = fields.Boolean(required=True)
    currency = fields.String(metadata={"description": "Absent from a rollback."})
    bet = fields.String(metadata={"description": "Absent from a rollback."})


class RoundTransactionSchema(Schema):
    txn_uuid = fields.String(required=True)
    round_id = fields.Integer(required=True)
    amount = fields.Integer(required=True)
    created_time = fields.DateTime(required=True)
    closed_time = fields.DateTime(metadata={"description": "Absent while the transaction is pending."})
    payload = fields.Nested(RoundPayloadSchema, required=True)


class RoundTransactionsSchema(Schema):
    round_id = fields.String(required=True)
    transactions = fields.List(fields.Nested(RoundTransactionSchema))
    code = fields.Integer(metadata={"description": "1016, in place of `transactions`, for an unknown round."})
    message = fields.String()
