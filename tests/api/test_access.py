"""Every route of the OpenAPI document, against every role and a second operator."""

import re

import pytest

ADMIN_ONLY = {
    "open_table",
    "void_round",
    "abandon_round",
    "change_rules",
    "pause_table",
    "resume_table",
    "close_table",
    "adjust",
}
QUERIES = {"prove_table_event": "?seq=1", "prove_table_growth": "?old_size=1"}
BODIES = {
    "place_bet": {"player_id": "ann", "wagers": {"tie": 1}},
    "void_round": {"reason": "x"},
    "abandon_round": {"reason": "x"},
    **{name: {"player_id": "ann"} for name in ("sit", "leave", "pass_shoe")},
    "adjust": {"amount": 1, "reason": "x"},
    "add_client_seed": {"seed": "x"},
}


@pytest.fixture
def operations(api):
    api.table()
    api.deposit("ann", 100)
    values = {
        "table": "t",
        "shoe": 1,
        "audit": api.post("/audits").ok()["audit"],
        "round": api.open(),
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
    assert len(operations) > 20
    for name, method, _, path in operations:
        allowed = (
            {"admin"}
            if name in ADMIN_ONLY
            else {"admin", "integrator"}
            if method != "GET" and name not in ("work_out_odds", "start_audit")
            else set(api.keys)
        )
        # A body that no route takes keeps the allowed calls from changing anything.
        body = None if method == "GET" else {"nothing": 1}
        statuses = {role: api.call(method, path, body, role=role).status for role in api.keys}
        assert {role for role, status in statuses.items() if status != 403} == allowed, name
        assert api.call(method, path, body, headers={"Authorization": None}).refusal == (401, "unauthorized")


def test_another_operator_s_table_looks_like_no_table(api, stack, operations):
    other, before = stack.operator(), api.exports()
    for name, method, template, path in operations:
        if re.search("{(table|bet|audit)}", template):
            reply = other.call(method, path + QUERIES.get(name, ""), BODIES.get(name), key="k")
            assert re.fullmatch("(table|bet|audit)_not_found", reply.refusal[1]), name
    assert other.get("/players/ann/balances").ok() == {"balances": {}}
    assert other.get("/players/ann/bets").ok()["bets"] == other.get("/tables").ok()["tables"] == []
    assert api.exports() == before


def test_a_key_does_not_work_under_another_operator_s_name(api, stack):
    borrowed = api.keys["admin"].replace(api.name, stack.operator().name)
    assert api.get("/tables", headers={"Authorization": f"Bearer {borrowed}"}).refusal == (
        401,
        "unauthorized",
    )
