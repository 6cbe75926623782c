import hashlib
import json

from sabot.log.checkpoints import Checkpoint
from sabot.log.notes import Note, VerifierKey
from tests.support.api import standard_payout
from tests.support.waiting import until


def signed_lines(api, note):
    parsed = Note.parse(note)
    assert parsed.signer([VerifierKey.parse(api.verifier_key)])
    return parsed.text.splitlines()


def test_a_bet_from_deposit_to_withdrawal(api):
    api.table()
    assert api.deposit("ann", 10_000).ok(201) == {"balance": 10_000}
    wagers = {"banker": 1010, "player": 300, "tie": 100}
    placed = api.bet(api.open(), "ann", wagers).ok(201)
    assert placed["balance"] == 8590
    assert api.get(f"/bets/{placed['bet']}").ok()["status"] == "placed"
    assert api.get("/tables/t/rounds/1").ok()["player"] == {"cards": [], "total": None}

    dealt = api.post("/tables/t/rounds/1/deal?wait=settled").ok(200)
    payouts = {spot: standard_payout(dealt["winner"], spot, stake) for spot, stake in wagers.items()}
    paid, bet = sum(payouts.values()), api.get(f"/bets/{placed['bet']}").ok()
    assert (dealt["status"], dealt["totals"]) == (
        "settled",
        {"EUR": {"bets": 1, "staked": 1410, "paid": paid}},
    )
    assert (bet["status"], bet["payouts"], bet["payout"]) == ("settled", payouts, paid)
    assert api.deal(1) == api.get("/tables/t/rounds/1").ok() == dealt

    everything = {"currency": "EUR", "amount": 8590 + paid}
    assert api.post("/players/ann/withdrawals", everything, key="out").ok(201) == {"balance": 0}
    assert api.get("/players/ann/balances").ok() == {"balances": {"EUR": 0}}
    assert api.passes_audit()


def test_receipts_bind_the_lines_of_the_log(api):
    commitment = api.table()["next_shoe"]["commitment"]
    seeded = api.post("/tables/t/client-seeds", {"seed": "onnea ✓", "commitment": commitment}).ok(201)
    api.deposit("ann", 100)
    placed = api.bet(api.open(), "ann", {"tie": 100}).ok()
    lines = {}
    for line in api.export().decode().splitlines()[1:]:
        lines.setdefault(json.loads(line)["type"], line)
    head = ["sabot/receipt/v1", f"{api.verifier_key.partition('+')[0]}/{api.name}/1/table/t"]
    assert signed_lines(api, placed["receipt"]) == [*head, lines["round_opened"], lines["bet_placed"]]
    assert signed_lines(api, seeded["receipt"]) == [
        *head,
        lines["shoe_committed"],
        lines["client_seed_added"],
    ]
    assert hashlib.sha256("onnea ✓".encode()).hexdigest() in lines["client_seed_added"]
    assert b"onnea" not in api.export()
    late = api.post("/tables/t/client-seeds", {"seed": "x", "commitment": commitment})
    assert late.refusal == (409, "commitment_outdated")


def test_a_void_refunds_and_can_be_repeated_but_not_dealt(api):
    api.table()
    api.deposit("ann", 500)
    bet = api.bet(api.open(), "ann", {"banker": 500}).ok()["bet"]
    voided = api.post("/tables/t/rounds/1/void?wait=settled", {"reason": "camera down"}).ok(200)
    assert (voided["status"], voided["void_reason"], api.balance("ann")) == ("voided", "camera down", 500)
    assert [api.get(f"/bets/{bet}").ok()[field] for field in ("status", "payout")] == ["voided", 500]
    api.deal(api.open())
    assert api.post("/tables/t/rounds/1/void", {"reason": "again"}).ok(200) == voided
    assert api.post("/tables/t/rounds/1/deal").refusal == (409, "round_voided")
    assert api.post("/tables/t/rounds/2/void", {"reason": "late"}).refusal == (409, "round_not_voidable")
    assert api.passes_audit()


def test_the_maximum_holds_over_a_player_s_bets_in_one_round(api):
    assert api.table(limits={"min": 100, "max": 1000})["limits"]["max"] == 1000
    for player in ("ann", "bo"):
        api.deposit(player, 10_000)
    api.open()
    assert api.bet(1, "ann", {"tie": 99}).refusal == (422, "stake_below_minimum")
    assert api.bet(1, "ann", {"tie": 1001}).refusal == (422, "stake_above_maximum")
    api.bet(1, "ann", {"tie": 900}).ok()
    assert api.bet(1, "ann", {"player": 100, "tie": 101}).refusal == (409, "spot_limit_reached")
    api.bet(1, "ann", {"player": 1000, "tie": 100}).ok()
    api.bet(1, "bo", {"tie": 1000}).ok()
    api.deal(1)
    api.bet(api.open(), "ann", {"tie": 1000}).ok()
    assert api.passes_audit()


def test_a_finished_shoe_is_revealed_and_the_committed_one_follows(api):
    api.table(rules={"decks": 6, "cut_card": 260, "pays": {"tie": {"win": "9:1"}}})
    api.deal(api.open())
    committed = api.get("/tables/t").ok()["next_shoe"]["commitment"]
    while api.get("/tables/t").ok()["live_shoe"]:
        api.deal(api.open())
    assert [event["data"]["reason"] for event in api.events("shoe_retired")] == ["finished"]
    assert api.post("/tables/t/rounds").ok()["commitment"] == committed
    assert api.passes_audit()


def pages(api, path, name):
    found, after = [], ""
    while True:
        page = api.get(f"{path}?limit=2{after}").ok()
        found += page[name]
        if page["next"] is None:
            return found
        after = f"&after={page['next']}"


def test_every_list_pages_without_gap_or_repeat(api):
    for table in "tuvwx":
        api.table(table)
    api.deposit("ann", 1000)
    placed = []
    for _ in range(4):
        number = api.open()
        placed += [api.bet(number, "ann", {"tie": 1}).ok()["bet"] for _ in range(3)]
        api.deal(number)
    api.settled(4)
    assert [each["id"] for each in pages(api, "/tables", "tables")] == list("tuvwx")
    assert [each["round"] for each in pages(api, "/tables/t/rounds", "rounds")] == [1, 2, 3, 4]
    assert [each["bet"] for each in pages(api, "/tables/t/rounds/2/bets", "bets")] == placed[3:6]
    assert [each["bet"] for each in pages(api, "/players/ann/bets", "bets")] == placed
    for stream in ("tables/t", "cashier", "house"):
        assert pages(api, f"/{stream}/events", "events") == api.events(stream=stream)


def test_a_player_s_period_is_half_open(api):
    api.table()
    api.deposit("ann", 1)
    api.bet(api.open(), "ann", {"tie": 1}).ok()
    at = api.events("bet_placed")[0]["at"]
    periods = {
        f"from={at}&to={at + 1}": 1,
        f"to={at}": 0,
        f"from={at + 1}": 0,
        "from=2020-01-01T00:00+02:00": 1,
        "to=2020-01-01": 0,
        "to=20991231": 1,
    }
    assert {period: len(api.get(f"/players/ann/bets?{period}").ok()["bets"]) for period in periods} == periods


def test_workers_sign_checkpoints_unasked(api, stack):
    api.deposit("ann", 1)
    note = until(lambda: stack.redis.hget(f"sabot:{{{api.name}}}:tree:cashier", "note")).decode()
    assert Checkpoint.parse("\n".join([*signed_lines(api, note), ""])).size == 1
    assert api.get("/cashier/checkpoint").content.decode() == note
