"""The browser verifier, opened from disk, against real logs and the Python audit."""

import copy
import gzip
import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from sabot.game.presets import PRESETS, SIDE_BETS, build_rules
from sabot.log.notes import Signer
from sabot.table import administration, seats
from sabot.table.limits import Limits
from sabot.web.verifier import verifier_html
from tests.support import beacons
from tests.support.api import audit
from tests.support.browser import chromium
from tests.support.forging import Log
from tests.support.logs import KEY, SIGNER, Play, sign
from tests.support.paths import GOLDEN, ROOT

pytestmark = pytest.mark.browser

V1 = GOLDEN / "v1"
GOLDEN_KEY = (V1 / "verifier.pub").read_text()
TABLE = (V1 / "table-t.jsonl").read_bytes()
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b></script>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("verifier") / "verifier.html"
    subprocess.run([sys.executable, "-m", "sabot", "verifier", "--out", path], check=True)
    opened, trouble = browser.new_page(offline=True), []
    opened.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
    opened.on("pageerror", lambda error: trouble.append(error))
    opened.on("console", lambda message: trouble.append(message.text))
    opened.goto(path.as_uri())
    yield opened
    assert trouble == []


@pytest.fixture(scope="module")
def call(browser):
    """Runs a script with the modules as `m`, unjoined, as another page imports them."""
    opened = browser.new_page()
    static = ROOT / "service/sabot/web/static/verifier"
    opened.route("**/*", lambda route: route.fulfill(content_type="text/html", body=""))
    opened.route("**/*.js", lambda route: route.fulfill(path=static / route.request.url.rpartition("/")[2]))
    opened.goto("http://localhost/")
    opened.evaluate(
        "async (names) => { window.m = Object.assign({}, ...await Promise.all(names.map((n) => import(n)))) }",
        [f"/{name}.js" for name in ("bytes", "coup", "drawing", "file", "notes", "shoe")],
    )
    return opened.evaluate


def verify(call, content, key=KEY):
    script = """async ([text, key]) => {
        const { findings, unchecked, checked } = await m.verifyFile(new Blob([text]), key);
        return JSON.stringify({ findings, unchecked, checked });
    }"""
    return json.loads(call(script, [content.decode(), str(key)]))


def codes(items):
    return {item["code"] for item in items}


def choose(page, content, key):
    page.set_input_files("#file", {"name": "<i>log", "mimeType": "text/plain", "buffer": content})
    page.fill("#keys", str(key))


def shown(page, content, key=GOLDEN_KEY):
    choose(page, content, key)
    page.press("button.primary", "Enter")
    return page.inner_text("#verdict")


@pytest.fixture(scope="module")
def events():
    rules = build_rules({"decks": 6, "cut_card": 260, "side_bets": ["big"], "last_coups": {"big": 1}})
    play = Play(rules, Limits(min=10, max_loss=2000, both_hands=False), betting_seconds=10, seats=4)
    for player in ("ann", "bo"):
        play.deposit(player, 1_000_000)
        play.apply(seats.sit(play.table.seating, player, None))
    for number in range(1, 15):
        play.open()
        play.bet("ann", {"banker": 1010, "tie": 100})
        play.bet("bo", {"player": 500})
        play.cancel()
        play.void(MARKUP) if number == 3 else play.deal()
    play.apply(administration.change_rules(play.table, build_rules({}), Limits(), (), "key"))
    play.duties()
    play.apply(administration.close(play.table, "key", None))
    play.duties()
    return play.events


def test_a_real_export_passes_and_a_forged_one_fails(page, call, api):
    api.table(rules={"decks": 6, "shuffle_every_coup": True})
    api.deposit("ann", 10_000).ok()
    for _ in range(3):
        api.post("/tables/t/client-seeds", {"seed": "æ"}).ok()
        bet = api.bet(number := api.open(), "ann", {"banker": 1010}).ok()["bet"]
        api.deal(number)
        api.settled(number)
    key, export = api.verifier_key, api.export()
    assert shown(page, export, key) == "PASS"
    assert "3 Payouts" in " ".join(page.inner_text(".counts").split())
    assert "streams_not_supplied" in page.inner_text("#unchecked")
    assert shown(page, export.replace(b'"banker":1010', b'"banker":1011'), key) == "FAIL"
    assert "root_mismatch" in page.inner_text("#findings")

    assert shown(page, api.get(f"/tables/t/rounds/3/proof?bet={bet}").content, key) == "PASS"
    assert f"Bet {bet} paid ann" in page.inner_text("#coup")
    for number in (1, 2, 3):
        result = verify(
            call, api.get(f"/tables/t/export?first_round={number}&last_round={number}").content, key
        )
        assert result["findings"] == []
        assert result["checked"]["payouts"] >= 1
    limits = {"day": 1, "week": 2, "month": 3}
    api.post("/players/ann/limits", {"currency": "EUR", "stake": limits, "loss": limits}).ok()
    assert verify(call, api.export("house"), key)["findings"] == []
    assert api.get("//verifier").content.decode() == verifier_html()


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


def test_markup_stays_text(page, events):
    assert shown(page, sign(events), KEY) == "PASS"
    assert MARKUP in page.inner_text("#voids")
    assert "<i>log" in page.inner_text("#checked")
    assert page.locator("#result img, #voids b, #checked i").count() == 0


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


def test_the_unknown_is_not_a_pass(page, events):
    news = {"at": events[-1]["at"], "type": "jackpot_won", "data": {}}
    assert shown(page, sign([*events, news]), KEY) == "CANNOT VERIFY"


def test_files_as_people_save_them(page):
    values = [dict(reversed(json.loads(line).items())) for line in TABLE.splitlines()]
    text = "\r\n\r\n".join(json.dumps(value, indent=2) for value in values)
    for content in (text.encode("utf-8-sig"), gzip.compress(text.encode("utf-16"))):
        assert shown(page, content) == "PASS"
    assert shown(page, gzip.compress(TABLE + b"\n" * 100_000)[:-4]) != "PASS"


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


def test_the_states_of_the_page(page, played):
    for content, key, words in [
        (b"", GOLDEN_KEY, "The file is empty"),
        (b"hello", GOLDEN_KEY, "neither an export nor"),
        (TABLE, "hello", "not a verifier key"),
    ]:
        assert shown(page, content, key) == "Nothing was verified"
        assert words in page.inner_text("#result")
    choose(page, sign(played.events), KEY)
    expect(page.locator("#empty")).to_be_visible()
    assert page.inner_text("#result") == ""
    # In one turn of the page, so that the check cannot have ended first.
    assert page.evaluate("""() => {
        document.querySelector("form").requestSubmit();
        const working = document.querySelector("progress").checkVisibility();
        document.querySelector("#cancel").click();
        return working;
    }""")
    assert "You stopped" in page.inner_text("#result")


def test_dropping_a_file_and_its_key(page):
    page.reload()
    page.evaluate(
        """(files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
            document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        [["t.jsonl", TABLE.decode()], ["verifier.pub", GOLDEN_KEY]],
    )
    assert page.inner_text("#verdict") == "PASS"
    expect(page.locator("#verdict")).to_be_focused()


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
    assert codes(verified(proof | {"seed_hashes": ["0" * 64]})["findings"]) == {"wrong_salt"}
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
