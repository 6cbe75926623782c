"""A table's view: its frames say what the polling routes say, and only to those who may know."""

import json
from contextlib import ExitStack, closing

import pytest

from sabot.app.recovery.rebuild import rebuild
from tests.support import peers
from tests.support.api import Operator, audit
from tests.support.casino import SHORT_SHOES

ROADS = ("bead_plate", "big_road", "big_eye", "small", "cockroach")


class Screen:
    """What a client knows from the frames that it has read."""

    def __init__(self, watcher):
        self.watcher, self.frames, self.latest, self.roads = watcher, [], {}, None

    def until(self, kind, **expected):
        """The latest frame of a kind, once it has the expected values."""
        while kind not in self.latest or not expected.items() <= self.latest[kind].items():
            for frame in self.watcher.until(kind):
                self._take(frame["type"], frame["data"])
        return self.latest[kind]

    def _take(self, kind, data):
        self.frames.append((kind, data))
        self.latest[kind] = data
        if kind == "roads":
            kept = {
                name: self.roads[name]["cells"][: data[name]["from"]] if self.roads else [] for name in ROADS
            }
            self.roads = data | {
                name: {"marks": data[name]["marks"], "cells": kept[name] + data[name]["cells"]}
                for name in ROADS
            }

    def all(self, kind):
        return [data for each, data in self.frames if each == kind]

    def whole_proof(self, bet_proof=None):
        proof = self.latest["proof"]["proof"]
        events = proof["events"] + (bet_proof["events"] if bet_proof else [])
        events.sort(key=lambda each: json.loads(each["line"])["seq"])
        return proof | {"events": events, "seed_hashes": self.latest["seeds"]["seed_hashes"]}


@pytest.fixture
def watch():
    """Opens a view, and reads until it has given the present."""
    with ExitStack() as stack:

        def start(client, is_key=False):
            screen = Screen(stack.enter_context(closing(peers.Watcher(client, route="view"))))
            screen.until("table" if is_key else "balances")
            return screen

        yield start


def funded(api, **settings):
    api.table(sandbox_seed="s1", **settings)
    for player in ("ann", "bo"):
        api.deposit(player, 1000)
    return api.session("ann")


@pytest.fixture
def api(stack):
    return stack.operator(sandbox=True)


def test_the_frames_equal_the_polling_routes_and_the_proofs_verify(api, watch):
    screen = watch(ann := funded(api))
    assert screen.latest["balances"] == {"balances": {"EUR": 1000}}
    assert screen.latest["table"] == ann.get("/tables/t").ok()
    ann.post("/tables/t/client-seeds", {"seed": "mine"}).ok()
    for number in (1, 2):
        bet = ann.bet(api.open(), "ann", {"banker": 100}).ok()["bet"]
        assert screen.until("bet", bet=bet) == ann.get(f"/bets/{bet}").ok()
        screen.until("table", **ann.get("/tables/t").ok())
        api.deal(number)
        lines, polled = screen.until("bet_proof", bet=bet), ann.get(path := f"/tables/t/rounds/{number}").ok()
        assert screen.latest["coup"] | {"status": "settled"} == polled
        assert screen.latest["table"] == ann.get("/tables/t").ok()
        assert screen.latest["bet"] == ann.get(f"/bets/{bet}").ok()
        assert screen.latest["balance"] == {"currency": "EUR", "balance": api.balance("ann")}
        assert screen.whole_proof(lines) == ann.get(f"{path}/proof?bet={bet}").ok()
        for proof in (screen.whole_proof(), screen.whole_proof(lines)):
            assert audit(api.verifier_key, json.dumps(proof).encode()).findings == []
    assert [len(each["seed_hashes"]) for each in screen.all("seeds")] == [1]
    assert [each["proof"]["seed_hashes"] for each in screen.all("proof")] == [[], []]


def test_the_changes_to_the_roads_add_up_across_a_new_shoe(api, watch):
    screen, beads = watch(ann := funded(api, rules=SHORT_SHOES)), []
    while screen.roads["shoe"] == 1 or len(screen.roads["rounds"]) < 2:
        screen.until("proof", round=api.deal(api.open())["round"])
        assert screen.roads == ann.get("/tables/t/roads").ok()
        beads.append(len(screen.latest["roads"]["bead_plate"]["cells"]))
    assert (set(beads), [each["shoe"] for each in screen.all("seeds")]) == ({1}, [1, 2])
    assert watch(api.session("bo")).roads == screen.roads


def test_a_player_gets_nothing_about_others_and_a_key_gets_no_player_s_frames(api, watch):
    ann, bo = funded(api, seats=2), api.session("bo")
    of_ann, of_bo, of_key = watch(ann), watch(bo), watch(api, is_key=True)
    for player in ("ann", "bo"):
        api.post("/tables/t/sit", {"player_id": player}).ok()
    api.open()
    bets = {player: api.bet(1, player, {"banker": 100}).ok()["bet"] for player in ("ann", "bo")}
    api.settled(api.deal(1)["round"])
    for screen in (of_ann, of_bo, of_key):
        screen.until("proof")
    # The pause comes after all of the round's frames.
    api.post("/tables/t/pause").ok()
    for screen, seats in ((of_ann, ["ann", None]), (of_bo, [None, "bo"]), (of_key, [None, None])):
        table, text = screen.until("table", status="paused"), json.dumps(screen.frames)
        assert [each["player_id"] for each in table["seats"]] == seats
        assert (table["round"]["totals"], screen.latest["coup"]["totals"]) == (None, None)
        for player, bet in bets.items():
            assert (f'"{player}"' in text, bet in text) == (player in seats, player in seats)
    assert of_ann.latest["table"] == ann.get("/tables/t").ok() == watch(ann).latest["table"]
    assert {kind for kind, _ in of_key.frames} <= {"play", "table", "coup", "roads", "seeds", "proof"}


@pytest.mark.parametrize("is_first", [True, False])
def test_a_newcomer_in_mid_round_gets_the_present_and_the_end_of_an_earlier_bet(api, watch, is_first):
    ann = funded(api)
    api.settled(api.deal(api.open())["round"])
    # Not sooner: a coup that is pushed before its settlement keeps the status `resolved`.
    other = None if is_first else watch(api.session("bo"))
    bet = api.bet(api.open(), "ann", {"banker": 100}).ok()["bet"]
    if other:
        other.until("table", **ann.get("/tables/t").ok())
    screen = watch(ann)
    assert screen.latest["table"] == ann.get("/tables/t").ok()
    assert screen.latest["coup"] == ann.get("/tables/t/rounds/1").ok()
    assert screen.roads == ann.get("/tables/t/roads").ok()
    assert screen.latest["balances"] == {"balances": {"EUR": 900}}
    assert audit(api.verifier_key, json.dumps(screen.whole_proof()).encode()).findings == []
    api.deal(2)
    lines = screen.until("bet_proof", bet=bet)
    assert screen.latest["bet"] == ann.get(f"/bets/{bet}").ok()
    assert audit(api.verifier_key, json.dumps(screen.whole_proof(lines)).encode()).findings == []
    assert [each["round"] for each in screen.all("coup")] == [1, 2]


def test_a_cancel_and_a_void_give_the_stake_back_and_have_no_proof(api, watch):
    screen = watch(ann := funded(api))
    cancelled, voided = (ann.bet(number, "ann", {"tie": 100}).ok()["bet"] for number in [api.open()] * 2)
    screen.until("balance", balance=800)
    ann.post(f"/bets/{cancelled}/cancel").ok()
    assert screen.until("bet", status="cancelled") == ann.get(f"/bets/{cancelled}").ok()
    api.post("/tables/t/rounds/1/void", {"reason": "spilt"}).ok()
    assert screen.until("bet", status="voided") == ann.get(f"/bets/{voided}").ok()
    screen.until("balance", balance=1000)
    assert screen.latest["coup"] == ann.get("/tables/t/rounds/1").ok()
    screen.until("proof", round=api.deal(api.open())["round"])
    assert (len(screen.all("proof")), screen.all("bet_proof")) == (1, [])


def test_a_deposit_and_a_client_seed_reach_the_view(api, watch):
    screen = watch(ann := funded(api))
    api.deposit("ann", 5).ok()
    ann.post("/tables/t/client-seeds", {"seed": "mine"}).ok()
    screen.until("balance", balance=1005)
    assert screen.until("table", **ann.get("/tables/t").ok())["next_shoe"]["client_seeds"] == 1


def test_a_remote_wallet_s_balance_comes_with_a_bet(api, watch):
    with peers.wallet() as wallet:
        peers.connect(api, wallet)
        api.table()
        screen = watch(ann := api.session("ann", wallet_token="token"))
        assert screen.latest["balances"] == {"balances": None}
        ann.bet(api.open(), "ann", {"tie": 100}).ok()
        assert screen.until("balance") == {"currency": "EUR", "balance": 99_900}


def test_it_ends_with_its_key_or_its_session(api, watch):
    api.table()
    key = api.post("/keys", {"role": "integrator"}).ok()
    holder = Operator(api.name, api.url, {"admin": key["key"]}, api.verifier_key)
    clients = [holder, holder.session("ann"), api.session("bo", seconds=2)]
    screens = [watch(each, is_key=each is holder) for each in clients]
    api.post(f"/keys/{key['key_id']}/revoke").ok()
    for client, screen in zip(clients, screens, strict=True):
        screen.watcher.response.read()
        assert client.get("/tables/t/view").status == 401


def test_it_recovers_after_a_rebuild(own_stack, watch):
    api = (up := own_stack()).operator(sandbox=True)
    screen = watch(ann := funded(api))
    bet = ann.bet(api.open(), "ann", {"banker": 100}).ok()["bet"]
    screen.until("bet", bet=bet)
    list(rebuild(up.service.settings, api.name))
    # The first connection may have lasted or not. A second one shares its source if it has.
    screen = watch(ann)
    assert screen.latest["balances"] == {"balances": {"EUR": 900}}
    api.deal(1)
    lines = screen.until("bet_proof", bet=bet)
    assert audit(api.verifier_key, json.dumps(screen.whole_proof(lines)).encode()).findings == []
    assert (screen.latest["balance"]["balance"], screen.roads) == (1095, ann.get("/tables/t/roads").ok())
