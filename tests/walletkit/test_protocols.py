"""What Sabot sends, against the published specifications, and how it copes with real wallets' habits.

Caleta's lists are the schemas `wallet_*_body` of its OpenAPI file 1.5, which valkyrie-fnd/valkyrie (fe49faa) has under
provider/caleta/. Hub88's come from docs.hub88.io/developer-docs/supplier-api-reference, seen only in excerpts. They
showed the header, the paths of balance, bet and win, the whole body of a balance call, and the start of a bet's. The
other fields of Hub88's bet, and the bodies of its win and rollback, were NOT seen as lists. They are assumed here from
Caleta's and from the fields that Hub88's status codes mention. The rollback's path is from a third party's client.
"""

import json

import pytest

from sabot.app.bets import placing
from sabot.app.bets.cancelling import cancel_bet
from sabot.app.money import wallets
from sabot.app.money.wallet_outbox import REPEATS_MS
from sabot.errors import Refusal
from sabot.house.wallet import from_wallet_units
from sabot.remote.wallet import WalletClient, is_signed, load_private_key, load_public_key, new_private_key
from sabot.store.derived.outbox import Outbox
from sabot.store.keyspace import Keys
from sabot.walletkit.books import ValkyrieBooks
from tests.support import peers
from tests.support.peers import UNITS
from tests.support.scripted import scripted

START = 100_000 * UNITS
CALL = {"request_uuid", "token", "game_code"}
TRANSACTION = CALL | {"transaction_uuid", "round", "round_closed"}
BET = TRANSACTION | {"supplier_user", "amount", "currency", "is_free"}
WIN, ROLLBACK = BET | {"reference_transaction_uuid"}, TRANSACTION | {"reference_transaction_uuid"}
CALETA = {"/wallet/balance": CALL | {"supplier_user"}, "/wallet/bet": BET, "/wallet/win": WIN}
# By protocol: the header, and by path the fields. The player is optional in a rollback, but wallets need it.
SPECIFIED = {
    "caleta": ("X-Auth-Signature", CALETA | {"/wallet/rollback": ROLLBACK | {"user"}}),
    "hub88": (
        "X-Hub88-Signature",
        {
            "/supplier/generic/v2/user/balance": CALL | {"supplier_user"},
            "/supplier/generic/v2/transaction/bet": BET,
            "/supplier/generic/v2/transaction/win": WIN,
            "/supplier/generic/v2/transaction/rollback": ROLLBACK | {"supplier_user"},
        },
    ),
    None: ("X-Auth-Signature", CALETA | {"/wallet/rollback": ROLLBACK | {"user", "supplier_user"}}),
}
TYPES = {"amount": int, "round_closed": bool, "is_free": bool}


def ok_with(balance):
    def step(handler):
        request_uuid = json.loads(handler.server.received[-1][2])["request_uuid"]
        body = f'{{"status":"RS_OK","request_uuid":"{request_uuid}","currency":"EUR","balance":{balance}}}'
        handler.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    return step


def open_round(desk, wallet):
    desk.connect(wallet)
    desk.table()
    return desk.open()


def unfinished(desk):
    return list(Outbox(desk.store, desk.operator).unfinished())


def refusal_of(desk, token="token"):
    with pytest.raises(Refusal) as raised:
        desk.do(placing.place_bet, placing.BetRequest("t", 1, "ann", {"tie": 7}, None, token), token)
    return raised.value.code


@pytest.mark.parametrize("protocol", SPECIFIED)
def test_each_call_has_the_specified_path_header_and_fields(desk, protocol):
    header, bodies = SPECIFIED[protocol]
    with scripted() as peer:
        peer.script = [ok_with(1998999)] * 5
        settings = {"url": peer.url, "signature_header": header, "send_losses": True, "protocol": protocol}
        key = load_public_key(desk.do(wallets.configure, settings, None).public_key.encode())
        desk.table()
        assert desk.do(wallets.read_balance, "ann", "token") == {"EUR": 1999}
        desk.bet(desk.open(), "ann", {"tie": 1999})
        desk.do(cancel_bet, desk.bet(1, "ann", {"tie": 1999}).bet, None)
        desk.deal(1)
        desk.work()
        desk.send()
    assert {path for path, _, _ in peer.received} == bodies.keys()
    for path, headers, content in peer.received:
        body = json.loads(content)
        assert {name: type(value) for name, value in body.items()} == {
            n: TYPES.get(n, str) for n in bodies[path]
        }
        assert is_signed(key, content, headers[header])
        assert body["game_code"] == "t" or not protocol
        assert not path.endswith("bet") or body["amount"] == 1_999_000
    assert desk.events("bet_placed")[0].wallet_balance == 1999


def test_no_spelling_of_a_balance_spoils_an_answer():
    readable = ["1999000", "1999000.0", "1.999e6", '"1999000"', '" 1999000.00"', "1998999.9999999998"]
    unreadable = ["null", "true", "NaN", "1e999999", '"lots"', '{"cash":1}', "[]", "9" * 5000]
    with scripted() as peer:
        peer.script = list(map(ok_with, readable + unreadable))
        client = WalletClient(peer.url, load_private_key(new_private_key()), peers.LOOPBACK)
        answers = [client.call("bet", "ann", currency="EUR") for _ in readable + unreadable]
    assert {each.status for each in answers} == {"RS_OK"}
    assert [each.balance for each in answers] == [1_999_000] * len(readable) + [None] * len(unreadable)


def test_every_balance_that_valkyrie_truncates_is_read_right():
    books = ValkyrieBooks("EUR", 0)
    books.balances = {cents: cents * UNITS for cents in range(1, 100_001)}
    assert books.balance_of(1999) == 1_998_999
    assert all(from_wallet_units(books.balance_of(cents), 2) == cents for cents in books.balances)
    assert (from_wallet_units(1_998_500, 2), from_wallet_units(7, 5)) == (1998, 7)


@pytest.mark.parametrize(("protocol", "rollbacks"), [("caleta", 0), (None, 0), ("hub88", 1)])
def test_a_refused_bet_leaves_nothing_owed(desk, protocol, rollbacks):
    with peers.wallet(protocol=protocol) as wallet:
        open_round(desk, wallet)
        assert refusal_of(desk, "limited") == "player_limit_reached"
        assert refusal_of(desk, "invalid") == "wallet_refused"
        assert len(unfinished(desk)) == rollbacks
        desk.rebuild()
        desk.send()
    assert unfinished(desk) == []


@pytest.mark.parametrize("protocol", SPECIFIED)
def test_a_debit_that_lands_after_its_rollback_is_refunded(desk, protocol):
    with peers.wallet(protocol=protocol, valkyrie=True) as wallet:
        open_round(desk, wallet)
        apply, held = wallet.apply, []
        wallet.apply = lambda call, request: held.append(request) or {}
        assert refusal_of(desk) == "wallet_unavailable"
        wallet.apply = apply
        desk.send()
        assert list(Outbox(desk.store, desk.operator).owed(None)) == []
        # Neither a rebuild nor the loss of the attempts ends the repeats early.
        desk.store.of(desk.operator).delete(Keys(desk.operator).debit_attempts)
        for _ in REPEATS_MS[:2]:
            desk.rebuild()
            desk.send()
        apply("bet", *held)
        assert wallet.books.balances == {"ann": START - 7 * UNITS}
        peers.age_rollbacks(desk.store, desk.operator, REPEATS_MS[0])
        desk.send()
        assert (wallet.books.balances, len(unfinished(desk))) == ({"ann": START}, 1)
        peers.age_rollbacks(desk.store, desk.operator)
        desk.send()
    assert (wallet.books.balances, unfinished(desk), desk.findings()) == ({"ann": START}, [], [])


def answering(wallet, answer):
    """`answer` gets the call, and a function that lets the books apply it. It returns the reply's own fields."""
    apply = wallet.apply
    wallet.apply = lambda call, request: (
        {"request_uuid": request["request_uuid"]} | answer(call, lambda: apply(call, request))
    )


def test_a_refusal_of_a_bet_s_second_copy_is_rolled_back(desk):
    with peers.wallet(protocol="caleta") as wallet:
        desk.bet(open_round(desk, wallet), "bo", {"tie": 1})
        copies = []

        def take_and_hang_up_then_refuse(call, apply):
            copies.append(call)
            if copies == ["bet"]:
                apply()
                raise ConnectionError
            return {"status": "RS_ERROR_INVALID_TOKEN"} if call == "bet" else apply()

        answering(wallet, take_and_hang_up_then_refuse)
        assert refusal_of(desk) == "wallet_refused"
        desk.send()
        assert (copies, wallet.books.balances["ann"]) == (["bet", "bet", "rollback"], START)


def test_a_refund_that_leaves_a_balance_of_0_is_sent_again_and_then_waits_for_a_person(desk, server):
    with peers.wallet(protocol="caleta") as wallet:
        bet = desk.bet(open_round(desk, wallet), "ann", {"tie": 7}).bet
        answering(wallet, lambda *_: {"status": "RS_OK", "balance": 0})
        desk.do(cancel_bet, bet, None)
        for _ in range(9):
            server.client.zadd(Keys(desk.operator).debits_due, {bet: 0})
            desk.send()
    assert [(each.attempts.count, each.attempts.stuck) for each in unfinished(desk)] == [(8, True)]


def test_a_bet_with_an_expired_token_leaves_nothing_owed(desk):
    with peers.wallet(protocol="caleta") as wallet:
        open_round(desk, wallet)
        answering(wallet, lambda *_: {"status": "RS_ERROR_TOKEN_EXPIRED"})
        assert refusal_of(desk) == "wallet_refused"
        desk.send()
    assert unfinished(desk) == []
