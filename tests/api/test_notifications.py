import resource
from contextlib import suppress
from ipaddress import ip_network

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from sabot.remote.outbound import Unreachable, resolve
from tests.support import peers
from tests.support.peers import Watcher
from tests.support.waiting import until


def play(api):
    number = api.open()
    for player in ("ann", "bo"):
        api.deposit(player, 10)
        api.bet(number, player, {"tie": 10}).ok()
    api.deal(number)


def test_the_feed_resumes_with_no_gap_or_repeat(api):
    api.table()
    first = Watcher(api)
    play(api)
    seen = first.until("betting_closed")
    first.close()
    play(api)
    second = Watcher(api, **{"Last-Event-ID": str(seen[-1]["seq"])})
    seen += second.until("round_settled") + second.until("round_settled")
    second.close()
    assert seen == api.events()[2:]
    assert api.get("/tables/t/feed", headers={"Last-Event-ID": "9999"}).status == 422


def test_a_player_s_feed_has_their_own_bets_only_and_ends_with_the_session(api):
    api.table(seats=2)
    watcher = Watcher(api, f"?token={api.session('ann', seconds=4).keys['admin']}")
    for player in ("ann", "bo"):
        api.post("/tables/t/sit", {"player_id": player}).ok()
    play(api)
    seen = watcher.until("round_settled")
    assert {event["data"].get("player_id") for event in seen} == {None, "ann"}
    assert [event["type"] for event in seen].count("player_seated") == 2
    assert b"data:" not in watcher.response.read()


def test_a_thousand_watchers_all_hear_and_starve_nothing(own_stack):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192) if hard > 0 else 8192, hard))
    api = own_stack().operator()
    api.table()
    watchers = [Watcher(api) for _ in range(1000)]
    play(api)
    assert (api.get("//healthz").status, api.get("//readyz").status) == (200, 200)
    assert len({str(each.until("round_settled")) for each in watchers}) == 1
    for each in watchers:
        each.close()


def test_the_standard_library_verifies_deliveries_which_come_in_order(api):
    api.table()
    api.settled(api.deal(api.open())["round"])
    with peers.receiver() as receiver:
        added = api.post("/webhooks", {"url": receiver.url, "events": ["bet_settled", "round_settled"]}).ok(
            201
        )
        play(api)
        until(lambda: len(receiver.received) == 3)
    messages = [Webhook(added["secret"]).verify(*each) for each in receiver.received]
    assert [each["data"]["event"] for each in messages] == api.events()[-3:]
    with pytest.raises(WebhookVerificationError):
        Webhook(added["secret"]).verify(receiver.received[0][0] + b" ", receiver.received[0][1])
    assert added["secret"].encode() not in api.get("/webhooks").content + api.export("house")


def test_a_failing_delivery_is_listed_and_sent_again_under_its_id_and_no_redirect_is_followed(api):
    with peers.receiver() as receiver:
        receiver.status = 307
        webhook = api.post("/webhooks", {"url": receiver.url, "events": ["money_deposited"]}).ok()["webhook"]
        for amount in (1, 2):
            api.deposit("ann", amount)
        (failure,) = until(
            lambda: [each for each in api.get("/webhooks/failures").ok()["failures"] if each["attempts"] == 2]
        )
        assert (failure["stream"], failure["seq"], failure["last_error"], len(receiver.received)) == (
            "cashier",
            1,
            "HTTP 307",
            2,
        )
        receiver.status = 200
        api.post(f"/webhooks/{webhook}/retry").ok()
        until(lambda: len(receiver.received) == 4 and not api.get("/webhooks/failures").ok()["failures"])
    assert len({headers["webhook-id"] for _, headers in receiver.received[:3]}) == 1
    assert api.post(f"/webhooks/{webhook}/remove").ok() == {"webhooks": []}


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.2",
        "2130706434",
        "10.0.0.1",
        "169.254.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "[::1]",
        "[::ffff:10.0.0.1]",
    ],
)
def test_a_private_address_is_refused_before_any_connection(host):
    with pytest.raises(Unreachable, match="private"):
        resolve(f"https://{host}/", [ip_network("127.0.0.1/32")])


def test_an_admin_cannot_set_a_private_address(api):
    for path, more in (("/webhooks", {"events": ["bet_placed"]}), ("/wallet", {})):
        assert "private" in api.post(path, {"url": "http://127.0.0.2:9/", **more}).json["detail"]
        assert "user" in api.post(path, {"url": "http://:pw@127.0.0.1:9/", **more}).json["detail"]


def test_one_player_cannot_take_every_place_and_gets_a_closed_one_back(own_stack):
    api = own_stack().operator()
    api.table()
    ann = api.session("ann")
    watchers = [Watcher(ann) for _ in range(8)]
    assert ann.get("/tables/t/feed").refusal == (503, "too_many_watchers")
    Watcher(api.session("bo")).close()
    watchers.pop().close()

    def gets_a_place():
        api.post("/tables/t/client-seeds", {"seed": "something to write"})
        with suppress(AssertionError):
            return Watcher(ann)

    for each in (*watchers, until(gets_a_place, every=0.2)):
        each.close()
