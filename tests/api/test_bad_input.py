import pytest

from sabot.table.commands import MAX_CLIENT_SEEDS

BETS = "/tables/t/rounds/2/bets"
INVALID, MALFORMED = (422, "invalid_request"), (400, "malformed_request")
AMOUNTS = [10.5, 10.0, "10", True, None, 0, -1, 10**12 + 1, 10**400, [1], {}]


def bet(**changes):
    return {"player_id": "ann", "wagers": {"banker": 10}} | changes


def table(**changes):
    return {"id": "new", "currency": "EUR"} | changes


POSTS = [
    *((BETS, bet(wagers={"banker": amount}), INVALID, "wagers.banker") for amount in AMOUNTS),
    *(
        ("/players/ann/deposits", {"currency": "EUR", "amount": amount}, INVALID, "amount")
        for amount in AMOUNTS
    ),
    (BETS, b'{"player_id":"ann","wagers":{"tie":' + b"9" * 9000 + b"}}", INVALID, "wagers.tie"),
    (BETS, b'{"player_id":"ann","wagers":{"tie":1e999}}', INVALID, "wagers.tie"),
    (BETS, bet(wagers={}), INVALID, "wagers"),
    (BETS, bet(wagers=[]), INVALID, "wagers"),
    (BETS, bet(wagers={"dragon": 10}), (422, "spot_not_offered"), "wagers.dragon"),
    (BETS, bet(tip=1), INVALID, "tip"),
    (BETS, {"wagers": {"tie": 1}}, INVALID, "player_id"),
    (BETS, bet(currency="USD"), (422, "currency_not_accepted"), "currency"),
    (BETS, bet(currency="ZZZ"), INVALID, "currency"),
    *(
        (BETS, bet(player_id=name), INVALID, "player_id")
        for name in ["", "-a", "a b", "a\n", "é", "{a}", "a" * 129, 7]
    ),
    (BETS, bet(player_id="\ud800"), MALFORMED, "player_id"),
    (BETS, bet(wagers={"tie": 101}), (409, "insufficient_funds"), "wagers"),
    (BETS, bet(player_id="nobody"), (409, "insufficient_funds"), "wagers"),
    (BETS, b'{"player_id":"ann","wagers":{"tie":1,"tie":2}}', MALFORMED, "wagers.tie"),
    (BETS, b'{"player_id":', MALFORMED, "body"),
    (BETS, b"\xff\xfe\xfd", MALFORMED, "body"),
    (BETS, b"[" * 50_000, MALFORMED, "body"),
    (BETS, b"[]", INVALID, "body"),
    (BETS, b"null", INVALID, "body"),
    (BETS, b"", INVALID, "player_id"),
    (BETS, b" " * 70_000, (413, "body_too_large"), "body"),
    ("/tables/t/rounds/1/bets", bet(), (409, "betting_closed"), "round"),
    ("/tables/t/rounds/3/bets", bet(), (404, "round_not_found"), "round"),
    *(
        (f"/tables/t/rounds/{n}/bets", bet(), INVALID, "round")
        for n in ["0", "-1", "02", "x", "9" * 30, "%D9%A2"]
    ),
    ("/tables/nope/rounds/1/bets", bet(), (404, "table_not_found"), "table"),
    ("/tables/T%7B/rounds/1/bets", bet(), INVALID, "table"),
    ("/players/a%20b/deposits", {"currency": "EUR", "amount": 1}, INVALID, "player_id"),
    ("/players/ann/deposits", {"currency": "eur", "amount": 1}, INVALID, "currency"),
    ("/players/ann/withdrawals", {"currency": "EUR", "amount": 101}, (409, "insufficient_funds"), "amount"),
    ("/tables", table(id="t"), (409, "table_exists"), "id"),
    ("/tables", table(id="Main"), INVALID, "id"),
    ("/tables", table(rules=[]), INVALID, "rules"),
    ("/tables", table(rules={"decks": 7}), INVALID, "rules.decks"),
    ("/tables", table(rules={"burn": 1}), INVALID, "rules.burn"),
    ("/tables", table(rules={"cut_card": 13}), INVALID, "rules.cut_card"),
    ("/tables", table(rules={"preset": "x"}), INVALID, "rules.preset"),
    ("/tables", table(rules={"pays": {"tie": {"win": "9:0"}}}), INVALID, "rules.pays.tie.win"),
    ("/tables", table(rules={"jokers": 2}), INVALID, "rules.jokers"),
    ("/tables", table(limits={"min": 10, "max": 9}), INVALID, "limits.max"),
    ("/tables", table(rules={"side_bets": ["dragon"]}), INVALID, "rules.side_bets"),
    ("/tables", table(rules={"pays": {"player": None}}), INVALID, "rules.pays.player.win"),
    ("/tables", table(rules={"pays": {"tie": {"by_4": "1:1"}}}), INVALID, "rules.pays.tie.by_4"),
    ("/tables", table(rules={"pays": {"tie": {"win": "1001:1"}}}), INVALID, "rules.pays.tie.win"),
    ("/tables", table(rules={"pays": {"tie": {"win": 8}}}), INVALID, "rules.pays.tie.win"),
    ("/tables", table(rules={"last_coups": {"big": 30}}), INVALID, "rules.last_coups.big"),
    ("/tables", table(rules={"drawing": {"player": [8]}}), INVALID, "rules.drawing.player"),
    (
        "/tables",
        table(rules={"drawing": {"banker_if_player_drew": {"8": []}}}),
        INVALID,
        "rules.drawing.banker_if_player_drew",
    ),
    ("/tables", table(rules={"ties": "pushed"}), INVALID, "rules.ties"),
    ("/tables", table(rules={"rounding": "up"}), INVALID, "rules.rounding"),
    ("/tables", table(rules={"rounding": "refuse"}, limits={"max": 19}), INVALID, "limits.max"),
    ("/tables", table(limits={"spots": {"big": {"max": 5}}}), INVALID, "limits.spots.big"),
    ("/tables", table(limits={"min": 10, "spots": {"tie": {"max": 5}}}), INVALID, "limits.spots.tie"),
    ("/tables", table(limits={"min": 10, "max_loss": 5}), INVALID, "limits.max_loss"),
    ("/tables", table(limits={"other_currencies": {"EUR": {}}}), INVALID, "limits.other_currencies.EUR"),
    ("/tables", table(limits={"other_currencies": {"ZZZ": {}}}), INVALID, "limits.other_currencies.ZZZ"),
    (
        "/tables",
        table(limits={"other_currencies": {"USD": {"min": 2, "max": 1}}}),
        INVALID,
        "limits.other_currencies.USD.max",
    ),
    ("/tables", table(rules={"pays": {"dragon7": None}}), INVALID, "rules.pays.dragon7"),
    (
        "/tables",
        table(rules={"pays": {"perfect_pair": {"both": None}}}),
        INVALID,
        "rules.pays.perfect_pair.both",
    ),
    ("/tables", table(acknowledge=["nope"]), INVALID, "acknowledge.nope"),
    ("/tables", table(limits={"min": 100, "max_loss": 200}), INVALID, "limits.max_loss"),
    ("/audits", {"time_zone": "Mars/Olympus"}, INVALID, "time_zone"),
    ("/audits", {"table": "nope"}, (404, "table_not_found"), "table"),
    ("/tables", table(seats=15), INVALID, "seats"),
    ("/tables", table(betting_seconds=0), INVALID, "betting_seconds"),
    ("/tables", table(pause_seconds=1), INVALID, "pause_seconds"),
    ("/tables/t/rounds", {"round": 3}, INVALID, "round"),
    ("/tables/t/rounds/2/deal?wait=forever", None, INVALID, "wait"),
    ("/tables/t/rounds/2/void", {"reason": " "}, INVALID, "reason"),
    ("/tables/t/rounds/2/void", {"reason": "\udc00"}, MALFORMED, "reason"),
    ("/tables/t/client-seeds", {"seed": "x" * 1025}, INVALID, "seed"),
    ("/tables/t/client-seeds", {"seed": "\ud800"}, MALFORMED, "seed"),
]
GETS = [
    ("/tables?limit=0", INVALID, "limit"),
    ("/tables?limit=1&limit=2", INVALID, "limit"),
    ("/tables/t?colour=red", INVALID, "colour"),
    ("/tables/t/events?after=-1", INVALID, "after"),
    ("/players/ann/bets?from=yesterday", INVALID, "from"),
    ("/players/ann/bets?from=2&to=1", INVALID, "to"),
    ("/players/ann/bets?after=x", INVALID, "after"),
    ("/bets/nope", (404, "bet_not_found"), "bet"),
]


@pytest.fixture(scope="module")
def api(stack):
    api = stack.operator()
    api.table()
    api.deposit("ann", 100)
    api.deal(api.open())
    api.settled(1)
    api.open()
    api.before = api.exports()
    return api


def assert_refused(api, reply, refusal, field):
    assert reply.refusal == refusal
    assert field in [error["field"] for error in reply.json["errors"]]
    assert field in reply.json["detail"]
    assert api.exports() == api.before


@pytest.mark.parametrize(("path", "body", "refusal", "field"), POSTS, ids=lambda value: ascii(value)[:60])
def test_a_bad_post_names_its_field_and_appends_nothing(api, path, body, refusal, field):
    assert_refused(api, api.post(path, body, key="k"), refusal, field)


@pytest.mark.parametrize(("path", "refusal", "field"), GETS, ids=str)
def test_a_bad_get_names_its_field(api, path, refusal, field):
    assert_refused(api, api.get(path), refusal, field)


@pytest.mark.parametrize(
    ("header", "value", "refusal"),
    [
        ("Content-Type", "text/plain", (415, "unsupported_media_type")),
        ("Content-Type", None, (415, "unsupported_media_type")),
        ("Idempotency-Key", None, (400, "idempotency_key_missing")),
        ("Idempotency-Key", "k" * 256, INVALID),
        ("Idempotency-Key", "é", INVALID),
        ("Authorization", None, (401, "unauthorized")),
        ("Authorization", "Bearer é", (401, "unauthorized")),
        ("Authorization", "Bearer sabot.default." + "0" * 64, (401, "unauthorized")),
    ],
)
def test_a_bad_header_is_named(api, header, value, refusal):
    assert_refused(api, api.post(BETS, bet(), key="k", headers={header: value}), refusal, header)


def test_a_chunked_body_has_the_same_limit(api):
    assert api.post(BETS, iter([b" " * 10_000] * 7), key="k").refusal == (413, "body_too_large")


def test_an_unknown_route_or_method_is_a_problem_too(api):
    assert api.get("/nope").refusal == (404, "route_not_found")
    assert api.call("DELETE", "/tables/t").refusal == (405, "method_not_allowed")


def test_a_shoe_takes_only_so_many_client_seeds(stack):
    api = stack.operator()
    api.table()
    for number in range(MAX_CLIENT_SEEDS):
        api.post("/tables/t/client-seeds", {"seed": str(number)}).ok(201)
    assert api.post("/tables/t/client-seeds", {"seed": "x"}).refusal == (409, "too_many_client_seeds")
    api.open()
    api.post("/tables/t/client-seeds", {"seed": "x"}).ok(201)
    assert api.passes_audit()
