"""The calls that an operator makes, the links that they give, and the end of a session."""

import json
from datetime import datetime
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from sabot.app.operators.operators import create_operator, new_keys
from sabot.house import keys
from sabot.remote import wallet as protocol
from sabot.store.keyspace import Keys
from tests.support import peers
from tests.support.api import Operator, standard_payout
from tests.support.browser import chromium
from tests.support.solo import play_alone, table_in
from tests.support.waiting import until

# Required of a game by Caleta's OpenAPI file 1.5.
CALETA_GAME = {
    **dict.fromkeys(("name", "product", "category", "url_thumb", "url_background"), str),
    "game_id": int,
    "enabled": bool,
    "platforms": list,
    "blocked_countries": list,
}
# What Valkyrie decodes of a round's transaction, in provider/caleta/api_model.go.
TRANSACTION = {"txn_uuid": str, "round_id": int, "amount": int, "created_time": str, "closed_time": str}
PAYLOAD = {
    **dict.fromkeys(("bet", "round", "currency", "game_code", "supplier_user", "transaction_uuid"), str),
    "reference_transaction_uuid": str,
    "game_id": int,
    "amount": int,
    "round_closed": bool,
    "is_free": bool,
}
LAUNCH = {"user": "ann", "token": "token-of-ann", "currency": "EUR", "game_code": "t"}
UNUSED = {"country": "SE", "lang": "sv", "lobby_url": "", "sub_partner_id": "default"}
KEY = protocol.load_private_key(protocol.new_private_key())
NO_KEY = {"Authorization": None}


@pytest.fixture
def wallet(api):
    with peers.wallet() as server:
        connect(api, server)
        api.table()
        api.open()
        yield server


def connect(api, server, **settings):
    peers.connect(api, server, operator_key=protocol.public_pem(KEY), **settings)


@pytest.fixture
def caleta(api, wallet):
    connect(api, wallet, protocol="caleta", static_links=True)
    return wallet


def signed(api, path, header="X-Auth-Signature", **fields):
    body = json.dumps({"operator_id": api.name, **fields}).encode()
    return api.post(f"/{path}", body, headers=NO_KEY | {header: protocol.sign(KEY, body)})


def launch(api, **changes):
    return signed(api, "/api/game/url", **LAUNCH | UNUSED | changes)


def open_game(api, **changes):
    return api.get(
        f"//open_game?{urlencode({'operator_id': api.name} | LAUNCH | UNUSED | changes)}", headers=NO_KEY
    )


def holder(api, link):
    token = parse_qs(urlsplit(link).fragment or urlsplit(link).query)["token"][0]
    return Operator(api.name, api.url, {"admin": token}, api.verifier_key)


def launched(api, **changes):
    return holder(api, launch(api, **changes).ok()["url"])


def test_the_game_list_has_what_a_lobby_needs(api, wallet):
    (game,) = signed(api, "/api/game/list").ok()
    assert {name: type(game[name]) for name in CALETA_GAME} == CALETA_GAME
    for link in (game["url_thumb"], game["url_background"]):
        image = api.get("/" + urlsplit(link).path, headers=NO_KEY)
        assert image.headers.get_content_type() == "image/svg+xml"
        assert ElementTree.fromstring(image.content).tag.endswith("svg")
    api.post("/play/suspend", {"reason": "x"}).ok()
    assert [game["enabled"], signed(api, "/api/game/list").ok()[0]["enabled"]] == [True, False]


def test_hub88_signs_in_its_own_header_and_numbers_its_operators(stack):
    create_operator(stack.service.store, "880088", made := new_keys("880088"), False)
    api, header = Operator("880088", stack.url, made, None), "X-Hub88-Signature"
    with peers.wallet(protocol="hub88") as server:
        connect(api, server)
        api.table()
        call = {"operator_id": 880088, "header": header}
        assert signed(api, "/hub88/game/list", **call).ok()[0]["game_code"] == "t"
        assert signed(api, "/hub88/game/list").refusal == (401, "unauthorized")
        ann = holder(api, signed(api, "/hub88/game/url", **call, **LAUNCH, platform="GPL_MOBILE").ok()["url"])
        bet = ann.bet(api.open(), "ann", {"tie": 5}).ok()["bet"]
        link = signed(api, "/hub88/game/round", **call, round=f"1-{bet}", user="ann").ok()["url"]
        assert holder(api, link).get(f"/bets/{bet}").ok()["wagers"] == {"tie": 5}


def test_a_launch_that_cannot_lead_to_play_is_refused(api, wallet):
    api.post("/players/bo/exclusion", {}).ok()
    api.post("/players/cy/suspend", {"reason": "x"}).ok()
    assert launch(api, user="bo").refusal == (409, "player_excluded")
    assert launch(api, user="cy").refusal == (409, "player_suspended")
    assert launch(api, currency="USD").refusal == (422, "currency_not_accepted")
    assert launch(api, user="bo", currency="FUN").refusal == (409, "player_excluded")
    assert launch(api, token=None).refusal == (422, "invalid_request")


@pytest.fixture
def calls(caleta, monkeypatch):
    """Each call that the wallet gets, with its body."""
    heard, answer = [], caleta.books.answer
    monkeypatch.setattr(caleta.books, "answer", lambda *call: heard.append(call) or answer(*call))
    return heard


def test_a_demo_launch_is_free_play_and_never_calls_the_wallet(api, calls):
    before = api.exports()
    demos = [{"currency": "FUN"}, {"currency": "XXX", "user": None}, {"user": None, "token": None}]
    links = [launch(api, **each).ok()["url"] for each in demos]
    links.append(open_game(api, user="", token="").headers["Location"])
    for link in links:
        guest = holder(api, link)
        session = guest.get("/session").ok()
        assert (session["free_play"], session["currency"], session["lang"]) == (True, "FUN", "sv")
        play_alone(guest, table_in(link), session["player_id"])
    assert (api.exports(), calls) == (before, [])


def test_a_solo_game_is_one_game_to_the_lobby_and_the_wallet(api, calls):
    api.table("solo", solo=True, name="Privé")
    link = launch(api, game_code="solo", lobby_url="https://casino.example/#lobby").ok()["url"]
    bet = play_alone(ann := holder(api, link), table_in(link), "ann")
    assert ann.get("/session").ok()["links"]["lobby"] == "https://casino.example/#lobby"
    assert [game["name"] for game in signed(api, "/api/game/list").ok()] == ["Privé", "t"]
    listed = signed(api, "/api/transactions/round", round_id=f"1-{bet['bet']}").ok()["transactions"]
    for sent in ([body for _, body in calls], [each["payload"] for each in listed]):
        assert {each["game_code"] for each in sent} == {"solo"}
    assert (
        launched(api, lobby_url="javascript:alert(1)", lang=7).get("/session").ok()["links"]["lobby"] is None
    )


def test_a_launch_is_for_its_table(api, wallet):
    api.table("u")
    elsewhere = api.bet(api.open("u"), "ann", {"tie": 5}, table="u", wallet_token="t").ok()["bet"]
    ann = launched(api)
    ann.post(f"/bets/{ann.bet(1, 'ann', {'tie': 5}).ok()['bet']}/cancel").ok()
    refused = [ann.bet(1, "ann", {"tie": 5}, table="u"), ann.post(f"/bets/{elsewhere}/cancel")]
    refused += map(ann.get, ("/tables/u", "/tables/u/view"))
    assert [each["id"] for each in ann.get("/tables").ok()["tables"]] == ["t"]
    assert {each.refusal for each in refused} == {(403, "forbidden")}


def test_a_replayed_launch_needs_a_token_that_the_wallet_still_takes(api, wallet, stack):
    for token in ("expired", "expired", "good"):
        launch(api, token=token).ok()
    for key in stack.redis.scan_iter(Keys(api.name).signed_call("*")):
        at, mark = json.loads(stack.redis.get(key))
        stack.redis.set(key, json.dumps([at - 300_000, mark]), keepttl=True)
    assert launch(api, token="expired").refusal == (409, "wallet_refused")
    assert launch(api, token="expired", lang="de").refusal == (409, "wallet_refused")
    launched(api, token="good").bet(1, "ann", {"tie": 5}).ok()


def test_a_static_link_is_proved_at_the_wallet(api, caleta):
    opened = open_game(api)
    assert (opened.status, opened.headers["Referrer-Policy"]) == (303, "no-referrer")
    holder(api, opened.headers["Location"]).bet(1, "ann", {"tie": 5}).ok()
    api.post("/players/ann/exclusion", {}).ok()
    assert open_game(api).refusal == (409, "player_excluded")
    assert open_game(api, token="expired").refusal == (409, "wallet_refused")
    until(lambda: open_game(api, token="expired").status == 429)
    connect(api, caleta)
    assert (
        open_game(api, user="bo").refusal
        == open_game(api, operator_id="nobody").refusal
        == (403, "forbidden")
    )


def kind_of(payload):
    """As Valkyrie tells them apart."""
    if "reference_transaction_uuid" not in payload:
        return "bet"
    return {(True, True): "win", (False, False): "rollback"}["currency" in payload, "bet" in payload]


def test_a_round_lists_the_transaction_that_the_wallet_is_answering(api, wallet):
    apply, seen = wallet.apply, {}

    def ask_first(call, request):
        listed = signed(api, "/api/transactions/round", round_id=request["round"]).ok()["transactions"]
        seen.setdefault(request["transaction_uuid"], (call, request, listed))
        if request.get("amount") == 7 * peers.UNITS:
            return {"status": "RS_ERROR_UNKNOWN", "request_uuid": request["request_uuid"]}
        return apply(call, request)

    wallet.apply, ann = ask_first, launched(api)
    kept = ann.bet(1, "ann", {"banker": 100}).ok()["bet"]
    ann.post(f"/bets/{ann.bet(1, 'ann', {'tie': 5}).ok()['bet']}/cancel").ok()
    assert ann.bet(1, "ann", {"tie": 7}).refusal == (503, "wallet_unavailable")
    api.deal(1)
    until(lambda: len(seen) == 6)
    for uuid, (call, request, listed) in seen.items():
        assert [kind_of(each["payload"]) for each in listed] == list(dict.fromkeys(["bet", call]))
        payload = (last := listed[-1]).pop("payload")
        assert (last["txn_uuid"], "closed_time" in last) == (uuid, False)
        assert datetime.fromisoformat(last["created_time"]).tzinfo
        assert all(type(value) is (TRANSACTION | PAYLOAD)[name] for name, value in (last | payload).items())
        assert all(payload[name] == request[name] for name in payload.keys() & request.keys() - {"bet"})
    asking = {"path": "/api/transactions/round", "round_id": f"1-{kept}"}
    until(lambda: "closed_time" in signed(api, **asking).ok()["transactions"][1])
    assert signed(api, **asking | {"round_id": f"2-{kept}"}).ok()["code"] == 1016


def test_a_round_link_shows_one_bet_to_a_person(api, wallet):
    ann = launched(api)
    bet, other = (ann.bet(1, "ann", {"banker": stake}).ok()["bet"] for stake in (1200, 100))
    winner = api.deal(1)["winner"]
    until(lambda: len(wallet.books.transactions) == 4)
    in_the_api = signed(api, "/api/game/round", round=f"1-{bet}").ok()["url"]
    connect(api, wallet, protocol="caleta", static_links=True)
    uuids = [uuid for uuid, each in wallet.books.transactions.items() if each["round"] == f"1-{bet}"]
    links = [signed(api, "/api/game/round", transaction_uuid=each).ok()["url"] for each in uuids]
    assert [bet in each for each in links] == [True, True]
    assert signed(api, "/api/game/round", round=f"1-{bet}", user="bo").refusal == (404, "bet_not_found")
    for path in (f"/bets/{other}", "/players/ann/bets", "/tables/t/view", "/tables/t/rounds/2"):
        assert holder(api, links[0]).get(path).refusal == (403, "forbidden")
    said = {"banker": "Won 11.40 EUR", "player": "Lost 12.00 EUR", "tie": "12.00 EUR returned"}
    with chromium() as browser:
        page = browser.new_page()
        for link in (in_the_api, links[1]):
            page.goto(link)
            expect(page.locator(".outcome")).to_contain_text(said[winner])
            expect(page.locator("tfoot")).to_contain_text(
                f"{standard_payout(winner, 'banker', 1200) / 100:.2f}"
            )
            expect(page.locator(".card").nth(3)).to_be_visible()
        api.post("/players/ann/sessions/end").ok()
        page.reload()
        expect(page.locator("#bet")).to_contain_text("expired")


@pytest.mark.parametrize("by_token", [True, False])
def test_an_ended_session_can_do_nothing_more(api, by_token):
    api.table()
    api.open()
    api.deposit("ann", 100)
    ended, twin, bo = api.session("ann"), api.session("ann"), api.session("bo")
    token = ended.keys["admin"]
    # Several bets, so that the API's processes have the session in their caches.
    for _ in range(8):
        ended.bet(1, "ann", {"tie": 1}).ok()
    watchers = [peers.Watcher(api, f"?token={each.keys['admin']}", "view") for each in (ended, bo)]
    for watcher in watchers:
        watcher.until("balances")
    ending = ("/sessions/end", {"token": token}) if by_token else ("/players/ann/sessions/end",)
    assert api.post(*ending, key="k", role="integrator").ok() == {"player_id": "ann"}
    assert {ended.bet(1, "ann", {"tie": 1}).refusal for _ in range(8)} == {(401, "unauthorized")}
    assert (ended.get("/session").status, twin.get("/session").status) == (401, 200 if by_token else 401)
    later = api.session("ann")
    api.post(*ending, key="k").ok()
    later.bet(1, "ann", {"tie": 1}).ok()
    api.deal(1)
    watchers[1].until("coup")
    assert b"event: coup" not in watchers[0].response.read()
    for watcher in watchers:
        watcher.close()


@pytest.mark.parametrize("by_token", [True, False])
def test_no_replay_revives_an_ended_launch(api, caleta, by_token):
    first, retried = launched(api), launched(api)
    ending = ("/sessions/end", {"token": first.keys["admin"]}) if by_token else ("/players/ann/sessions/end",)
    api.post(*ending).ok()
    for reply in (retried.bet(1, "ann", {"tie": 5}), launch(api), open_game(api)):
        assert reply.refusal == (401, "unauthorized")
    launched(api, token="another").bet(1, "ann", {"tie": 5}).ok()


def test_stored_sessions_keep_their_reach_and_can_be_ended(api, stack):
    api.table("u")
    lines = (Path(__file__).parents[1] / "golden/sessions.jsonl").read_text().splitlines()
    for number, (line, status) in enumerate(zip(lines, (200, 403), strict=True)):
        token = keys.make_session_token(api.name, bytes([number]) * 32)
        player = holder(api, f"#token={token}")
        assert api.post("/sessions/end", {"token": token}).refusal == (404, "session_not_found")
        stack.redis.set(Keys(api.name).session(keys.hash_key(token)), line, ex=60)
        assert player.get("/tables/u").status == status
        api.post("/sessions/end", {"token": token}).ok()
        assert player.get("/session").status == 401


def test_a_static_link_with_another_player_s_token_is_refused(api, caleta):
    apply = caleta.apply
    caleta.apply = lambda call, request: apply(call, request) | {"user": "eve"}
    assert open_game(api).refusal == (409, "wallet_refused")


def test_static_links_are_off_unless_asked_for(api, wallet):
    connect(api, wallet, protocol="caleta")
    assert open_game(api).refusal == (403, "forbidden")


def test_the_wallet_token_of_an_ended_session_launches_no_other(api, wallet):
    api.session("ann", wallet_token=LAUNCH["token"])
    api.post("/players/ann/sessions/end").ok()
    assert launch(api).refusal == (401, "unauthorized")
