import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sabot.house.wallet import transaction_id
from sabot.remote import wallet as protocol
from tests.support import peers
from tests.support.api import audit, standard_payout
from tests.support.dumps import dump
from tests.support.logs import KEY, sign
from tests.support.peers import UNITS
from tests.support.processes import sabot
from tests.support.racing import at_once
from tests.support.waiting import until

START = 100_000 * UNITS


@pytest.fixture
def wallet(api):
    with peers.wallet() as server:
        peers.connect(api, server, signature_header="X-Hub88-Signature")
        api.table()
        api.open()
        yield server


def bet(api, stake=1000, **more):
    return api.bet(1, "ann", {"banker": stake}, wallet_token="secret-token", **more)


def drained(api):
    return until(lambda: api.get("/wallet/transfers").ok()["transfers"] == [])


def calls(wallet):
    return [each["call"] for each in wallet.books.transactions.values()]


def test_a_bet_is_debited_once_and_its_win_is_paid(api, wallet, stack):
    (placed,) = {reply.content for reply in at_once([lambda: bet(api, key="k")] * 16)}
    assert json.loads(placed)["balance"] == 99_000
    payout = standard_payout(api.deal(1)["winner"], "banker", 1000)
    api.settled(1)
    drained(api)
    assert (calls(wallet), wallet.books.balances) == (
        ["bet", "win"],
        {"ann": START + (payout - 1000) * UNITS},
    )
    assert bet(api, key="k").content == placed
    assert api.get("/players/ann/balances", headers={"Wallet-Token": "t"}).ok() == {
        "balances": {"EUR": 99_000 + payout}
    }
    rows = api.get("/wallet/reconciliation").ok()["transactions"]
    assert [(row["transaction"], row["status"]) for row in rows] == [
        (each, "done") for each in wallet.books.transactions
    ]
    assert "secret-token" not in str(dump(stack.redis, f"*{api.name}}}*"))
    assert api.passes_audit()


@pytest.mark.parametrize("fault", ["error", "drop", "garbage", "wrong_uuid", "wrong_currency", "reorder"])
def test_an_unknown_outcome_is_rolled_back(api, wallet, fault):
    wallet.faults = {fault: 1}
    assert bet(api, key="k").refusal == (503, "wallet_unavailable")
    wallet.faults = {}
    until(lambda: "ann" in wallet.books.balances and wallet.books.rolled_back)
    drained(api)
    assert (wallet.books.balances["ann"], api.events("bet_placed")) == (START, [])
    assert bet(api, key="k").ok(201)["balance"] == 99_000
    assert api.passes_audit()


def test_too_little_money_needs_no_rollback_but_another_refusal_does(api, wallet):
    assert bet(api, 100_001).refusal == (409, "insufficient_funds")
    assert api.bet(1, "ann", {"tie": 1}, wallet_token="expired").refusal == (409, "wallet_refused")
    drained(api)
    assert calls(wallet) == ["rollback"]


@pytest.mark.parametrize(
    ("table_limits", "player_limits", "code"),
    [
        ({"max": 100}, {}, "spot_limit_reached"),
        ({"max_loss": 100}, {}, "table_limit_reached"),
        ({}, {"stake": {"day": 100}}, "player_limit_reached"),
    ],
)
def test_a_bet_over_a_limit_never_reaches_the_wallet(api, wallet, table_limits, player_limits, code):
    api.table("u", limits=table_limits)
    api.post("/players/ann/limits", {"currency": "EUR", **player_limits}).ok()
    bets = [{"key": key, "player_id": "ann", "wagers": {"player": 60}, "wallet_token": "t"} for key in "aab"]
    first, repeat, over = api.post(f"/tables/u/rounds/{api.open('u')}/bets/batch", {"bets": bets}).ok()[
        "results"
    ]
    assert (first["status"], repeat, over["code"]) == (201, first, code)
    assert api.bet(1, "ann", {"player": 60}, table="u", wallet_token="t").refusal == (409, code)
    assert calls(wallet) == ["bet"]


def test_a_debit_that_succeeds_after_the_close_is_rolled_back_and_delays_no_deal(api, wallet):
    apply = wallet.apply
    wallet.apply = lambda call, request: (call == "bet" and api.deal(1), apply(call, request))[1]
    assert bet(api).refusal == (409, "betting_closed")
    drained(api)
    assert (calls(wallet), wallet.books.balances["ann"]) == (["bet", "rollback"], START)


def test_a_cancellation_and_a_void_are_rollbacks(api, wallet):
    assert api.post(f"/bets/{bet(api).ok()['bet']}/cancel").ok()["balance"] is None
    bet(api).ok()
    api.post("/tables/t/rounds/1/void?wait=settled", {"reason": "x"}).ok()
    drained(api)
    assert (sorted(calls(wallet)), wallet.books.balances["ann"]) == (
        ["bet", "bet", "rollback", "rollback"],
        START,
    )
    assert api.passes_audit()


def test_a_win_that_is_refused_for_good_waits_visibly_and_replay_says_so(api, wallet, stack):
    def told():
        arguments = ["--transaction", transaction_id(placed, "win"), "--key", api.verifier_key, "--json"]
        return json.loads(
            sabot("replay", api.url, *arguments, env={"SABOT_API_KEY": api.keys["auditor"]}).stdout
        )["bets"][0]["wallet"]

    placed, wallet.books.currency = bet(api).ok()["bet"], "USD"
    api.deal(1)
    (stuck,) = until(lambda: api.get("/wallet/transfers?status=stuck").ok()["transfers"])
    assert (stuck["bet"], stuck["last_error"], told().endswith("is pending")) == (
        placed,
        "RS_ERROR_WRONG_CURRENCY",
        True,
    )
    wallet.books.currency = "EUR"
    api.post(f"/wallet/transfers/{placed}/retry").ok()
    drained(api)
    assert told().endswith("was paid")


def test_losses_need_not_be_sent(api, wallet):
    peers.connect(api, wallet, send_losses=False)
    for spot in ("player", "banker", "tie"):
        api.bet(1, "ann", {spot: 100}, wallet_token="t").ok()
    winner = api.settled(api.deal(1)["round"])["winner"]
    drained(api)
    assert calls(wallet).count("win") == (3 if winner == "tie" else 1)


def test_a_rebuild_keeps_what_is_owed(api, wallet, stack):
    bet(api).ok()
    wallet.faults = {"error": 1}
    api.settled(api.deal(1)["round"])
    assert sabot("rebuild", api.name, "--data", stack.data).returncode == 0
    wallet.faults = {}
    drained(api)
    assert calls(wallet) == ["bet", "win"]


def test_a_withheld_or_doubled_credit_is_a_finding(api, wallet):
    for _ in range(2):
        api.bet(number := 1, "ann", {"player": 100, "banker": 100}, wallet_token="t").ok()
    api.settled(api.deal(number)["round"])
    drained(api)
    events = api.events(stream="cashier")
    index = next(i for i, event in enumerate(events) if event["type"] == "credit_queued")
    short = events[index] | {
        "data": events[index]["data"] | {"amount": 1},
        "ledger": events[index]["ledger"] | {"balance": 5},
    }
    for forged in ([*events[:index], short], [*events[: index + 1], events[index]]):
        assert "wrong_transfer" in [each.code for each in audit(KEY, sign(forged, "cashier")).findings]


def test_the_two_modes_do_not_mix(api, wallet, stack):
    assert api.deposit("ann", 1).refusal == (409, "wrong_wallet_mode")
    assert api.bet(1, "ann", {"tie": 1}).refusal == (422, "invalid_request")
    (other := stack.operator()).deposit("ann", 1)
    assert other.post("/wallet", {"url": wallet.url}).refusal == (409, "wrong_wallet_mode")


def test_a_stuck_rollback_can_be_closed_by_hand(api, wallet):
    wallet.apply = lambda call, request: {
        "status": "RS_ERROR_UNKNOWN" if call == "bet" else "RS_ERROR_INVALID_TOKEN",
        "request_uuid": request["request_uuid"],
    }
    assert bet(api).refusal == (503, "wallet_unavailable")
    (stuck,) = until(lambda: api.get("/wallet/transfers?status=stuck").ok()["transfers"])
    for _ in range(2):
        api.post(f"/wallet/transfers/{stuck['bet']}/close", {"reason": "nothing was taken"}).ok()
    rows = api.get("/wallet/reconciliation").ok()["transactions"]
    assert [(row["call"], row["amount"], row["status"]) for row in rows] == [
        ("bet", 1000, "aborted"),
        ("rollback", 1000, "closed_by_hand"),
    ]
    assert drained(api) and api.passes_audit()


def test_one_player_s_calls_to_a_hung_wallet_hold_up_nobody_else(api, wallet, stack):
    release, apply = threading.Event(), wallet.apply
    wallet.apply = lambda call, request: (call == "balance" and release.wait(30), apply(call, request))[1]
    eve = api.session("eve", wallet_token="t")
    with ThreadPoolExecutor(40) as pool:
        replies = [pool.submit(eve.get, "/players/eve/balances") for _ in range(40)]
        until(lambda: sum(each.done() for each in replies) >= 32)
        assert (bet(api).status, stack.operator().deposit("bo", 1).status, api.deal(1)["round"]) == (
            201,
            201,
            1,
        )
        release.set()
    assert sum(b"balances waiting" in each.result().content for each in replies) >= 32


def test_a_batch_goes_through_the_wallet(api, wallet):
    bets = [
        {"key": str(n), "player_id": f"p{n}", "wagers": {"tie": 1}, "wallet_token": "t"} for n in range(30)
    ]
    results = api.post("/tables/t/rounds/1/bets/batch", {"bets": [*bets, None]}).ok()["results"]
    assert ([each["status"] for each in results], calls(wallet)) == ([*[201] * 30, 422], ["bet"] * 30)


def test_the_next_key_is_installed_before_it_signs(api, wallet):
    old = api.get("/wallet").ok()["public_key"]
    assert api.post("/wallet/rotate-key", {"public_key": "x"}).refusal == (422, "invalid_request")
    (new,) = {each.ok()["next_public_key"] for each in at_once([lambda: api.post("/wallet/next-key")] * 3)}
    peers.connect(api, wallet)
    assert (bet(api).status, api.get("/wallet").ok()["public_key"]) == (201, old)
    for _ in range(2):
        rotated = api.post("/wallet/rotate-key", {"public_key": new}).ok()
        assert (rotated["public_key"], rotated["next_public_key"]) == (new, None)
    assert b"RS_ERROR_INVALID_SIGNATURE" in bet(api).content
    wallet.key = protocol.load_public_key(new.encode())
    assert bet(api).status == 201
    assert api.post("/wallet/rotate-key", {"public_key": old}).refusal == (422, "invalid_request")
    assert api.passes_audit()


def test_the_protocol_chooses_the_signature_s_header(api, wallet):
    def header(**settings):
        return api.post("/wallet", {"url": wallet.url, **settings}).ok()["signature_header"]

    assert header() == header(protocol="caleta") == "X-Auth-Signature"
    assert header(protocol="hub88") == "X-Hub88-Signature"
    assert header(protocol="hub88", signature_header="X-Mine") == "X-Mine"
