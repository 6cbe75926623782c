"""The browser verifier's modules, against real logs and the Python audit."""

import copy
import gzip
import json

import pytest
from msgspec.structs import astuple

from sabot.game.presets import PRESETS, SIDE_BETS, build_rules
from sabot.log.notes import Signer
from tests.support import beacons, late, table_rules
from tests.support.api import audit, audited
from tests.support.browser import chromium
from tests.support.forging import Log
from tests.support.logs import KEY, SIGNER, Play, sign
from tests.support.paths import GOLDEN, ROOT
from tests.support.verifier import GOLDEN_KEY, TABLE, V1, a_seated_table, codes, load_modules, verify

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def call():
    with chromium() as browser:
        yield load_modules(browser)


@pytest.fixture(scope="module")
def events():
    return a_seated_table()


def test_every_golden_stream_passes(call):
    paths = [*V1.rglob("*.jsonl"), V1 / "slice.ndjson", V1 / "coup.json"]
    assert len(paths) >= 8
    for path in paths:
        assert verify(call, path.read_bytes(), GOLDEN_KEY)["findings"] == [], path
    resumed = gzip.decompress((GOLDEN / "recovery-1/backup/default/table-t.jsonl.gz").read_bytes())
    result = verify(call, resumed, GOLDEN_KEY)
    assert result["findings"] == []
    assert "log_resumed" in codes(result["unchecked"])


def test_the_shoe_vectors(call):
    script = """async (v) => {
        const links = await m.chainTo(m.fromHex(v.seed), 52 * v.decks);
        const hashes = await Promise.all(v.client_seeds.map((seed) => m.sha256(m.utf8(seed))));
        const salt = await m.saltOf(links[0], hashes.map(m.toHex));
        const shoe = new m.Shoe(v.decks, salt);
        const draw = (beacon) => shoe.draw(links[shoe.drawn + 1], beacon && m.fromHex(beacon));
        const burn = [await draw()];
        while (burn.length < m.burnLength(burn[0])) burn.push(await draw());
        const rounds = [];
        for (let last = false; !last; ) {
            const [coup, given] = [m.newCoup(), v.rounds?.[rounds.length]];
            last = v.rounds ? rounds.length + 1 === v.rounds.length : shoe.left <= 14;
            for (let to; (to = m.nextHand(coup, v.drawing)); ) coup[to].push(await draw(given?.beacon));
            const { winner } = m.outcomeOf(coup);
            rounds.push({ ...given, player: coup.player.join(" "), banker: coup.banker.join(" "), winner });
        }
        const cards_drawn = shoe.drawn;
        while (shoe.left) await draw();
        return {
            commitment: m.toHex(links[0]), salt: m.toHex(salt), first_links: links.slice(1, 4).map(m.toHex),
            cards: shoe.cards.join(" "), burned: burn.length, burn_cards: burn.join(" "), rounds, cards_drawn,
            results: rounds.map((round) => round.winner[0].toUpperCase()).join(""),
        };
    }"""
    drawing = json.loads(TABLE.splitlines()[1])["data"]["rules"]["drawing"]
    vectors = json.loads((ROOT / "tests/game/shoe-vectors.json").read_text())
    assert any("rounds" in vector for vector in vectors)
    for vector in vectors:
        derived = call(script, vector | {"drawing": drawing})
        for name in vector.keys() - {"name", "decks", "seed", "client_seeds"}:
            assert derived[name] == vector[name], (vector["name"], name)


@pytest.mark.parametrize(
    "settings",
    [*({"preset": name} for name in PRESETS), {"ties": "naturals-returned", "burn": False}],
    ids=str,
)
def test_honest_logs_pass_both_verifiers(call, settings):
    rules = build_rules(settings | {"side_bets": list(SIDE_BETS)})
    play = Play(rules, secret=str(settings).encode().ljust(32)[-32:])
    play.deposit("ann", 4 * 10**15)
    for _ in range(85):
        play.open()
        play.bet("ann", dict.fromkeys(rules.pays, 10**12 - 1))
        play.deal()
    export = sign(play.events)
    result = verify(call, export)
    assert result["findings"] == audit(KEY, export).findings == []
    assert result["checked"]["payouts"] == 85


def change(kind, where=None, **data):
    return lambda log: log.change(kind, where or {}, **data)


def flip(kind, name, where, *values):
    def forge(log):
        data = log.the(kind, **where)["data"]
        data[name] = next(value for value in values if value != data[name])

    return forge


def underpay(log):
    won = next(each for each in log if each["type"] == "bet_settled" and each["data"]["payout"] == 1969)
    won["data"].update(payout=1968, payouts={"banker": 1968, "tie": 0})


def withhold(log):
    log.drop("bet_settled", round=2)
    log[:] = [each for each in log if each["type"] != "round_settled" or each["data"]["round"] < 2]


FORGERIES = [
    ("wrong_card", flip("card_drawn", "card", {"round": 2}, "AS", "AH")),
    ("wrong_link", change("card_drawn", {"round": 2}, link="0" * 64)),
    ("wrong_draw", change("card_drawn", {"round": 2}, to="banker")),
    ("wrong_draw", lambda log: log.pop(log.where("round_resolved", round=14) - 1)),
    ("wrong_burn", lambda log: log.pop(log.where("round_opened") - 1)),
    ("wrong_winner", flip("round_resolved", "winner", {}, "tie", "banker")),
    ("wrong_payout", underpay),
    ("wrong_payout", change("bet_cancelled", refund=499)),
    ("payout_missing", lambda log: log.drop("bet_settled")),
    ("payout_missing", withhold),
    ("payout_missing", lambda log: log.put_after(log.drop("round_settled", round=1), "bet_settled", round=2)),
    ("payout_doubled", lambda log: log.repeat("bet_settled")),
    ("payout_without_bet", change("bet_settled", player_id="cy")),
    ("wrong_salt", change("shoe_shuffled", salt="0" * 64)),
    ("wrong_seed", change("shoe_retired", seed="0" * 64)),
    ("shoe_cut_short", change("shoe_retired", {"reason": "table_closed"}, reason="finished")),
    ("wrong_deadline", change("round_opened", closes_at=2 * 10**12)),
    ("wrong_seating", change("player_seated", {"player_id": "bo"}, player_id="cy")),
    ("late_bet", lambda log: log.put_after(log.drop("bet_placed"), "betting_closed")),
    ("bet_outside_limits", change("bet_placed", wagers={"tie": 251})),
    ("bet_outside_limits", change("bet_placed", wagers={"player": 10, "banker": 10})),
    ("bet_outside_limits", change("bet_placed", {"round": 2}, wagers={"big": 10})),
    ("unknown_event", lambda log: log.put_new("constructor", {}, "round_settled")),
    ("malformed_event", change("round_resolved", bonus=1)),
    ("unknown_rule", lambda log: log[0]["data"]["rules"]["pays"].update(jackpot={"win": "9:1"})),
    ("events_lost", lambda log: log.put_new("log_resumed", LOST, "round_settled")),
]
LOST = {"epoch": 2, "cause": "restored", "events_lost": True}


@pytest.mark.parametrize(("code", "forge"), FORGERIES, ids=[code for code, _ in FORGERIES])
def test_both_verifiers_refuse_a_forgery_that_the_house_signed(call, events, code, forge):
    log = Log(copy.deepcopy(events))
    forge(log)
    export = sign(log)
    assert code in codes(verify(call, export)["findings"])
    assert audit(KEY, export).findings != []


def test_damaged_files(call):
    piece = (V1 / "slice.ndjson").read_bytes()
    for code, content in [
        ("cut_short", b"\n".join(TABLE.splitlines()[:-1])),
        ("unsigned_events", TABLE + TABLE.splitlines()[-1]),
        ("bad_signature", TABLE.replace(b"golden/default/1", b"golden/default/2")),
        ("duplicate_key", TABLE.replace(b'"winner":', b'"winner":"tie","winner":', 1)),
        ("malformed_event", TABLE.replace(b'"payout":1000', b'"payout":1000.00000000000000001')),
        ("unreadable_line", TABLE.replace(b'{"round":1}', b"[" * 5000 + b"]" * 5000, 1)),
        ("unreadable_line", TABLE.replace(b"misdeal", b"x" * 2**20)),
        ("root_mismatch", piece.replace(b"MVHRyn1", b"MVHRyn2")),
        ("root_mismatch", piece.replace(b"9:1", b"8:1", 1)),
    ]:
        assert code in codes(verify(call, content, GOLDEN_KEY)["findings"])
    assert codes(verify(call, TABLE, KEY)["findings"]) == {"wrong_signer"}


def test_a_coups_proof_for_another_page(call):
    def verified(proof, key=GOLDEN_KEY):
        return call("([proof, key]) => m.verifyCoup(proof, key)", [json.dumps(proof), key])

    proof = json.loads((V1 / "coup.json").read_text())
    result, proven = verified(proof), proof["events"]
    assert (result["verdict"], result["origin"]) == ("pass", "golden/default/1/table/t")
    assert result["events"] == [json.loads(each["line"]) for each in proven]
    assert "outside_slices" in codes(result["unchecked"])
    assert verified(proof, KEY)["events"] == []
    assert verified(None)["verdict"] == "fail"
    assert codes(verified(proof | {"seed_hashes": ["0" * 64]})["findings"]) == {"root_mismatch"}
    forged = proven[-1] | {"line": proven[-1]["line"].replace("banker", "player")}
    assert codes(verified(proof | {"events": [*proven[:-1], forged]})["findings"]) == {"root_mismatch"}
    for missing in range(len(proven)):
        assert verified(proof | {"events": proven[:missing] + proven[missing + 1 :]})["verdict"] == "fail"


def test_a_note_opens_only_with_its_signers_key(call):
    def opened(note, keys):
        return call("([note, keys]) => m.openNote(note, keys).catch((error) => error.code)", [note, keys])

    note = SIGNER.sign("one\ntwo\n")
    assert opened(note, f"{GOLDEN_KEY}\n{KEY}") == "one\ntwo\n"
    assert opened(note.replace("two", "too"), KEY) == "bad_signature"
    assert opened(Signer("test", bytes(range(32))).sign("one\n"), KEY) == "wrong_signer"


@pytest.mark.beacon
@pytest.mark.parametrize("name", [None, *beacons.FORGERIES])
def test_a_beacon_table_s_cards_are_checked_and_its_signatures_are_said_not_to_be(call, name):
    log, (forge, code) = Log(copy.deepcopy(beacons.played().events)), beacons.FORGERIES.get(name, (len, None))
    forge(log)
    result = verify(call, sign(log))
    assert [each["code"] for each in result["findings"]][:1] == {None: [], "forged": ["wrong_card"]}.get(
        name, [code]
    )
    assert {"beacon_signature", "beacon_timing", "unknown_beacon_chain"} < codes(result["unchecked"])


def faults(call, content):
    """The browser's findings as (code, seq), apart from balances. The Python audit must give the same."""
    in_browser = {(each["code"], each["seq"]) for each in verify(call, content)["findings"]}
    in_python = {(each.code, each.seq) for each in audit(KEY, content).findings}
    in_browser, in_python = (
        {each for each in found if each[0] != "wrong_balance"} for found in (in_browser, in_python)
    )
    assert in_browser == in_python
    return {code for code, _ in in_browser}


@pytest.mark.parametrize("name", late.CASES)
def test_both_verifiers_judge_a_late_payout_alike(call, name):
    edit, expected = late.CASES[name]
    edit(log := late.repaired())
    assert faults(call, sign(log)) == expected


@pytest.mark.parametrize("name", late.UNMARKED)
def test_a_payout_after_settlement_repairs_nothing_unless_it_is_marked_late(call, name):
    late.UNMARKED[name](log := late.repaired())
    assert codes(verify(call, sign(log))["findings"]) == {"payout_without_bet", "payout_missing"}


def test_more_repairs_than_findings_pass_and_are_all_counted(call):
    result = verify(call, sign(late.many_repaired(1001)))
    assert (result["findings"], result["latePayouts"]["count"]) == ([], 1001)


@pytest.mark.parametrize(("owed", "placed"), [(100_000, 100_000), (1, 500_000)])
def test_no_round_is_kept_for_a_late_payout_past_a_limit(call, owed, placed):
    script = """([owed, placed]) => {
        const late = new m.LatePayouts({});
        const round = (number, owed, placed) => ({ number, bets: { unpaid: { size: owed }, ids: { size: placed } } });
        return [late.keep(round(1, owed, placed), 0), late.keep(round(2, 1, 1), 0)];
    }"""
    assert call(script, [owed, placed]) == [True, False]


def test_late_payouts_in_slices(call):
    signed = late.Signed(log := late.repaired())
    assert faults(call, signed.slice(shoe=2)) == set()
    listed = verify(call, signed.slice(shoe=2))["latePayouts"]["listed"]
    after_ms = log.the("bet_settled", late=True, round=2)["at"] - log.the("round_settled", round=2)["at"]
    assert [(each["round"], each["afterMs"]) for each in listed] == [(1, None), (2, after_ms)]
    assert faults(call, signed.slice(2, log.the("round_settled", round=3)["seq"])) == {"payout_missing"}


def test_a_coup_s_proof_needs_both_the_settlement_and_the_late_payout(call):
    signed = late.Signed(late.repaired())
    assert faults(call, signed.first_coup()) == set()
    assert faults(call, signed.first_coup(without="round_settled")) == {"cut_short"}
    assert faults(call, signed.first_coup(without="bet_settled")) == set()


def test_a_table_s_rules_give_the_same_findings_as_the_command(call):
    for name, (_, expected) in table_rules.FORGERIES.items():
        assert codes(verify(call, sign(table_rules.forged(name)))["findings"]) == expected, name


def test_cancellations_are_priced_and_judged_as_by_the_command(call, events):
    script = "async ([text, key]) => (await m.verifyFile(new Blob([text]), key)).extras.cancellations"
    winners, _ = table_rules.cancelling(lambda _, spot, winner: spot == winner)
    blind, _ = table_rules.cancelling(lambda number, spot, _: (number + len(spot)) % 2)
    for log, is_suspicious in ((winners, True), (blind, False), (events, False)):
        count, paid, suspicious = astuple(audited(KEY, sign(log)).voids.cancellations())
        found = call(script, [sign(log).decode(), KEY])
        assert found == {"count": count, "would_have_paid": paid, "suspicious": suspicious}
        assert suspicious == is_suspicious


def test_a_proof_that_lacks_any_line_never_blames_the_house(call):
    whole = json.loads((V1 / "coup.json").read_bytes())
    for dropped in whole["events"]:
        proof = whole | {"events": [each for each in whole["events"] if each != dropped]}
        expected = set() if json.loads(dropped["line"])["type"] == "bet_settled" else {"cut_short"}
        assert codes(verify(call, json.dumps(proof).encode(), GOLDEN_KEY)["findings"]) == expected
