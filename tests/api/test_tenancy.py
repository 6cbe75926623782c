"""Keys, rates, currencies, batches and the sandbox."""

import json
import re

from tests.support.dumps import dump
from tests.support.paths import ROOT
from tests.support.processes import sabot
from tests.support.waiting import until


def using(api, key):
    return api.get("/tables", headers={"Authorization": f"Bearer {key['key']}"})


def test_a_key_is_issued_once_rotated_and_revoked_and_never_stored(api, stack):
    first = api.post("/keys", {"role": "auditor"}, key="k").ok(201)
    assert api.post("/keys", {"role": "auditor"}, key="k").ok() == first
    second = api.post(f"/keys/{first['key_id']}/rotate").ok(201)
    third = api.post(f"/keys/{second['key_id']}/rotate", {"grace_seconds": 0}).ok(201)
    assert [using(api, key).status for key in (first, second, third)] == [200, 401, 200]
    api.post(f"/keys/{first['key_id']}/revoke").ok()
    assert (using(api, first).status, len(api.get("/keys").ok()["keys"])) == (401, 4)
    assert first["key"].rpartition(".")[2] not in str(dump(stack.redis, f"*{api.name}}}*"))
    own = next(key for key in api.get("/keys").ok()["keys"] if key["role"] == "admin")
    assert api.post(f"/keys/{own['key_id']}/revoke").status == 422
    spare = json.loads(sabot("operator", "admin-key", api.name, "--data", stack.data, "--json").stdout)
    assert using(api, {"key": spare["admin_key"]}).status == 200


def test_a_key_past_its_rate_gets_429_and_holds_up_no_other(api):
    slow = api.post("/keys", {"role": "auditor", "rate": 1}).ok()
    replies = [using(api, slow) for _ in range(30)]
    assert [reply.status for reply in replies[:4]] == [200] * 4
    limited = next(reply for reply in replies if reply.status != 200)
    assert (limited.refusal, limited.headers["Retry-After"], api.get("/tables").status) == (
        (429, "rate_limited"),
        "1",
        200,
    )
    until(lambda: using(api, slow).status == 200, every=0.2)


def test_currencies_have_real_exponents_and_an_operator_may_add_its_own(api, stack):
    known = api.post("/currencies", {"currency": "uBTC", "exponent": 2}).ok(201)["currencies"]
    assert [known[code] for code in ("JPY", "EUR", "KWD", "uBTC")] == [0, 2, 3, 2]
    assert api.post("/currencies", {"currency": "uBTC", "exponent": 3}).refusal == (409, "currency_exists")
    assert api.post("/currencies", {"currency": "eur", "exponent": 3}).status == 422
    api.table(currency="uBTC")
    api.deposit("ann", 5, "uBTC").ok()
    assert api.bet(api.open(), "ann", {"tie": 5}).ok()["currency"] == "uBTC"
    assert stack.operator().deposit("ann", 5, "uBTC").status == 422


def test_each_bet_of_a_batch_has_its_own_key_and_result(api):
    api.table()
    api.deposit("ann", 1000)
    single = api.bet(api.open(), "ann", {"tie": 1}, key="0").ok()
    bets = [{"key": str(n), "player_id": "ann", "wagers": {"tie": 1}} for n in range(996)]
    bets += [
        bets[5],
        bets[5] | {"wagers": {"tie": 2}},
        bets[0] | {"key": "x", "wagers": {"tie": 0.5}},
        bets[0] | {"key": "y", "wagers": {"tie": 5}},
    ]
    results = api.post("/tables/t/rounds/1/bets/batch", {"bets": bets}).ok(200)["results"]
    assert (results[0], results[996]) == (single | {"status": 201}, results[5])
    assert [each.get("code") for each in results[995:]] == [
        None,
        None,
        "idempotency_key_reused",
        "invalid_request",
        "insufficient_funds",
    ]
    assert (api.balance("ann"), len(api.events("bet_placed"))) == (4, 996)
    assert api.post("/tables/t/rounds/1/bets/batch", {"bets": bets[:20]}).ok()["results"] == results[:20]
    assert api.post("/tables/t/rounds/1/bets/batch", {"bets": [*bets, bets[0]]}).status == 422


def test_each_seed_of_the_guide_gives_its_outcome_and_verify_is_loud(stack, api, tmp_path):
    assert api.post("/tables", {"id": "t", "currency": "EUR", "sandbox_seed": "x"}).status == 422
    sandbox, spots = stack.operator(sandbox=True), api.get("/presets").ok()["side_bets"]
    seeds = dict(re.findall(r"`(\w+)` +\| `(s\d+)`", (ROOT / "docs" / "sandbox.md").read_text()))
    assert set(seeds) == {"player", "banker", "tie", *spots}
    sandbox.deposit("ann", 10_000)
    for spot, seed in seeds.items():
        sandbox.table(spot, sandbox_seed=seed, rules={"side_bets": list(spots)})
        bet = sandbox.bet(sandbox.open(spot), "ann", {spot: 100}, table=spot).ok()["bet"]
        sandbox.post(f"/tables/{spot}/rounds/1/deal?wait=settled").ok()
        assert sandbox.get(f"/bets/{bet}").ok()["payout"] > 100, spot
    assert sandbox.passes_audit()
    (tmp_path / "t.jsonl").write_bytes(sandbox.export("tables/tie"))
    assert sabot("verify", tmp_path, "--key", api.verifier_key).stdout.startswith("*** SANDBOX")
