"""Logs for the browser verifier, and a way to run its modules on them."""

import json

from sabot.game.presets import build_rules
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
        [f"/{name}.js" for name in ("bytes", "coup", "drawing", "file", "late", "notes", "shoe")],
    )
    return opened.evaluate


def verify(call, content, key=KEY):
    script = """async ([text, key]) => {
        const { findings, unchecked, checked, latePayouts } = await m.verifyFile(new Blob([text]), key);
        return JSON.stringify({ findings, unchecked, checked, latePayouts });
    }"""
    return json.loads(call(script, [content.decode(), str(key)]))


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
        play.void(MARKUP) if number == 3 else play.deal()
    play.apply(administration.change_rules(play.table, build_rules({}), Limits(), (), "key"))
    play.duties()
    play.apply(administration.close(play.table, "key", None))
    play.duties()
    return play.events
