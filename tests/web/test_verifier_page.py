"""The browser verifier's page, opened from disk."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from sabot.web.verifier import verifier_html
from tests.support import late
from tests.support.browser import chromium
from tests.support.logs import KEY, sign
from tests.support.paths import GOLDEN
from tests.support.verifier import (
    GOLDEN_KEY,
    MARKUP,
    TABLE,
    V1,
    a_seated_table,
    files_in,
    load_modules,
    verify,
    verify_folders,
)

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
    """Choose a folder or file by its path, or a file by its bytes."""
    if page.is_visible("#clear"):
        page.dispatch_event("#clear", "click")
    if isinstance(content, bytes):
        page.set_input_files("#file", {"name": "<i>log", "mimeType": "text/plain", "buffer": content})
    else:
        page.set_input_files("#folder" if content.is_dir() else "#file", content)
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
    assert "not what the house signed" in page.inner_text(".banner")

    assert shown(page, api.get(f"/tables/t/rounds/3/proof?bet={bet}").content, key) == "PASS"
    assert f"Bet {bet} paid ann" in page.inner_text("#coup")
    assert "minor units" not in page.inner_text("#coup")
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
    assert MARKUP in page.inner_text("#early-ends")
    assert "<i>log" in page.inner_text("#checked")
    assert page.locator("#result img, #voids b, #early-ends b, #checked i").count() == 0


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


WHOLE = {
    name: (V1 / name).read_bytes()
    for name in ("manifest.txt", "house.jsonl", "cashier.jsonl", "table-t.jsonl")
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_folder_gives_one_verdict_with_balances(page, tmp_path):
    receipts = {
        f"receipt-{n}.txt": each.encode()
        for n, each in enumerate(json.loads((V1 / "receipts.json").read_text()))
    }
    kept = {"t.checkpoint": json.loads(TABLE.splitlines()[0])["checkpoint"].encode()}
    for name, content in (WHOLE | receipts | kept | {"notes.txt": b"hello"}).items():
        (tmp_path / name).write_bytes(content)
    assert shown(page, tmp_path) == "PASS"
    assert "the whole log of default, from 20" in page.inner_text(".banner")
    assert f"{len(receipts)} Receipts 1 Kept checkpoints" in " ".join(page.inner_text(".counts").split())
    assert "notes.txt" in page.inner_text("#checked")
    assert " EUR" in page.inner_text("#balances")


def test_dropping_a_folder_does_not_take_the_key_inside_it(page, tmp_path):
    folder = shutil.copytree(GOLDEN / "recovery-1/backup", tmp_path / "given")
    shutil.copy(V1 / "verifier.pub", folder)
    page.reload()
    devtools, where = page.context.new_cdp_session(page), {"x": 600, "y": 300}
    dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "data": dragged} | where)
    expect(page.locator("#chosen")).to_contain_text("given/")
    assert page.input_value("#keys") == ""
    page.fill("#keys", GOLDEN_KEY)
    page.press("button.primary", "Enter")
    assert page.inner_text("#verdict") == "PASS"


def test_strict_passes_only_a_whole_operator(page):
    page.check("#strict")
    whole, part = shown(page, zipped(WHOLE)), shown(page, TABLE)
    words = page.inner_text(".banner")
    page.uncheck("#strict")
    assert (whole, part) == ("PASS", "FAIL")
    assert "No fault was found in part of the log" in words


def test_keys_may_have_comments_and_a_wrong_one_has_its_own_headline(page):
    assert shown(page, TABLE, KEY) == "WRONG KEY"
    keys = f"# the old key\r\n{KEY}\r\n\r\n  # since March\r\n{GOLDEN_KEY}".encode("utf-16")
    page.set_input_files("#key-file", {"name": "keys", "mimeType": "text/plain", "buffer": keys})
    expect(page.locator("#empty")).to_be_visible()
    page.press("button.primary", "Enter")
    assert page.inner_text("#verdict") == "PASS"


def test_a_file_that_changed_must_be_chosen_again(page, tmp_path):
    path = shutil.copy(V1 / "table-t.jsonl", tmp_path / "t.jsonl")
    assert shown(page, path) == "PASS"
    os.utime(path, (1, 1))
    page.press("button.primary", "Enter")
    expect(page.locator("#result")).to_contain_text(
        "t.jsonl: It was changed, moved or deleted after you chose it"
    )
    page.set_input_files("#file", path)
    page.press("button.primary", "Enter")
    assert page.inner_text("#verdict") == "PASS"


def test_zips_and_gzip_of_many_members(call, monkeypatch):
    # A gzip header inside stored data must not be taken for the start of a member.
    named = io.BytesIO()
    with gzip.GzipFile("a long name \x1f\x8b\x08", "wb", fileobj=named) as file:
        file.write(TABLE[:999])
    members = b"".join(
        [
            named.getvalue(),
            gzip.compress(b""),
            *(gzip.compress(TABLE[i : i + 999]) for i in range(999, len(TABLE), 999)),
        ]
    )
    folders = [WHOLE | {"table-t.jsonl": members}, {"a.zip": zipped(WHOLE | {"table-t.jsonl": members})}]
    folders.append({"a.zip": zipped(WHOLE, zipfile.ZIP_STORED)})
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    folders.append({"a.zip": zipped(WHOLE)})
    for result in verify_folders(call, folders, GOLDEN_KEY):
        assert (result["verdict"], result["coverage"]) == ("pass", "whole"), result


def test_what_is_cut_short_says_so_and_accuses_nobody(call):
    cut = [{"t.jsonl": TABLE}, {"t.gz": gzip.compress(TABLE)}, {"a.zip": zipped(WHOLE)}]
    cut += [{name: (V1 / name).read_bytes()} for name in ("coup.json", "manifest.txt")]
    folders = [{name: content[:-10] for name, content in each.items()} for each in cut]
    for result in verify_folders(call, folders, GOLDEN_KEY):
        said = result.get("error") or result["findings"][0]["message"]
        assert "cut short" in said
        assert "Fetch it again" in said
        assert not any(each["attributable"] for each in result.get("findings", []))


def test_a_restored_operator_s_backup_is_whole(call):
    [result] = verify_folders(call, [files_in(GOLDEN / "recovery-1/backup")], GOLDEN_KEY)
    assert (result["strict"], result["coverage"]) == ("pass", "whole")


def test_a_receipt_alone_is_told(page):
    receipt = json.loads((V1 / "receipts.json").read_text())[-1]
    assert shown(page, receipt.encode()) == "PASS"
    assert "A receipt for" in page.inner_text("#story")


def test_cancelled_bets_are_priced(page, events):
    assert shown(page, sign(events), KEY) == "PASS"
    assert "Cancelled: 14." in page.inner_text("#cancellations")
