import copy
import json
from itertools import islice

import msgspec
import pytest
from msgspec.structs import replace

from sabot.errors import Refusal
from sabot.game import shoe
from sabot.game.beacon import QUICKNET, randomness_of
from sabot.game.drawing import STANDARD_DRAWING, play_coup
from sabot.game.presets import STANDARD, build_rules
from sabot.log.closings import Arrival
from sabot.remote.relays import QUICKNET_RELAYS, NoBeacon, fetch_beacon
from sabot.table.commands import abandon_round
from sabot.table.events import BettingClosed
from tests.support import relay
from tests.support.api import audit
from tests.support.beacons import FORGERIES, played
from tests.support.forging import Log
from tests.support.logs import KEY, Play, sign
from tests.support.paths import ROOT, public_data
from tests.support.processes import sabot

pytestmark = pytest.mark.beacon


def test_the_third_shoe_vector():
    vector = json.loads((ROOT / "tests/game/shoe-vectors.json").read_text())[2]
    seed, salt = bytes.fromhex(vector["seed"]), bytes.fromhex(vector["salt"])
    burned, beacons = vector["burn_cards"].split(), []
    drawn = len(burned)
    for expected in vector["rounds"]:
        beacons.append((drawn + 1, expected["beacon"]))
        cards = (card for card, _ in shoe.deal_shoe(seed, vector["decks"], salt, beacons))
        assert list(islice(cards, len(burned))) == burned
        coup = play_coup(STANDARD_DRAWING, islice(cards, drawn - len(burned), None))
        assert [" ".join(coup.player), " ".join(coup.banker), coup.winner] == [
            expected[name] for name in ("player", "banker", "winner")
        ]
        drawn += coup.size


def test_real_quicknet_beacons_verify_and_only_as_their_own_round():
    data = public_data("drand-quicknet.json")
    chain = data["chain"]
    assert (
        replace(
            QUICKNET,
            public_key=chain["public_key"],
            genesis=chain["genesis_time"],
            period_seconds=chain["period"],
        )
        == QUICKNET
    )
    assert all(each.endswith(chain["hash"]) for each in QUICKNET_RELAYS)
    assert len(data["beacons"]) == 3
    for beacon in data["beacons"]:
        number, signature = beacon["round"], beacon["signature"]
        assert QUICKNET.has_signed(number, signature)
        assert (randomness_of(signature), QUICKNET.due_at(number)) == (
            beacon["randomness"],
            beacon["time"] * 1000,
        )
        negated = f"{int(signature[0], 16) ^ 2:x}{signature[1:]}"
        for wrong in (negated, "c0" + "00" * 47, "00" * 48, signature[:-1] + "0", relay.signature(number)):
            assert not QUICKNET.has_signed(number, wrong)
        assert not QUICKNET.has_signed(number + 1, signature)


@pytest.mark.parametrize(("after_due_ms", "later"), [(-3001, 0), (-3000, 0), (-2999, 1), (0, 1), (1, 2)])
def test_a_deadline_gives_the_first_beacon_that_is_due_after_its_margin(after_due_ms, later):
    assert QUICKNET.round_for(QUICKNET.due_at(1000) + after_due_ms) == 1000 + later


def test_quicknet_is_the_default_and_a_null_removes_it():
    rules = build_rules({"beacon": {"margin_seconds": 9}})
    assert rules.beacon == replace(QUICKNET, margin_seconds=9)
    assert (build_rules({"decks": 8}, rules), build_rules({"beacon": None}, rules)) == (rules, STANDARD)


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"rules": {"beacon": {}}}, "rules.beacon"),
        ({"betting_seconds": 5, "rules": {"beacon": {"genesis": QUICKNET.genesis + 60}}}, "rules.beacon"),
        (
            {"betting_seconds": 5, "rules": {"beacon": {"public_key": "c0" + "00" * 95}}},
            "rules.beacon.public_key",
        ),
        ({"betting_seconds": 5, "rules": {"beacon": {"margin_seconds": 0}}}, "rules.beacon.margin_seconds"),
    ],
)
def test_a_table_that_could_not_work_is_refused(api, settings, field):
    assert api.post("/tables", {"id": "t", "currency": "EUR", **settings}).json["errors"][0]["field"] == field


def test_only_a_true_signature_is_taken_from_the_relays():
    with relay.relay("forging") as first, relay.relay() as second:
        urls = [first.chain_url, second.chain_url]
        assert fetch_beacon(urls, relay.CHAIN, 7) == relay.signature(7)
        for second.mood, number, said in (
            ("stale", 7, "sends a wrong signature"),
            ("babbling", 7, "sends no beacon"),
            ("down", 7, "answers with status 503"),
            ("honest", 10**10, "does not have it yet"),
        ):
            with pytest.raises(NoBeacon, match=f"relay 1 .*; relay 2 {said}"):
                fetch_beacon(urls, relay.CHAIN, number)
    with pytest.raises(NoBeacon, match="no relay is set"):
        fetch_beacon([], relay.CHAIN, 7)


def test_a_whole_shoe_verifies_with_a_warning_about_its_chain(tmp_path):
    (tmp_path / "t.jsonl").write_bytes(sign(played().events))
    result = json.loads(sabot("verify", tmp_path / "t.jsonl", "--key", KEY, "--json").stdout)
    assert (result["verdict"], result["checked"]["shoes"]) == ("pass", 2)
    assert result["checked"]["beacons"] == result["checked"]["rounds"] - 1 > 9
    assert {"beacon_timing", "unknown_beacon_chain"} < {each["code"] for each in result["unchecked"]}
    assert result["voids"]["undisclosed"] == 1
    shown = sabot("verify", tmp_path / "t.jsonl", "--key", KEY).stdout
    assert "WARNING" in shown.splitlines()[0]
    assert f"beacons of the chain with the key {relay.CHAIN.public_key[:16]}" in shown


@pytest.mark.parametrize("name", FORGERIES)
def test_a_re_signed_forgery_gets_its_finding(name):
    log, (forge, code) = Log(copy.deepcopy(played().events)), FORGERIES[name]
    forge(log)
    assert audit(KEY, sign(log)).findings[0].code == code


def test_a_forged_beacon_is_found_though_every_card_follows_from_it(monkeypatch):
    monkeypatch.setattr(relay, "signature", lambda number, sign=relay.signature: sign(number, secret=5))
    assert {each.code for each in audit(KEY, sign(played.__wrapped__().events)).findings} == {"wrong_beacon"}


def test_an_export_is_held_to_every_closing_checkpoint_that_a_follower_noted(tmp_path):
    log, lines = Log(copy.deepcopy(played().events)), []
    for number, lateness in ((1, -1), (2, 0)):
        due_at = relay.CHAIN.due_at(log.the("round_opened", round=number)["data"]["beacon_round"])
        header = sign(log[: log.where("betting_closed", round=number) + 1]).partition(b"\n")[0]
        arrival = Arrival("t", number, "", due_at + lateness, 0, True, json.loads(header)["checkpoint"])
        lines.append(msgspec.json.encode(arrival))
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "t.closings.jsonl").write_bytes(b"\r\n".join(lines))

    def verified():
        (tmp_path / "t.jsonl").write_bytes(sign(log))
        arguments = (tmp_path / "t.jsonl", "--key", KEY, "--since", tmp_path / "kept", "--json")
        return json.loads(sabot("verify", *arguments).stdout)

    checked = verified()["checked"]
    assert [checked[f"closings_{how}"] for how in ("in_time", "late", "unwitnessed")] == [
        1,
        1,
        checked["rounds"] - 2,
    ]
    bet = log.the("bet_placed", round=2)["data"]
    bet["request"] = "0" * 32 + bet["request"][32:]
    assert [each["code"] for each in verified()["findings"]] == ["history_rewritten"]


def test_a_round_cannot_be_abandoned_until_its_beacon_is_overdue():
    play = Play(replace(STANDARD, beacon=relay.CHAIN, abandon_after_seconds=1), betting_seconds=5)
    play.apply([BettingClosed(play.open())])
    due_at = play.table.awaited_beacon.due_at
    with pytest.raises(Refusal, match="in 1 ms"):
        abandon_round(play.table, 1, "why", "key", 0, due_at + 999)
    assert abandon_round(play.table, 1, "why", "key", 0, due_at + 1000)
