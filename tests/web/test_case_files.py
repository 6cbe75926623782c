"""Case files, receipts and audits' results: both verifiers tell the same story, and damage accuses nobody."""

import copy
import json
import re
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from io import BufferedReader, BytesIO

import pytest

from sabot import canonical
from sabot.app.history import cases
from sabot.app.service import Service
from sabot.audit.explain.papers import read_paper
from sabot.audit.explain.search import Complaint, Search
from sabot.auditor.cases import case_from_exports
from sabot.auditor.scratch import DiskScratch
from sabot.cli.inputs import audit_files
from sabot.cli.narration import narrate
from sabot.errors import Refusal, Unusable
from sabot.house.currencies import EXPONENTS
from sabot.house.wallet import transaction_id
from sabot.log.documents import open_document
from sabot.log.notes import VerifierKey
from sabot.log.papers import open_paper
from tests.forger.draft import Draft
from tests.forger.originals import SAMPLE as ORIGINALS
from tests.forger.originals import run_back_office, run_back_office_with_wallet
from tests.support import beacons, late, peers
from tests.support.browser import chromium
from tests.support.desk import Desk
from tests.support.logs import KEY, sign
from tests.support.paths import GOLDEN
from tests.support.processes import sabot
from tests.support.verifier import GOLDEN_KEY, V1, load_modules
from tests.support.waiting import until

pytestmark = pytest.mark.browser

SAMPLE = GOLDEN / "case-1"
MARK = "staff-only-4711"
IN_BROWSER = """async ([text, key]) => {
    const { story, findings } = await m.verifyFile(new Blob([text]), key);
    return [story, findings.filter((each) => each.attributable).map((each) => each.code), findings.length > 0];
}"""


def as_file(content):
    return BufferedReader(BytesIO(content))


@pytest.fixture(scope="module")
def call():
    with chromium() as browser:
        yield load_modules(browser)


@pytest.fixture
def judge(call):
    """Returns the story, the findings against the house, and whether it fails. Both verifiers must agree."""

    def both(paper, key):
        content = paper if isinstance(paper, bytes) else canonical.encode(paper)
        with closing(DiskScratch()) as scratch:
            told = read_paper(open_paper(as_file(content)), [VerifierKey.parse(str(key).strip())], scratch)
        found = told.audit.report.findings
        outcome = [told.story, [each.code for each in found if each.attributable], bool(found)]
        assert call(IN_BROWSER, [content.decode(), str(key)]) == outcome
        return "\n".join(outcome[0]), *outcome[1:]

    return both


@pytest.fixture
def tell(judge):
    def story_of(paper, key):
        story, _, fails = judge(paper, key)
        assert not fails
        return story

    return story_of


def offline(bet, *exports):
    def opened(content):
        return nullcontext(open_document(as_file(content)))

    origins = [open_document(as_file(each)).signed.origin for each in exports]
    return case_from_exports(
        [(o, partial(opened, each)) for o, each in zip(origins, exports, strict=True)], [bet]
    )


def bets_in(export, kind="bet_placed"):
    return [each["data"] for each in map(json.loads, export.splitlines()[1:]) if each["type"] == kind]


def test_a_player_gets_the_whole_story_and_nothing_of_staff_or_of_other_players(api, judge, tell, tmp_path):
    api.post("/currencies", {"currency": "uBTC", "exponent": 3, "reason": MARK}).ok()
    api.table(currency="uBTC", limits={"max_loss": 73_519_246})
    for player in ("ann", "someone-else"):
        api.deposit(player, 10**7, "uBTC")
    ann, placed = api.session("ann", "uBTC"), []
    for number in (1, 2):
        api.open()
        other = api.bet(number, "someone-else", {"tie": 7}).ok(201)["bet"]
        placed += [api.bet(number, "ann", {"banker": 1_234_500}).ok(201) for _ in range(2)]
        api.post(f"/bets/{placed[-1]['bet']}/cancel").ok()
        assert "ann bet 1,234.500 uBTC on Banker." in tell(
            ann.get(f"/bets/{placed[-2]['bet']}/case").content, api.verifier_key
        )
        api.deal(1) if number == 1 else api.post("/tables/t/rounds/2/void", {"reason": MARK}).ok()
        api.settled(number)
    api.post(f"/bets/{placed[2]['bet']}/adjustments", {"amount": 50, "reason": MARK}, key="sorry").ok()
    hidden = [
        MARK,
        "73519246",
        "someone-else",
        other,
        *(each["key_id"] for each in api.get("/keys").ok()["keys"]),
    ]
    exports = api.exports()
    for bet, words in zip(
        placed, ("Banker had", "cancelled", "0.050 uBTC as an adjustment", "called the"), strict=True
    ):
        path = f"/bets/{bet['bet']}/case"
        content = ann.get(path).content
        assert [each for each in hidden if each in content.decode()] == []
        assert words in tell(content, api.verifier_key)
        assert api.get(path).content == content
        full = api.get(f"{path}?staff=true").content
        assert tell(offline(bet["bet"], *exports), api.verifier_key) == tell(full, api.verifier_key)
    assert MARK in tell(full, api.verifier_key)
    assert ann.get(f"{path}?staff=true").refusal == (422, "invalid_request")
    assert ann.get(f"/bets/{other}/case").refusal == (404, "bet_not_found")

    (receipt := tmp_path / "receipt.txt").write_text(placed[0]["receipt"], newline="\r\n")
    assert "1,234,500 of the smallest unit of uBTC" in tell(receipt.read_bytes(), api.verifier_key)
    options = ("--receipt", receipt, "-o", tmp_path / "case.json", "--key", api.verifier_key)
    done = sabot("case", api.url, *options, env={"SABOT_API_KEY": api.keys["auditor"]})
    assert (done.returncode, "PASS" in done.stdout) == (0, True), done.stderr
    assert tell((tmp_path / "case.json").read_bytes(), api.verifier_key) in done.stdout

    audit = api.post("/audits", {}).ok()["audit"]
    result = until(lambda: api.get(f"/audits/{audit}").ok()["report"])
    assert "the audit passed" in tell(result.encode(), api.verifier_key)
    assert judge(result.replace('"pass"', '"fail"').encode(), api.verifier_key) == ("", [], True)


def test_an_archived_bet_with_a_wallet_is_found_by_its_transaction_after_a_rebuild(archived, tell):
    settings = replace(archived.service.settings, allowed_networks=peers.LOOPBACK)
    desk, key = Desk(Service(settings)), archived.service.signer.verifier_key
    with peers.wallet() as wallet:
        desk.connect(wallet)
        desk.table(rules={"shuffle_every_coup": True})
        placed = desk.play(16, bets=4)
        assert "confirmed" not in tell(desk.do(cases.make_case, placed[0].bet, False), key)
        desk.send()
    assert desk.archive()
    desk.rebuild()
    exports = desk.exports().values()
    for bet in (placed[0].bet, placed[3].bet, placed[25].bet):
        case = desk.do(cases.make_case, transaction_id(bet, "win"), False)
        assert b"sealed_token" not in canonical.encode(case)
        assert all(
            each in tell(case, key)
            for each in ("wallet took 0.2", "queued for the wallet", "wallet confirmed")
        )
        assert offline(bet, *exports) == desk.do(cases.make_case, bet, True)


def test_a_debit_that_failed_has_a_case_with_no_bet(desk, tell):
    with peers.wallet() as wallet:
        desk.connect(wallet)
        desk.table()
    with pytest.raises(Refusal):
        desk.bet(desk.open(), "ann", {"banker": 1950})
    (debit,) = bets_in(cashier := desk.exports()["cashier"], "debit_aborted")
    case = desk.do(cases.make_case, debit["transaction"], False)
    assert "The debit of 19.50 EUR from ann failed" in tell(case, desk.service.signer.verifier_key)
    assert offline(debit["bet"], cashier) == case


@pytest.mark.parametrize(
    ("has_wallet", "told"),
    [
        (False, ["credited 0.70 EUR", "took back an adjustment of 0.70 EUR.", "credited 9.00 EUR"]),
        (
            True,
            [
                "granted 0.70 EUR",
                "0.70 EUR, before it was credited",
                "staff have credited 1.00 EUR",
                "1.00 EUR, for staff to debit",
                "staff have debited 1.00 EUR",
            ],
        ),
    ],
)
def test_a_case_and_a_replay_tell_reversals_and_what_is_owed(desk, tell, tmp_path, has_wallet, told):
    with peers.wallet() as wallet:
        if has_wallet:
            desk.connect(wallet)
        (run_back_office_with_wallet if has_wallet else run_back_office)(desk)
    key, exports = desk.service.signer.verifier_key, desk.exports()
    request = bets_in(exports["house"], "adjustment_requested")[0]
    public, full = (desk.do(cases.make_case, request["bet"], for_staff) for for_staff in (False, True))
    hidden = [request["approval"], desk.caller.key_id, "goodwill", "wrong bet", "credit 4711"]
    assert [each for each in hidden if each.encode() in canonical.encode(public)] == []
    assert offline(request["bet"], *exports.values()) == full
    assert "A second admin approved it. Its reason: goodwill" in tell(full, key)

    for name in ("cashier", "table/a"):
        (tmp_path / f"{name.replace('/', '-')}.jsonl").write_bytes(exports[name])
    audit_files([str(tmp_path)], [str(key)], [search := Search(Complaint(bet=request["bet"]))])
    (replayed,) = search.stories()
    for story in (tell(public, key), "\n".join(narrate(replayed))):
        assert re.search(".*".join(map(re.escape, told)), story, re.S), story
    assert replayed.bets[0].compensation == (900 if has_wallet else 2000)
    # This round's limits differ from those of its shoe's shuffle.
    later = bets_in(exports["table/a"])[-1 if has_wallet else -2]
    assert "Round 2 opened" in tell(desk.do(cases.make_case, later["bet"], False), key)


@pytest.mark.parametrize("change", [{"amount": 71}, {"player_id": "bo"}, None])
def test_a_wrong_or_second_reversal_is_held_against_the_house(judge, change):
    draft = Draft("office", json.loads(ORIGINALS.read_text())["office"], None)
    (reversal,) = draft.all("adjustment_reversed")
    reversal.event["data"].update(change) if change else draft.put_after(reversal, reversal.event)
    draft.renumber()
    files = draft.sign()[0]
    case = offline(reversal.event["data"]["bet"], files["cashier.jsonl"], files["table-a.jsonl"])
    assert judge(case, KEY)[1] == ["wrong_adjustment"]


def test_every_kind_of_stored_log_gives_a_case(tell):
    for export, key in (
        ((V1 / "table-t.jsonl").read_bytes(), GOLDEN_KEY),
        ((V1 / "slice.ndjson").read_bytes(), GOLDEN_KEY),
        (sign(beacons.played().events), KEY),
    ):
        for bet in (bets := bets_in(export))[:: max(len(bets) // 4, 1)] + bets[-1:]:
            assert f"{bet['player_id']} bet " in tell(offline(bet["bet"], export), key)
    export = sign(late.played().events)
    for paid in bets_in(export, "bet_settled"):
        if paid.get("late") and paid["payout"]:
            assert ", late, " in tell(offline(paid["bet"], export), KEY)


def test_a_wrong_payout_that_the_house_signed_is_held_against_it(judge):
    for number in (3, 2):
        log = late.repaired()
        paid = log.the("bet_settled", round=number, player_id="ann")["data"]
        paid["payout"] += 1
        paid["payouts"]["tie"] += 1
        assert set(judge(offline(paid["bet"], sign(log)), KEY)[1]) == {"wrong_payout"}


def test_the_golden_case_is_told_as_it_was(tell):
    content, key = (SAMPLE / "case.json").read_bytes(), (SAMPLE / "verifier.pub").read_text()
    assert tell(content, key) + "\n" == (SAMPLE / "story.txt").read_text()
    done = sabot("verify", SAMPLE / "case.json", "--key", SAMPLE / "verifier.pub", "--json")
    assert (done.returncode, json.loads(done.stdout)["story"]) == (0, tell(content, key).split("\n"))
    assert tell(json.dumps(json.loads(content), indent=2).encode(), key) == tell(content, key)


def test_a_damaged_case_is_never_blamed_on_the_house(judge, call):
    content, key = (SAMPLE / "case.json").read_bytes(), (SAMPLE / "verifier.pub").read_text()
    whole = json.loads(content)
    for index, proven in enumerate(whole["coup"]["events"]):
        lacking, edited = copy.deepcopy(whole), copy.deepcopy(whole)
        del lacking["coup"]["events"][index]
        edited["coup"]["events"][index]["line"] = proven["line"].replace('"at":1', '"at":2')
        assert judge(edited, key) == ("", [], True)
        _, accused, fails = judge(lacking, key)
        assert not accused
        assert fails or json.loads(proven["line"])["type"] in ("bet_settled", "shoe_committed")
    assert judge(content.replace(b'\\"amount\\":250', b'\\"amount\\":950'), key) == ("", [], True)
    assert judge(whole | {"case": "0" * 32}, key) == judge(content, KEY) == ("", [], True)
    with pytest.raises(Unusable, match="cut short"):
        open_paper(as_file(content[:-10]))
    with pytest.raises(Exception, match="cut short"):
        call(IN_BROWSER, [content[:-10].decode(), key])


def test_a_damaged_export_gives_no_case():
    export = (V1 / "table-t.jsonl").read_bytes()
    lines = export.splitlines(keepends=True)
    for damaged in (export[:-10], b"".join(lines[:-1]), b"".join(lines[:-3] + lines[-2:])):
        with pytest.raises(Unusable, match="fetch it again"):
            offline(bets_in(export)[0]["bet"], damaged)


def test_the_browser_knows_the_same_currencies(call):
    assert call('async () => Object.fromEntries((await import("/iso.js")).ISO_EXPONENTS)') == EXPONENTS
