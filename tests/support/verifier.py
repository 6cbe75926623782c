"""Logs for the browser verifier, and a way to run its modules on them."""

import json
from base64 import b64encode
from pathlib import Path

from sabot.game.presets import build_rules
from sabot.log.cosignatures import NO_WITNESSES
from sabot.table import administration, seats
from sabot.table.limits import Limits
from tests.support.logs import KEY, Play
from tests.support.paths import GOLDEN, ROOT

V1 = GOLDEN / "v1"
GOLDEN_KEY = (V1 / "verifier.pub").read_text()
TABLE = (V1 / "table-t.jsonl").read_bytes()
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b></script>"


def load_modules(browser):
    """Returns a function that runs a script with the modules as `m`, unjoined, as another page imports them."""
    opened = browser.new_page()
    static = ROOT / "service/sabot/web/static/verifier"
    opened.route("**/*", lambda route: route.fulfill(content_type="text/html", body=""))
    opened.route("**/*.js", lambda route: route.fulfill(path=static / route.request.url.rpartition("/")[2]))
    opened.goto("http://localhost/")
    opened.evaluate(
        "async (names) => { window.m = Object.assign({}, ...await Promise.all(names.map((n) => import(n)))) }",
        [f"/{name}.js" for name in ("bytes", "coup", "drawing", "file", "late", "notes", "shoe", "sources")],
    )
    return opened.evaluate


def verify(call, content, key=KEY):
    script = """async ([text, key]) => {
        const { findings, unchecked, checked, latePayouts } = await m.verifyFile(new Blob([text]), key);
        return JSON.stringify({ findings, unchecked, checked, latePayouts });
    }"""
    return json.loads(call(script, [content.decode(), str(key)]))


_VERIFY_FOLDERS = """async (request) => {
    const [folders, key, options] = JSON.parse(request);
    const bytesOf = (text) => Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
    // Each read of a real Blob is a call to another process, which would take most of the time.
    const inMemory = (path, bytes) => {
        const slice = (start, end) => ({ arrayBuffer: async () => bytes.slice(start, end).buffer });
        return m.sourceOf({ size: bytes.length, slice }, path);
    };
    async function judge(files) {
        const sources = files.map(([name, text]) => inMemory(`folder/${name}`, bytesOf(text)));
        const report = await m.verifySources(sources, key, options);
        const { verdict, coverage, from, to, operator, findings, unchecked, balances, witnessedUntil } = report;
        const strict = report.passes(true) ? "pass" : "fail";
        const codes = [...new Set(findings.map(({ code }) => code))].sort();
        const scope = { coverage, from, to, operator, witnessedUntil };
        return { verdict, strict, codes, ...scope, findings, unchecked, balances, ...report.extras };
    }
    const refused = (error) => {
        if (error.name !== "Unusable") throw error;
        return { verdict: "unusable", strict: "unusable", coverage: null, codes: [], error: error.message };
    };
    const results = await Promise.all(folders.map((files) => judge(files).catch(refused)));
    return JSON.stringify(results, (_, value) => (typeof value === "bigint" ? Number(value) : value));
}"""


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verify_folders(call, folders, key=KEY, batch=16, witnesses=NO_WITNESSES):
    """Run the JavaScript verifier on each folder: a `Path`, or a dict of bytes by file name.

    Receipts and kept checkpoints go in the folder too. Each result has `verdict` and `strict` ("pass", "fail" or
    "unusable"), `coverage`, the sorted `codes` of its findings, and the detail.
    """
    folders, results = list(folders), []
    options = {"witnesses": "\n".join(map(str, witnesses.keys)), "quorum": witnesses.quorum or None}
    for start in range(0, len(folders), batch):
        given = [
            files_in(each) if isinstance(each, Path) else each for each in folders[start : start + batch]
        ]
        encoded = [[(name, b64encode(data).decode()) for name, data in files.items()] for files in given]
        # One string each way, because Playwright is slow to pass nested values.
        results += json.loads(call(_VERIFY_FOLDERS, json.dumps([encoded, str(key), options])))
    return results


def codes(items):
    return {item["code"] for item in items}


def a_seated_table():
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
        if number == 14:
            play.apply(administration.end_shoe(play.table, None, MARKUP, "key"))
        play.void(MARKUP) if number == 3 else play.deal()
    play.apply(administration.change_rules(play.table, build_rules({}), Limits(), (), "key"))
    play.duties()
    play.apply(administration.close(play.table, "key", None))
    play.duties()
    return play.events
