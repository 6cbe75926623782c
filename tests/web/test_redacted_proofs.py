"""A player's proof at a table with a `max_loss`: it passes both verifiers, and no forgery of it does."""

import json

import pytest
from playwright.sync_api import expect

from sabot.log.notes import Note
from tests.support.api import audit
from tests.support.browser import chromium
from tests.support.paths import GOLDEN
from tests.support.verifier import codes, load_modules, verify

pytestmark = pytest.mark.browser

SAMPLE = GOLDEN / "redacted-1"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def judge(browser):
    """Returns the codes of the findings and of the gaps, from each verifier."""
    call = load_modules(browser)

    def both(content, key):
        report, result = audit(key, content), verify(call, content, key)
        yield {each.code for each in report.findings}, {each.code for each in report.unchecked}
        yield codes(result["findings"]), codes(result["unchecked"])

    return both


@pytest.fixture(scope="module")
def played(stack):
    api = stack.operator(sandbox=True)
    api.table(sandbox_seed="s1", limits={"max_loss": 7_654_321})
    api.deposit("ann", 1000)
    bet = api.bet(api.open(), "ann", {"banker": 100}).ok()["bet"]
    api.deal(1)
    api.settled(1)
    return api, api.session("ann").get(f"/tables/t/rounds/1/proof?bet={bet}").ok()


def test_a_players_proof_passes_and_says_what_is_only_signed(played, judge):
    api, proof = played
    for findings, gaps in judge(json.dumps(proof).encode(), api.verifier_key):
        assert not findings
        assert {"lines_redacted", "sandbox"} <= gaps


def test_the_golden_proof_and_public_reason_pass(judge):
    for name in ("coup.json", "table-t.jsonl"):
        for findings, _ in judge((SAMPLE / name).read_bytes(), (SAMPLE / "verifier.pub").read_text().strip()):
            assert not findings


def test_no_forgery_passes_even_if_the_house_signs_it(stack, played, judge):
    api, proof = played
    note, events, sign = proof["redacted"], proof["events"], stack.service.signer.sign
    text = Note.parse(note).text
    kind, origin, opened, shuffled = text.splitlines(keepends=True)
    card = next(each for each in events if "card_drawn" in each["line"])
    forgeries = {
        "no note": {name: value for name, value in proof.items() if name != "redacted"},
        "not a note": proof | {"redacted": ""},
        "sandbox hidden": proof | {"redacted": note.replace('"sandbox_seed":"s1",', "")},
        "another table": proof | {"redacted": sign(text.replace("/table/t\n", "/table/u\n"))},
        "other odds": proof | {"redacted": sign(text.replace('"8:1"', '"7:1"'))},
        "no shuffle": proof | {"redacted": sign(kind + origin + opened)},
        "no opening": proof | {"redacted": sign(kind + origin + shuffled)},
        "a card outside the tree": proof
        | {"redacted": sign(f"{text}{card['line']}\n"), "events": [each for each in events if each != card]},
    }
    for name, forged in forgeries.items():
        for findings, _ in judge(json.dumps(forged).encode(), api.verifier_key):
            assert findings, name


def test_the_table_page_verifies_the_coup(played, browser):
    api, _ = played
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.goto(api.post("/sessions", {"player_id": "ann", "currency": "EUR", "table": "t"}).ok()["url"])
        expect(page.locator(".mark.verified").first).to_have_text("✓ Verified")
        expect(page.locator(".mark.failed")).to_have_count(0)
