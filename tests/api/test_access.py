"""Every route of the OpenAPI document, against every role and a second operator."""

import re

import pytest

PLAYERS_TOO = {
    *(
        "list_tables",
        "read_table",
        "list_rounds",
        "read_round",
        "read_table_odds",
        "read_session",
        "prove_table_growth",
        "read_roads",
        "read_shoe_roads",
    ),
    *(
        "open_round",
        "find_own_table",
        "recall_bet",
        "set_own_limits",
        "take_break",
        "exclude_self",
        "refill_purse",
    ),
    *("watch_table", "view_table", "list_transactions", "list_adjustments", "read_case"),
    *("add_client_seed", "place_bet", "cancel_bet", "sit", "leave", "pass_shoe", "deal_round"),
    *(
        "read_bet",
        "list_player_bets",
        "read_balances",
        "read_protection",
        "prove_coup",
        "read_play",
        "list_currencies",
    ),
}
ADMIN_ONLY = {
    *(
        "issue_key",
        "rotate_key",
        "revoke_key",
        "add_currency",
        "configure_wallet",
        "prepare_wallet_key",
        "rotate_wallet_key",
        "retry_transfer",
        "close_transfer",
    ),
    *(
        "suspend_player",
        "resume_player",
        "suspend_play",
        "resume_play",
        "add_webhook",
        "remove_webhook",
        "retry_webhook",
    ),
    "open_table",
    "void_round",
    "abandon_round",
    "change_rules",
    "pause_table",
    "resume_table",
    "close_table",
    "adjust",
    *("rename_table", "set_time_zone", "configure_page", "change_limits", "end_shoe", "name_key"),
    *("reverse_adjustment", "mark_carried_out", "set_thresholds", "grant_approval", "refuse_approval"),
    *("request_adjustment", "request_correction", "request_cap"),
}
QUERIES = {
    "prove_table_event": "?seq=1",
    "prove_table_growth": "?old_size=1",
    "slice_table": "?first_seq=1&last_seq=1",
}
BODIES = {
    "rotate_wallet_key": {"public_key": "x"},
    "place_bet": {"player_id": "ann", "wagers": {"tie": 1}},
    "void_round": {"reason": "x"},
    "abandon_round": {"reason": "x"},
    **{name: {"player_id": "ann"} for name in ("sit", "leave", "pass_shoe", "find_own_table")},
    **{name: {"name": "x"} for name in ("rename_table", "name_key")},
    **{name: {"reason": "x"} for name in ("end_shoe", "reverse_adjustment", "mark_carried_out")},
    "change_limits": {"limits": {}, "reason": "x"},
    "adjust": {"amount": 1, "reason": "x"},
    "place_batch": {"bets": [{"key": "k", "player_id": "ann", "wagers": {"tie": 1}}]},
    "close_transfer": {"reason": "x"},
    "add_client_seed": {"seed": "x"},
}


@pytest.fixture
def operations(api):
    api.table()
    api.deposit("ann", 100)
    values = {
        "table": "t",
        "shoe": 1,
        "key": api.get("/keys").ok()["keys"][0]["key_id"],
        "webhook": api.post("/webhooks", {"url": "http://127.0.0.1:9/", "events": ["key_revoked"]}).ok()[
            "webhook"
        ],
        "audit": api.post("/audits").ok()["audit"],
        "round": api.open(),
        "seq": 1,
        "approval": api.post(
            "/approvals/adjustment-cap", {"currency": "EUR", "adjustment_cap": 5, "reason": "x"}
        ).ok()["approval"],
        "player_id": "ann",
        "bet": api.bet(1, "ann", {"tie": 1}).ok()["bet"],
    }
    return [
        (operation["operationId"], method.upper(), template, template.removeprefix("/v1").format(**values))
        for template, item in api.get("//openapi.json").ok()["paths"].items()
        for method, operation in item.items()
        if method != "parameters" and template.startswith("/v1")
    ]


def test_each_role_reaches_only_its_routes(api, operations):
    assert len(operations) > 70
    roles = set(api.keys)
    api.keys["player"] = api.session("ann").keys["admin"]
    for name, method, _, path in operations:
        allowed = (
            {"admin"}
            if name in ADMIN_ONLY
            else {"admin", "integrator"}
            if method != "GET" and name not in ("work_out_odds", "start_audit")
            else roles
        )
        allowed = allowed | ({"player"} if name in PLAYERS_TOO else set())
        # A parameter that no route takes keeps the allowed calls from changing anything.
        body, path = None, f"{path}?nothing=1"
        statuses = {role: api.call(method, path, body, role=role).status for role in api.keys}
        assert {role for role, status in statuses.items() if status != 403} == allowed, name
        assert api.call(method, path, body, headers={"Authorization": None}).refusal == (401, "unauthorized")


def test_another_operator_s_table_looks_like_no_table(api, stack, operations):
    other, before = stack.operator(), api.exports()
    for name, method, template, path in operations:
        if re.search("{(table|bet|audit|key|webhook|approval)}", template):
            reply = other.call(method, path + QUERIES.get(name, ""), BODIES.get(name), key="k")
            assert re.fullmatch(
                "(table|bet|audit|key|webhook|approval|adjustment)_not_found", reply.refusal[1]
            ), name
    assert other.get("/players/ann/balances").ok() == {"balances": {}}
    assert other.get("/players/ann/bets").ok()["bets"] == other.get("/tables").ok()["tables"] == []
    assert api.exports() == before


def test_a_key_does_not_work_under_another_operator_s_name(api, stack):
    borrowed = api.keys["admin"].replace(api.name, stack.operator().name)
    assert api.get("/tables", headers={"Authorization": f"Bearer {borrowed}"}).refusal == (
        401,
        "unauthorized",
    )
