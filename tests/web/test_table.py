import json
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import peers
from tests.support.api import Operator
from tests.support.paths import GOLDEN
from tests.support.table_page import bet_on_banker, hold_the_dealer, press, seated
from tests.support.waiting import until

pytestmark = pytest.mark.browser

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
# Playwright's routes cannot change a stream, so this does it in the page. `cutView()` breaks the connection.
BETWEEN = """(truth, lie) => {
  const realFetch = fetch;
  window.fetch = async (url, options) => {
    const reply = await realFetch(url, options);
    if (!url.endsWith("/view") || !reply.ok) return reply;
    let rest = "";
    const changing = new TransformStream({
      start: (stream) => (window.cutView = () => stream.error(new TypeError("cut"))),
      transform(text, stream) {
        const frames = (rest + text).split("\\n\\n");
        rest = frames.pop();
        for (const frame of frames) stream.enqueue(`${frame.replaceAll(truth, lie)}\\n\\n`);
      },
    });
    const text = reply.body.pipeThrough(new TextDecoderStream()).pipeThrough(changing);
    return new Response(text.pipeThrough(new TextEncoderStream()));
  };
}"""


def come_between(page, true="", false=""):
    page.add_init_script(f"({BETWEEN})({json.dumps(true)}, {json.dumps(false)})")


def requests_of(page):
    """A list that grows with each answer from the API. A 503 is left out, because a loaded machine gives some."""
    made = []

    def note(reply):
        if "/v1/" in reply.url and reply.status != 503:
            made.append(f"{reply.request.method} {urlsplit(reply.url).path}")

    page.on("response", note)
    return made


@pytest.mark.parametrize("is_remote", [False, True])
def test_after_opening_a_round_costs_one_request(page, sandbox, is_remote):
    made, session = requests_of(page), {"player_id": "ann", "currency": "EUR", "table": "t"}
    with peers.wallet() as wallet:
        if is_remote:
            peers.connect(sandbox, wallet)
            session["wallet_token"] = "token"
        else:
            sandbox.deposit("ann", 100_000)
        sandbox.table(sandbox_seed="s1")
        sandbox.settled(sandbox.deal(sandbox.open())["round"])
        page.goto(sandbox.post("/sessions", session).ok()["url"])
        expect(page.locator("#mark")).to_have_text("✓ Verified")
        expect(page.locator("#balance")).to_have_text("1,000.00 EUR")
        opening = ["currencies", "session", "tables/t/view", "players/ann/bets"]
        opening += ["players/ann/balances"] * is_remote
        expect(page.locator("#net")).to_have_text("0.00 EUR")
        assert sorted(made) == sorted(f"GET /v1/{path}" for path in opening)
        for _ in range(2):
            bet_on_banker(page, number := sandbox.open())
            sandbox.deal(number)
            expect(page.locator("#result")).to_contain_text(re.compile(f"Round {number}: .* · "))
            expect(page.locator("#mark")).to_have_text("✓ Verified")
    assert made[len(opening) :] == [f"POST /v1/tables/t/rounds/{number}/bets" for number in (2, 3)]


def test_nothing_gives_the_result_away_during_the_deal_and_the_next_round_takes_bets(page, sandbox):
    page.emulate_media(reduced_motion="no-preference")
    release = hold_the_dealer(page)
    page.goto(seated(sandbox))
    bet_on_banker(page, sandbox.open())
    expect(page.locator("#balance")).to_have_text("99.00 EUR")
    sandbox.settled(sandbox.deal(1)["round"])
    expect(page.locator("#phase")).to_have_text("Dealing")
    bet_on_banker(page, sandbox.open())
    expect(page.locator("#hands .card")).to_have_count(1)
    expect(page.locator("#result")).to_be_empty()
    expect(page.locator("#balance")).to_have_text("99.00 EUR")
    expect(page.locator(".payout")).to_have_count(0)
    expect(page.get_by_role("img", name="Big road: empty")).to_be_visible()
    release()
    expect(page.locator("#result")).to_have_text("Round 1: Banker wins 9 to 6 · You are paid 1.95 EUR")
    expect(page.locator("#balance")).to_have_text("99.95 EUR")
    expect(page.locator("#mark")).to_have_text("✓ Verified")
    expect(page.get_by_role("img", name="Big road: B")).to_be_visible()


def test_after_a_break_it_waits_as_told_and_catches_up_on_coups_bets_and_balance(page, sandbox):
    come_between(page)
    page.goto(seated(sandbox))
    bet_on_banker(page, sandbox.open())
    expect(page.locator("#net")).to_have_text("0.00 EUR")
    asked_at, made, is_down = [], requests_of(page), True

    def answer(route):
        asked_at.append(time.monotonic())
        if is_down:
            route.fulfill(status=503, headers={"Retry-After": "1"}, json={})
        else:
            route.continue_()

    page.route("**/view", answer)
    with page.expect_response("**/view"):
        page.evaluate("cutView()")
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    sandbox.deal(1)
    sandbox.bet(sandbox.open(), "ann", {"tie": 100}).ok()
    sandbox.deal(2)
    sandbox.deal(sandbox.open())
    for number in (1, 2, 3):
        sandbox.settled(number)
    is_down = False
    expect(page.locator("#result")).to_contain_text("Round 3:")
    assert asked_at[1] - asked_at[0] >= 1
    expect(page.locator(".bead_plate .badge")).to_have_count(3)
    expect(page.locator("#balance")).to_have_text(f"{sandbox.balance('ann') / 100:.2f} EUR")
    expect(page.locator("#connection")).to_be_hidden()
    proofs = ["tables/t/rounds/1/proof", "tables/t/rounds/2/proof"] * 2
    paths = ["tables/t/view", "players/ann/bets", *proofs]
    until(lambda: page.title() and len(made) >= len(paths))
    assert sorted(made) == sorted(f"GET /v1/{path}" for path in paths)
    page.locator("#open-recall").click()
    expect(page.locator("#history .mark")).to_have_text(["✓ Verified"] * 2)


def test_a_bet_by_keyboard_is_paid_and_verified_and_a_void_shows_its_public_reason(page, sandbox):
    page.goto(seated(sandbox, limits={"min": 100, "max": 5000}))
    expect(page.locator("#balance")).to_have_text("100.00 EUR")
    assert "token" not in page.url
    sandbox.open()
    expect(page.locator("#phase")).to_have_text("Place your bets")
    press(page, r"^10.00\sEUR$", "radio")
    for name in ("^Banker", "^Player pair", "^Undo", "^Banker", "^Bet 20.00"):
        press(page, name)
    expect(page.locator("#balance")).to_have_text("80.00 EUR")
    sandbox.deal(1)
    expect(page.locator("#result")).to_have_text("Round 1: Banker wins 9 to 6 · You are paid 39.00 EUR")
    expect(page.locator("#balance")).to_have_text("119.00 EUR")
    cards = page.locator("#hands .card").evaluate_all("cards => cards.map((card) => card.ariaLabel)")
    assert cards == ["3 of clubs", "3 of clubs", "jack of hearts", "3 of spades", "6 of hearts"]
    expect(page.locator("#mark")).to_have_text("✓ Verified")
    expect(page.get_by_role("img", name="Big road: B")).to_be_visible()

    page.get_by_role("button", name="Menu").click()
    page.get_by_label("Your seed").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#seed-notice")).to_have_text("Your seed is mixed into shoe 2.")
    sandbox.post(f"/tables/t/rounds/{sandbox.open()}/void", {"reason": MARKUP}).ok()
    expect(page.locator("#result")).to_have_text("Round 2: Called off: a decision of the house")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_double_click_lost_replies_and_a_reload_place_one_bet(page, sandbox):
    url = seated(sandbox, limits={"other_currencies": {"JPY": {}}})
    sandbox.open()

    def lose_the_reply(route):
        until(lambda: route.fetch().status == 201)
        route.abort()

    page.route("**/rounds/1/bets", lambda route: route.abort())
    page.route("**/rounds/1/bets", lose_the_reply, times=1)
    page.goto(url)
    page.locator("[data-spot=player]").click()
    page.locator("#place").dblclick()
    expect(page.locator("#notice")).to_contain_text("No answer yet")
    in_yen = sandbox.post("/sessions", {"player_id": "ann", "currency": "JPY", "table": "t"}).ok()["url"]
    page.goto(in_yen)
    expect(page.locator("#balance")).to_have_text("0 JPY")
    expect(page.locator("#notice")).to_be_empty()
    page.unroute_all(behavior="wait")
    page.goto(url)
    expect(page.locator("#notice")).to_have_text("Bet of 1.00 EUR placed on round 1.")
    assert len(sandbox.events("bet_placed")) == 1
    page.locator("#take-back").click()
    expect(page.locator("#notice")).to_have_text("Bet taken back.")
    expect(page.locator("#balance")).to_have_text("100.00 EUR")


def test_it_reconnects_and_refuses_to_mark_cards_that_the_log_lacks(page, sandbox):
    come_between(page, '"JH"', '"KH"')
    page.goto(seated(sandbox))
    expect(page.locator("#balance")).to_have_text("100.00 EUR")
    page.route("**/view", lambda route: route.abort())
    page.evaluate("cutView()")
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    sandbox.deal(sandbox.open())
    page.unroute("**/view")
    expect(page.locator("#mark")).to_have_text("✗ Does not verify: other cards were shown")
    expect(page.locator("#connection")).to_be_hidden()


def test_a_bad_link_says_what_is_wrong(page, sandbox):
    url = seated(sandbox)
    sandbox.deal(sandbox.open())
    other_key = (GOLDEN / "v1" / "verifier.pub").read_text().strip().replace("+", "%2B")
    for link, shown in (
        (f"{url}&key={other_key}", "Does not verify"),
        (url[:-4], "Your session has ended"),
        (url.replace("table=t", "table=none"), "This table does not exist"),
        (url.partition("#")[0], "names no table"),
    ):
        page.goto("about:blank")
        page.goto(link)
        expect(page.locator("body")).to_contain_text(shown)


@pytest.mark.parametrize(
    ("true", "false", "fault"),
    [
        ('"payout":195', '"payout":14', "the log has another payout"),
        ('"total":9', '"total":1', "another total was shown"),
        ('"JH"', '"KH"', "other cards were shown"),
        ('"winner":"banker"', '"winner":"player"', "another winner was shown"),
        (r"\"payout\":195", r"\"payout\":14", "the proof fails a check (root_mismatch)"),
    ],
)
def test_a_false_figure_in_a_frame_takes_the_mark_off_the_felt(page, sandbox, true, false, fault):
    come_between(page, true, false)
    page.goto(seated(sandbox))
    bet_on_banker(page, sandbox.open())
    sandbox.deal(1)
    expect(page.locator("#mark")).to_have_text(f"✗ Does not verify: {fault}")


def test_a_false_payout_in_the_history_takes_the_mark_off_the_felt(page, sandbox):
    def pay_less(route):
        route.fulfill(body=route.fetch().text().replace('"payout":195', '"payout":14'))

    page.route("**/players/ann/bets*", pay_less)
    url = seated(sandbox)
    sandbox.bet(sandbox.open(), "ann", {"banker": 100}).ok()
    sandbox.settled(sandbox.deal(1)["round"])
    page.goto(url)
    expect(page.locator("#mark")).to_have_text("✗ Does not verify: the log has another payout")
    page.unroute_all(behavior="wait")


def test_the_balance_follows_a_remote_wallet_that_pays_after_the_last_event(page, sandbox):
    with peers.wallet() as wallet:
        peers.connect(sandbox, wallet)
        sandbox.table(sandbox_seed="s1")
        session = {"player_id": "ann", "currency": "EUR", "table": "t", "wallet_token": "token"}
        sandbox.bet(sandbox.open(), "ann", {"banker": 100}, wallet_token="token").ok()
        pay, wallet.books.win = wallet.books.win, lambda _: "UNKNOWN"
        page.goto(sandbox.post("/sessions", session).ok()["url"])
        expect(page.locator("#balance")).to_have_text("999.00 EUR")
        sandbox.deal(1)
        expect(page.locator("#result")).to_contain_text("You are paid")
        wallet.books.win = pay
        expect(page.locator("#balance")).to_have_text("1,000.95 EUR")


def test_the_holder_of_the_shoe_sits_and_deals(page, sandbox):
    page.goto(seated(sandbox, seats=2))
    sandbox.open()
    for name in ("Sit", "Deal"):
        page.get_by_role("button", name=name).click()
    expect(page.locator("#result")).to_contain_text("Banker wins")


def test_the_demo_s_links_work_only_while_it_runs_and_only_listed_origins_embed_the_table(page, own_stack):
    class Casino(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{links["Play"]}"></iframe>'.encode())

        def log_message(self, *_):
            pass

    with peers.serving(ThreadingHTTPServer(("127.0.0.1", 0), Casino)) as casino:
        up = own_stack("--demo", SABOT_ALLOWED_ORIGINS=casino.url)
        until(lambda: "Audit:" in up.log.read_text())
        links = dict(re.findall(r"(Play|Audit): +(\S+)", up.log.read_text()))
        page.goto(casino.url)
        expect(page.frame_locator("iframe").locator("#balance")).to_have_text("10,000.00 FUN")
        expect(page.frame_locator("iframe").get_by_role("timer")).to_be_visible()
    auditor = Operator("", up.url, {"admin": links["Audit"].partition("key=")[2]}, "")
    until(lambda: auditor.events("bet_placed", "tables/demo"), every=0.2)
    assert auditor.get("//table").headers["Content-Security-Policy"].endswith(f"'self' {casino.url}")
    assert auditor.post("/tables/demo/pause").status == 403

    up.process.kill()
    plain = own_stack()
    guest = links["Play"].partition("token=")[2]
    for credential in (auditor.keys["admin"], guest):
        assert Operator("", plain.url, {"admin": credential}, "").get("/tables").status == 401
