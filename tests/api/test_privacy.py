"""A session sees no reason that staff wrote, no key's id and no `max_loss`, by any route of the OpenAPI document."""

import json
from contextlib import closing

import msgspec

from tests.support import peers, relay
from tests.support.api import audit
from tests.support.waiting import until

MARK = "case-4711"
WHY = {"reason": MARK}
LOSSES = (73_519_246, 84_620_357, 95_731_468)
LIMITS = {"max_loss": LOSSES[0], "other_currencies": {"USD": {"max_loss": LOSSES[1]}}}
# The last frame that each stream must give before the test stops reading it.
LAST_FRAMES = {"feed": "table_paused", "view": "balances"}


def secrets_in(text, api):
    key_ids = [each["key_id"] for each in api.get("/keys").ok()["keys"]]
    return {each for each in (MARK, *map(str, LOSSES), *key_ids) if each in text}


def frames(client, route, last):
    with closing(peers.Watcher(client, "?after=0" * (route == "feed"), route)) as watcher:
        return watcher.until(last)


def read_everything(player, rounds, bet):
    """Call every operation that takes a session. Returns the text of all replies, and the operations that refused."""
    document, texts, refused = player.get("//openapi.json").ok(), [], set()
    values = {"table": "t", "shoe": 1, "player_id": "ann", "bet": bet, "old_size": 1}
    values |= {"seed": "mine", "wagers": {"tie": 10**8}, "currency": "EUR", "hours": 0}
    for path, item in document["paths"].items():
        for method in item.keys() & {"get", "post"}:
            operation = item[method]
            if "a player's session" not in operation.get("description", ""):
                continue
            if "text/event-stream" in operation["responses"].get("200", {}).get("content", {}):
                route = path.rpartition("/")[2]
                texts.append(json.dumps(frames(player, route, LAST_FRAMES[route])))
                continue
            asked = [each for each in operation.get("parameters", []) if each["in"] == "query"]
            query = "&".join(
                f"{each['name']}={values[each['name']]}" for each in asked if each.get("required")
            )
            body = None
            if content := operation.get("requestBody", {}).get("content"):
                name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
                body = {
                    each: values[each] for each in document["components"]["schemas"][name].get("required", [])
                }
            urls = {f"/{path.format(**values, round=number)}?{query}" for number in rounds}
            replies = [player.call(method.upper(), url, body, key=method == "post" and url) for url in urls]
            texts += [f"{each.headers}{each.content.decode()}" for each in replies]
            if method == "get" and all(each.status != 200 for each in replies):
                refused.add(operation["operationId"])
    return "\n".join(texts), refused


def test_no_route_or_frame_shows_staff_data_to_a_session(stack):
    api, stuck = stack.operator(), stack.operator()
    # The shared stack has no beacon relay, so this table's first round can only be abandoned.
    rules = {"beacon": msgspec.to_builtins(relay.CHAIN), "abandon_after_seconds": 1}
    stuck.table(limits=LIMITS, rules=rules, betting_seconds=1)
    until(lambda: stuck.get("/tables/t").ok()["round"])
    for verb in ("end-shoe", "pause"):
        stuck.post(f"/tables/t/{verb}", WHY).ok()

    api.table(limits=LIMITS, seats=3)
    api.deposit("ann", 10**9)
    ann = api.session("ann")
    with closing(peers.Watcher(ann, route="view")) as view:
        pushed = view.until("balances")
        ann.post("/tables/t/sit", {"player_id": "ann"}).ok()
        bet = ann.bet(api.open(), "ann", {"banker": 100}).ok(201)
        too_much = ann.bet(1, "ann", {"tie": 10**8})
        assert too_much.refusal == (409, "table_limit_reached")
        assert str(LOSSES[0]) in api.bet(1, "ann", {"tie": 10**8}).json["detail"]
        api.deal(1)
        pushed += view.until("bet_proof")
        api.post(f"/tables/t/rounds/{api.open()}/void", WHY | {"public_reason": "maintenance"}).ok()
        pushed += view.until("coup")
    made = api.post(f"/bets/{bet['bet']}/adjustments", WHY | {"amount": 5}, key="sorry").ok()
    api.post(f"/bets/{bet['bet']}/adjustments/{made['seq']}/reverse", WHY).ok()
    api.post("/tables/t/limits", WHY | {"limits": {"min": 2}}).ok()
    api.post("/tables/t/name", WHY | {"name": "Salon"}).ok()
    api.post("/tables/t/rules", WHY | {"limits": {"max_loss": LOSSES[2]}}).ok()
    api.post("/players/ann/limits/change", WHY | {"currency": "EUR", "loss": {"day": 10**9}}).ok()
    for path in ("/players/ann/suspend", "/players/ann/resume", "/play/suspend", "/tables/t/pause"):
        api.post(path, WHY).ok()

    # Keys read first, so that a reply that was kept for them would reach the session.
    proof = f"/tables/t/rounds/1/proof?bet={bet['bet']}"
    assert api.get("/tables/t/rounds/2").ok()["void_reason"] == MARK
    assert "redacted" not in api.get(proof).ok()
    assert len(secrets_in(json.dumps(frames(api, "feed", "table_paused")), api)) == 5
    assert secrets_in(json.dumps(frames(api, "view", "roads")), api) == {MARK, *map(str, LOSSES)}
    text, refused = read_everything(ann, (1, 2), bet["bet"])
    text += json.dumps([pushed, bet, too_much.json, ann.get(proof).ok()])
    assert (secrets_in(text, api), refused) == (set(), set())
    voided = ann.get("/tables/t/rounds/2").ok()
    assert (voided["void_reason"], voided["public_reason"]) == ("maintenance", "maintenance")
    report = audit(api.verifier_key, ann.get(proof).content)
    assert (report.findings, report.checked["payouts"]) == ([], 1)
    assert api.passes_audit()

    until(lambda: stuck.post("/tables/t/rounds/1/abandon", WHY).status == 200)
    watcher = stuck.session("ann")
    fed = frames(watcher, "feed", "round_abandoned")
    assert "closing_checkpoint" in [each["type"] for each in fed]
    assert fed[-1]["data"] == {
        "round": 1,
        "reason": "a technical fault",
        "public_reason": "technical_fault",
        "by": "house",
    }
    text, refused = read_everything(watcher, (1,), bet["bet"])
    assert (secrets_in(text + json.dumps(fed), stuck), refused) == (
        set(),
        {"read_bet", "list_adjustments", "prove_coup", "read_case", "recall_bet"},
    )
    stuck.post("/tables/t/close").ok()


def test_a_public_reason_must_be_on_the_list(api):
    api.table()
    reply = api.post(f"/tables/t/rounds/{api.open()}/void", WHY | {"public_reason": MARK})
    assert reply.refusal == (422, "invalid_request")
