"""The browser verifier's page, opened from disk."""

import gzip
import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from sabot.web.verifier import verifier_html
from tests.support import late
from tests.support.browser import chromium
from tests.support.logs import KEY, sign
from tests.support.paths import GOLDEN
from tests.support.verifier import GOLDEN_KEY, MARKUP, TABLE, a_seated_table, load_modules, verify

pytestmark = pytest.mark.browser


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
    return load_modules(browser)


@pytest.fixture(scope="module")
def events():
    return a_seated_table()


def choose(page, content, key):
    page.set_input_files("#file", {"name": "<i>log", "mimeType": "text/plain", "buffer": content})
    page.fill("#keys", str(key))


def shown(page, content, key=GOLDEN_KEY):
    choose(page, content, key)
    page.press("button.primary", "Enter")
    return page.inner_text("#verdict")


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


def test_markup_stays_text(page, events):
    assert shown(page, sign(events), KEY) == "PASS"
    assert MARKUP in page.inner_text("#voids")
    assert "<i>log" in page.inner_text("#checked")
    assert page.locator("#result img, #voids b, #checked i").count() == 0


def test_the_unknown_is_not_a_pass(page, events):
    news = {"at": events[-1]["at"], "type": "jackpot_won", "data": {}}
    assert shown(page, sign([*events, news]), KEY) == "CANNOT VERIFY"


def test_files_as_people_save_them(page):
    values = [dict(reversed(json.loads(line).items())) for line in TABLE.splitlines()]
    text = "\r\n\r\n".join(json.dumps(value, indent=2) for value in values)
    for content in (text.encode("utf-8-sig"), gzip.compress(text.encode("utf-16"))):
        assert shown(page, content) == "PASS"
    assert shown(page, gzip.compress(TABLE + b"\n" * 100_000)[:-4]) != "PASS"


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


def test_late_payouts_are_shown(page):
    sample = GOLDEN / "late-1"
    assert (
        shown(page, (sample / "table-t.jsonl").read_bytes(), (sample / "verifier.pub").read_text()) == "PASS"
    )
    assert page.inner_text("#late").count("ms after its round was settled") == 2
    assert shown(page, late.Signed(late.repaired()).first_coup(), KEY) == "PASS"
    assert "EUR, late." in page.inner_text("#coup")
