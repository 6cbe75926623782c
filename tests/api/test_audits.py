import json
from base64 import b64decode

from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.merkle import leaf_hash
from sabot.log.notes import Note, VerifierKey
from sabot.log.proofs import check_consistency, check_inclusion
from sabot.store.keyspace import Keys
from tests.support.waiting import until


def finished(api, body=None):
    started = api.post("/audits", body, role="auditor").ok(202)
    until(lambda: api.get(f"/audits/{started['audit']}").ok()["status"] == "done")
    return api.get(f"/audits/{started['audit']}").ok()


def test_an_audit_gives_progress_a_signed_result_and_reports(casino):
    done = finished(casino, {"from": "2020-01-01", "time_zone": "Europe/Malta"})
    assert (done["verdict"], done["events_checked"]) == ("pass", done["events_total"])
    assert done["result"]["checked"]["projections"] == done["result"]["checked"]["rounds"] > 30
    note = Note.parse(done["report"])
    assert note.signer([VerifierKey.parse(casino.verifier_key)])
    assert json.loads(note.text.split("\n")[4]) == done["result"]
    path = f"/audits/{done['audit']}/report"
    assert casino.get(path).ok()["totals"][0]["adjusted"] == 250
    figures = casino.get(path).ok()
    assert (figures["coverage"], figures["covered"], figures["to"]) == ("period", True, done["result"]["to"])
    assert b"&lt;script&gt;" in casino.get(f"{path}?format=html").content
    assert done["audit"] in [each["audit"] for each in casino.get("/audits").ok()["audits"]]
    assert len(finished(casino, {"table": "u"})["result"]["streams"]) == 1


def test_an_audit_finds_a_balance_or_projection_that_was_changed_in_the_store(api, stack):
    api.table()
    api.deposit("ann", 100)
    api.settled(api.deal(api.open())["round"])
    keys = Keys(api.name)
    stack.redis.hincrby(keys.accounts("ann"), "EUR:balance", 7)
    stack.redis.hset(keys.accounts("eve"), "EUR:balance", 50)
    stack.redis.hset(
        keys.rounds("t"), 1, stack.redis.hget(keys.rounds("t"), 1).replace(b'"settled"', b'"voided"')
    )
    found = [(each["code"], each["round"], each["at_stake"]) for each in finished(api)["result"]["findings"]]
    assert found == [
        ("live_state_differs", *where) for where in ((1, None), (None, {"EUR": 7}), (None, {"EUR": 50}))
    ]


def test_an_audit_during_play_raises_no_false_alarm(api):
    api.table()
    api.deposit("ann", 10**9)
    audit = api.post("/audits").ok()["audit"]

    def play_and_look():
        api.bet(number := api.open(), "ann", {"banker": 100}).ok()
        api.deal(number)
        return api.get(f"/audits/{audit}").ok()["verdict"]

    assert until(play_and_look, seconds=100, every=0) == "pass"


def test_audits_wait_for_a_worker_in_limited_number_and_a_key_makes_one(own_stack):
    api = own_stack("--workers", "0").operator()
    (audit,) = {api.post("/audits", key="k").ok()["audit"] for _ in range(3)}
    assert api.get(f"/audits/{audit}/report").refusal == (409, "audit_not_done")
    assert [api.post("/audits").json.get("code") for _ in range(5)] == [*[None] * 4, "too_many_audits"]


def test_proofs_check_across_the_sizes_at_which_subtrees_are_kept(casino):
    lines = casino.export().splitlines()[1:]
    sizes, latest = [1, 2, 255, 256, 257, 511, 512, 513, 768, len(lines)], None
    for size in reversed(sizes):
        for seq in (each for each in sizes if each <= size):
            reply = casino.get(f"/tables/t/proofs/inclusion?seq={seq}&size={size}").ok()
            root = SignedCheckpoint.parse(reply["checkpoint"]).checkpoint.root
            assert check_inclusion(
                leaf_hash(lines[seq - 1]), seq - 1, size, list(map(b64decode, reply["proof"])), root
            )
        latest, proof = (
            latest or root,
            casino.get(f"/tables/t/proofs/consistency?old_size={size}").ok()["proof"],
        )
        assert check_consistency(size, root, len(lines), latest, list(map(b64decode, proof)))
    assert casino.get(f"/tables/t/proofs/inclusion?seq={len(lines) + 1}").refusal == (422, "invalid_request")


def test_refused_bets_are_kept_outside_the_log(api):
    api.table()
    api.open()
    before = api.exports()
    for player in ("ann", "bo", "ann", "ann"):
        api.bet(1, player, {"tie": 5})
    api.bet(1, "ann", {"tie": 0.5})
    first = api.get("/refusals?player_id=ann&limit=2").ok()
    rest = api.get(f"/refusals?player_id=ann&after={first['next']}").ok()
    assert [each["code"] for each in first["refusals"] + rest["refusals"]] == ["insufficient_funds"] * 3
    assert api.get(f"/refusals?to={first['refusals'][0]['at']}").ok() == {"refusals": [], "next": None}
    assert api.exports() == before


def test_an_adjustment_is_made_once_and_names_its_bet(casino):
    path, body = f"/bets/{casino.bets[2]['bet']}/adjustments", {"amount": 250, "reason": "slow video"}
    assert casino.post(path, body, key="sorry").ok(201)["balance"] == casino.balance("ann")
    assert casino.post(path, body | {"amount": 251}, key="sorry").refusal == (422, "idempotency_key_reused")
    (logged,) = casino.events("balance_adjusted", "cashier")
    assert (logged["data"]["bet"], logged["data"]["reason"]) == (casino.bets[2]["bet"], "slow video")
