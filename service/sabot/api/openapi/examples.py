"""The examples, by operation id. They fit together when tried in the order of /docs, and a test runs them all.

That order is `FIRST_BET`, then each tag in `SECTIONS`. Within a tag it is the order of `EXAMPLES`, and operations that
are not listed come last. An operation needs a line only if it has a body, or if `PARAMETERS` does not suit it.
"""

from typing import NamedTuple


class Example(NamedTuple):
    body: dict[str, object] | None = None
    # Parameters by name, in addition to `PARAMETERS` or in their place. None leaves one empty.
    given: dict[str, object] = {}
    note: str = ""
    # The problem's code, if the call cannot or must not succeed here. `note` then says why.
    refused: str | None = None
    # An earlier operation to call again before this one. `note` then says so.
    first: str | None = None


# Ids that the server chooses: each with the operation, and the field of its reply, that give the real id.
STAND_INS: dict[str, tuple[str, str]] = {}


def _stand_in(operation: str, field: str, digits: int = 32) -> str:
    stand_in = f"{len(STAND_INS) + 1:0{digits}x}"
    STAND_INS[stand_in] = operation, field
    return stand_in


_ANN = "example-ann"
_BET = _stand_in("place_bet", "bet")
_PLAYER: dict[str, object] = {"player_id": _ANN}
_OPERATOR: dict[str, object] = {"operator_id": "practice"}
_SOMEONE_ELSE: dict[str, object] = {"player_id": "example-resting"}
_CANNOT_UNDO = "It cannot be undone, so it names a player whom no other example uses."
_LIMITS = {"min": 100, "max": 50_000}
_REMOTE = Example(refused="wrong_wallet_mode", note="It needs an operator with a remote wallet.")
_SIGNED = Example(refused="unauthorized", note="This page cannot sign a call.")
_ENDLESS = Example(
    note="The reply never ends, so this page cannot show it. Use `curl -N` or an `EventSource`."
)
_LAUNCH = _OPERATOR | {"user": _ANN, "token": "token-of-ann", "currency": "EUR", "game_code": "example"}
_GAME_CALLS = {
    "list_games": _SIGNED._replace(body=_OPERATOR),
    "launch_game": _SIGNED._replace(body=_LAUNCH),
    "link_round": _SIGNED._replace(body=_OPERATOR | {"round": f"1-{_BET}"}),
}

SECTIONS = (
    "tables rounds bets cashier seats odds roads log periods proofs audits complaints approvals access house"
    " notifications administration office wallet games health"
)

PARAMETERS: dict[str, object] = {
    "table": "example",
    "round": 1,
    "shoe": 1,
    "player_id": _ANN,
    "bet": _BET,
    "audit": _stand_in("start_audit", "audit"),
    "key": _stand_in("issue_key", "key_id", 16),
    "approval": _stand_in("request_cap", "approval"),
    "webhook": _stand_in("add_webhook", "webhook"),
    "limit": 20,
    "from": "2025-01-01",
    "to": "2100-01-01T00:00:00Z",
    "wait": "settled",
    "seq": 1,
    "old_size": 1,
    "first_seq": 1,
    "last_seq": 1,
}

FIRST_BET = {
    "open_table": Example({"id": "example", "currency": "EUR", "limits": _LIMITS, "seats": 7}),
    "deposit": Example({"currency": "EUR", "amount": 10_000}),
    "sit": Example(_PLAYER | {"seat": 1}, note="Only a table that was opened with `seats` needs this."),
    "open_round": Example(),
    "place_bet": Example(_PLAYER | {"wagers": {"banker": 1000, "tie": 100}}),
    "place_batch": Example({"bets": [_PLAYER | {"wagers": {"banker": 500}, "key": "example-batch-1"}]}),
    "cancel_bet": Example(
        given={"bet": _stand_in("place_batch", "results.0.bet")}, note="It cancels the batch's bet."
    ),
    "deal_round": Example(_PLAYER),
    "read_bet": Example(),
    "read_balances": Example(),
}

EXAMPLES = {
    "add_client_seed": Example({"seed": "any text that a player chose"}),
    "void_round": Example(
        {"reason": "camera fault"},
        {"round": 2},
        "Open a round again first, which is round 2.",
        first="open_round",
    ),
    "abandon_round": Example(
        {"reason": "the beacon has stopped"}, refused="round_not_abandonable", note="Round 1 was dealt."
    ),
    "withdraw": Example({"currency": "EUR", "amount": 500}),
    "pass_shoe": Example(_PLAYER),
    "leave": Example(_PLAYER),
    "find_own_table": Example(
        _PLAYER, note="Open a table with `solo`, and name that one, to get a new table."
    ),
    "read_preset_odds": Example(given={"preset": "standard", "decks": 8}),
    "work_out_odds": Example({"rules": {"preset": "standard", "decks": 6, "side_bets": ["player_pair"]}}),
    "list_table_events": Example(given={"type": "bet_placed,bet_settled"}),
    "list_cashier_events": Example(given={"type": "money_deposited"}),
    "list_house_events": Example(given={"order": "newest"}),
    "export_table": Example(given={"from": None, "to": None}, note="Press **Download file** in the reply."),
    **dict.fromkeys(
        ("prove_anchors_event", "prove_anchors_growth", "slice_anchors"),
        Example(refused="invalid_request", note="This stream is empty unless the server has witnesses."),
    ),
    "start_audit": Example({"table": "example", "time_zone": "Europe/Malta"}),
    "read_audit_report": Example(given={"format": "csv"}, note="Wait until the audit's `status` is `done`."),
    "adjust": Example({"amount": 100, "reason": "the video froze during the deal"}),
    "reverse_adjustment": Example(
        {"reason": "it was for another bet"},
        refused="adjustment_not_found",
        note="Give the `seq` that the adjustment's reply has.",
    ),
    "mark_carried_out": _REMOTE._replace(
        body={"reason": "wallet reference 4711"}, refused="adjustment_not_found"
    ),
    "set_thresholds": Example({"currency": "EUR", "large_win": 500_000, "reason": "the licence asks for it"}),
    "request_adjustment": Example(
        {"bet": "0" * 32, "amount": 50_000, "reason": "complaint 4711 is upheld"},
        refused="bet_not_found",
        note="Give a bet's id.",
    ),
    "request_correction": Example(
        _PLAYER | {"until": None, "reason": "the wrong player was excluded"},
        refused="invalid_request",
        note="This player is not excluded.",
    ),
    "request_cap": Example(
        {"currency": "EUR", "adjustment_cap": 100_000, "reason": "the old cap was too low"}
    ),
    "grant_approval": Example(
        {"reason": "checked"},
        refused="second_admin_needed",
        note="Authorize with another admin's key to try it.",
    ),
    "refuse_approval": Example({"reason": "asked by mistake"}),
    "read_revenue": Example(
        given={"from": "2026-12-01", "to": "2027-01-01", "by": "day,table", "player_id": None, "table": None}
    ),
    "issue_key": Example({"role": "auditor", "rate": 10, "name": "Finance"}),
    "name_key": Example({"name": "Finance, month end"}),
    "rotate_key": Example({"grace_seconds": 0}, note="It rotates the key that the example above issued."),
    "revoke_key": Example(
        {"reason": "no longer needed"},
        given={"key": _stand_in("rotate_key", "key_id", 16)},
        note="It revokes the key that the rotation issued.",
    ),
    "mint_session": Example(_PLAYER | {"currency": "EUR", "seconds": 600, "table": "example"}),
    "read_session": Example(refused="forbidden", note="Authorize with the `token` of a session to try it."),
    "start_free_play": Example(
        {"table": "example", "lang": "da", "lobby_url": "https://casino.example/lobby"}
    ),
    "refill_purse": Example(refused="forbidden", note="Authorize with the `token` of free play to try it."),
    "end_session": Example(
        {"token": f"sabot-session.practice.{'0' * 64}"},
        refused="session_not_found",
        note="Give the `token` of a session.",
    ),
    "exclude_player": Example(
        {"until": "2025-01-01", "reason": "the player asked for a break"},
        refused="invalid_request",
        note="An exclusion cannot be undone, so its date is in the past. Give a future date to exclude the player.",
    ),
    "limit_player": Example({"currency": "EUR", "stake": {"day": 50_000}, "loss": {"week": 100_000}}),
    "change_player_limits": Example(
        {"currency": "EUR", "stake": {"day": 40_000}, "reason": "affordability check"}
    ),
    "set_own_limits": Example({"currency": "EUR", "loss": {"day": 50_000}, "deposit": {"month": 100_000}}),
    "take_break": Example({"hours": 24}, _SOMEONE_ELSE, _CANNOT_UNDO),
    "exclude_self": Example({"months": 6}, _SOMEONE_ELSE, _CANNOT_UNDO),
    "set_time_zone": Example({"time_zone": "UTC"}, note="Give your own zone, such as `Europe/Copenhagen`."),
    "configure_page": Example({"reality_check_minutes": 60}),
    "suspend_player": Example({"reason": "identity check"}, note="The next example undoes it."),
    "resume_player": Example({"reason": "identity confirmed"}),
    "suspend_play": Example(
        {"reason": "maintenance"}, note="It stops all tables until you try the next example."
    ),
    "resume_play": Example({"reason": "maintenance is over"}),
    "add_currency": Example(
        {"currency": "EUR", "exponent": 2},
        refused="invalid_request",
        note="A currency can never be removed, so it names one that exists. Give your own code, such as `GOLD`.",
    ),
    "watch_table": _ENDLESS,
    "view_table": _ENDLESS,
    "add_webhook": Example(
        {"url": "http://127.0.0.1:8419/sabot", "events": ["round_settled", "table_paused"]},
        note="Give your receiver's URL. This one is refused unless `SABOT_ALLOWED_NETWORKS` includes 127.0.0.1.",
    ),
    "retry_webhook": Example(),
    "remove_webhook": Example({"reason": "the receiver has moved"}),
    "change_rules": Example(
        {"rules": {"side_bets": ["player_pair"]}, "limits": _LIMITS, "reason": "add a side bet"}
    ),
    "change_limits": Example({"limits": {"max": 20_000}, "reason": "a quiet night"}),
    "end_shoe": Example({"reason": "new rules should start now"}),
    "rename_table": Example({"name": "Salon Privé"}),
    "pause_table": Example({"reason": "change of dealer"}),
    "resume_table": Example({"reason": "the new dealer is ready"}),
    "close_table": Example(
        {"reason": "no longer offered"},
        {"table": "table-to-close"},
        "A closed table never reopens, so it names one that does not exist.",
        "table_not_found",
    ),
    "configure_wallet": Example(
        {"url": "http://127.0.0.1:8417?remove-this-to-confirm", "protocol": "caleta"},
        refused="invalid_request",
        note="The switch is permanent. To make it, use a new operator and take the query off the URL.",
    ),
    "read_wallet_settings": _REMOTE,
    "reconcile": _REMOTE,
    "retry_transfer": _REMOTE._replace(refused="bet_not_found"),
    "close_transfer": _REMOTE._replace(
        body={"reason": "paid by hand at the wallet"}, refused="bet_not_found"
    ),
    "prepare_wallet_key": _REMOTE._replace(body={"reason": "yearly rotation"}),
    "rotate_wallet_key": _REMOTE._replace(body={"public_key": "the next_public_key of the call above"}),
    **_GAME_CALLS,
    **{f"hub88_{name}": example for name, example in _GAME_CALLS.items()},
    "list_round_transactions": _SIGNED._replace(body=_OPERATOR | {"round_id": f"1-{_BET}"}),
    "open_game": Example(given=_LAUNCH, refused="forbidden", note=_REMOTE.note),
}
