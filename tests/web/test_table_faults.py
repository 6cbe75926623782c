"""What goes wrong around a player: frames, lost connections, refusals, limits, small screens and wrong clocks."""

import re

import pytest
from playwright.sync_api import expect

from sabot.game.spots import MAIN_SPOTS, SPOTS
from sabot.store.keyspace import Keys
from tests.support import peers
from tests.support.table_page import bet_on_banker, choose, lay, link, seated, stakes
from tests.support.waiting import until

pytestmark = pytest.mark.browser

SIDE_BETS = [spot for spot in SPOTS if spot not in MAIN_SPOTS]
FAR_OFF = 4_102_488_000_000  # Noon UTC on 1 January 2100.
# Playwright loses its hold on frames that come back from the cache, so these go through the casino's page.
BALANCES = """[...document.querySelectorAll("iframe")]
  .map((frame) => frame.contentDocument.getElementById("balance")?.textContent)"""
# Names each control that is off the screen, is under something else, or is too small for its words.
OUT_OF_VIEW = """() => [
  ...document.querySelectorAll(".spot, .chip, #actions button, nav button"),
].filter((each) => {
  const { left, top, right, bottom, width, height } = each.getBoundingClientRect();
  if (each.matches("nav button") && !width) return false;
  const points = [[0.5, 0.5], [0.5, 0.1], [0.5, 0.9], [0.1, 0.5], [0.9, 0.5]];
  const topAt = ([x, y]) => document.elementFromPoint(left + x * width, top + y * height);
  const isOnTop = points.every((point) => each.contains(topAt(point)));
  const fits = (each.querySelector("b")?.scrollWidth ?? 0) <= width && Math.min(width, height) >= 24;
  return !(isOnTop && fits && left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight);
}).map((each) => each.id || each.textContent)"""


def notice(page):
    return page.locator("#notice")


def test_two_frames_keep_their_own_players_through_a_reload_and_the_back_forward_cache(page, sandbox):
    links = [seated(sandbox), link(sandbox, "bob")]
    sandbox.deposit("bob", 5_000)
    sandbox.open()
    frames = "".join(f'<iframe width="360" height="600" src="{each}"></iframe>' for each in links)
    page.route("**/casino", lambda route: route.fulfill(content_type="text/html", body=frames))
    page.route("**/away", lambda route: route.fulfill(content_type="text/html", body="<title>away</title>"))

    def shown(*balances):
        until(lambda: page.evaluate(BALANCES) == [f"{each}\xa0EUR" for each in balances])

    page.goto(f"{sandbox.url}/casino")
    shown("100.00", "50.00")
    ann = page.main_frame.child_frames[0]
    with ann.expect_navigation():
        ann.evaluate("location.reload()")
    bet_on_banker(ann, 1)
    shown("99.00", "50.00")

    def comes_back_from_the_cache():
        page.evaluate("addEventListener('pageshow', (event) => (window.wasCached = event.persisted))")
        page.goto(f"{sandbox.url}/away")
        sandbox.deposit("ann", 100).ok()
        page.go_back(wait_until="commit")
        shown(f"{sandbox.balance('ann') / 100:.2f}", "50.00")
        return page.evaluate("window.wasCached")

    # Chromium does not keep a page that is slow to freeze, or when memory is short.
    assert any(comes_back_from_the_cache() for _ in range(4))


def test_back_returns_to_the_player_of_the_earlier_link(page, sandbox):
    page.goto(seated(sandbox))
    expect(page.locator("#balance")).to_have_text("100.00 EUR")
    page.goto(link(sandbox, "bob"))
    expect(page.locator("#balance")).to_have_text("0.00 EUR")
    page.go_back()
    expect(page.locator("#balance")).to_have_text("100.00 EUR")


def test_a_bet_that_cannot_be_taken_back_is_said_to_stand(page, sandbox):
    url = seated(sandbox, rules={}, limits={"max_loss": 1_000})
    sandbox.deposit("bob", 10_000)
    sandbox.bet(sandbox.open(), "ann", {"player": 1_000}).ok()
    sandbox.bet(1, "bob", {"banker": 2_000}).ok()
    sandbox.bet(1, "ann", {"tie": 100}).ok()
    page.goto(url)
    expect(stakes(page, "placed")).to_have_text(["10", "1"])
    page.locator("#take-back").click()
    expect(notice(page)).to_have_text(
        "Your bet of 10.00 EUR on Player stands. The table's limit for this round would be passed."
    )
    expect(stakes(page, "placed")).to_have_text(["10"])


@pytest.mark.parametrize(("answer", "placed"), [("Send the bet", 1), ("Do not send it", 0)])
def test_an_unanswered_bet_looks_its_own_way_and_a_new_session_asks_before_sending_it(
    page, sandbox, answer, placed
):
    page.goto(seated(sandbox))
    sandbox.open()
    page.route("**/rounds/1/bets", lambda route: route.abort())
    lay(page, "banker")
    page.locator("#place").click()
    expect(notice(page)).to_contain_text("No answer yet")
    lay(page, "banker")
    expect(page.get_by_role("img", name="1.00 EUR sent, no answer yet")).to_be_visible()
    looks = page.locator(".stake").evaluate_all(
        "all => all.map((each) => getComputedStyle(each).backgroundColor)"
    )
    assert len(set(looks)) == 2

    page.route("**/rounds/1/bets", lambda route: route.fulfill(status=401, json={"code": "unauthorized"}))
    expect(page.locator("#curtain")).to_contain_text("Your session has ended")
    page.unroute_all(behavior="wait")
    page.goto(link(sandbox))
    expect(page.get_by_role("dialog")).to_contain_text("1.00 EUR on Banker")
    assert sandbox.events("bet_placed") == []
    page.get_by_role("button", name=answer).click()
    expect(notice(page)).to_contain_text("placed on round 1" if placed else "Not sent again")
    assert len(sandbox.events("bet_placed")) == placed


def test_a_refusal_gives_money_and_the_spot_keeps_the_chips_and_outlasts_the_round(page, sandbox):
    page.goto(seated(sandbox, limits={"min": 5_000, "max": 50_000}))
    sandbox.open()
    lay(page, "banker", "tie")
    sandbox.post("/players/ann/limits", {"currency": "EUR", "stake": {"day": 5_000}}).ok()
    page.locator("#place").click()
    refused = re.compile(
        r"^Not placed\. This would pass your daily stake limit of 50\.00\sEUR\. It starts afresh on \d"
    )
    expect(notice(page)).to_have_text(refused)
    sandbox.deal(1)
    sandbox.open()
    expect(page.locator("#result")).to_contain_text("Round 1:")
    expect(page.locator("#phase")).to_have_text("Place your bets")
    expect(notice(page)).to_have_text(refused)
    expect(stakes(page, "laid")).to_have_text(["50", "50"])
    choose(page, "500.00")
    lay(page, "tie")
    expect(notice(page)).to_have_text("The most you can bet on Tie is 500.00 EUR.")


def test_a_remote_wallet_s_refusals_are_in_plain_words(page, sandbox):
    with peers.wallet() as wallet:
        peers.connect(sandbox, wallet)
        sandbox.table()
        sandbox.open()
        page.goto(link(sandbox, wallet_token="token"))
        lay(page, "banker")
        for status, words in {
            "NOT_ENOUGH_MONEY": "Your balance does not cover this bet.",
            "LIMIT_REACHED": "This bet would pass a limit on your casino account.",
            "TOKEN_EXPIRED": "You are no longer signed in at the casino. Sign in and open the game again.",
            "USER_DISABLED": "Your casino account is blocked. Please contact the casino.",
        }.items():
            wallet.books.bet = lambda _, status=status: status
            page.locator("#place").click()
            expect(notice(page)).to_have_text(f"Not placed. {words}")
            expect(stakes(page, "laid")).to_have_text(["1"])


def test_a_player_who_cannot_bet_is_told_why_and_until_when(page, sandbox):
    url, bar = seated(sandbox, seats=2, limits={"min": 100}), page.locator("#bar")
    sandbox.open()
    page.goto(url)
    expect(bar).to_have_text("You need a seat to bet at this table.")
    page.get_by_role("button", name="Sit").click()
    bet_on_banker(page, 1)
    sandbox.post("/play/suspend", {"reason": "test"}).ok()
    expect(bar).to_contain_text("stopped all play until further notice")
    sandbox.post("/play/resume", {"reason": "test"}).ok()
    expect(page.locator("#phase")).to_have_text("Place your bets")
    for path, body, words in (
        (
            "limits",
            {"currency": "EUR", "stake": {"month": 150}},
            r"monthly stake limit of 1\.50\sEUR .* afresh on \d",
        ),
        ("suspend", {"reason": "test"}, "suspended your play until further notice"),
        ("exclusion", {"until": FAR_OFF}, r"excluded from play until 1 Jan 2100, \d"),
    ):
        sandbox.post(f"/players/ann/{path}", body).ok()
        page.reload()
        expect(bar).to_have_text(re.compile(words))
        expect(page.locator("#phase")).to_have_text("You cannot bet now")
        expect(page.locator("[data-spot=banker]")).to_be_disabled()


def test_a_chip_below_a_minimum_is_not_raised_and_every_minimum_can_be_bet(page, sandbox):
    page.goto(seated(sandbox, limits={"min": 500, "spots": {"banker": {"min": 2_500}, "tie": {"min": 100}}}))
    sandbox.open()
    lay(page, "banker")
    page.locator("#place").click()
    expect(notice(page)).to_have_text("The least you can bet on Banker is 25.00 EUR.")
    expect(stakes(page, "laid")).to_have_text(["5"])
    lay(page, *["banker"] * 4)
    choose(page, "1.00")
    lay(page, "tie")
    page.locator("#place").click()
    expect(notice(page)).to_contain_text("placed on round 1")
    assert [each["data"]["wagers"] for each in sandbox.events("bet_placed")] == [
        {"banker": 2_500, "tie": 100}
    ]


def test_repeat_works_in_a_new_page_adds_to_the_chips_and_names_a_closed_spot_and_double_doubles(
    page, sandbox
):
    url = seated(sandbox, rules={"side_bets": ["player_pair"], "last_coups": {"player_pair": 1}})
    sandbox.bet(sandbox.open(), "ann", {"banker": 500, "player_pair": 100}).ok()
    sandbox.settled(sandbox.deal(1)["round"])
    sandbox.open()
    page.goto(url)
    lay(page, "tie", "banker")
    page.locator("#repeat").click()
    expect(stakes(page, "laid")).to_have_text(["1", "6"])
    expect(notice(page)).to_have_text("Player pair is closed after round 1 of a shoe.")
    page.locator("#double").click()
    expect(stakes(page, "laid")).to_have_text(["2", "12"])
    page.locator("#undo").click()
    expect(stakes(page, "laid")).to_have_text(["1", "6"])


def test_a_seat_is_held_while_its_player_watches_and_is_freed_after_they_leave(page, sandbox, stack):
    holds = Keys(sandbox.name).seat_holds("t")

    def end_hold_in(ms):
        """Stands in for two minutes of waiting. Returns the hold as it is stored."""
        hold = f"120 {stack.service.store.now_ms(sandbox.name) + ms}".encode()
        stack.redis.hset(holds, "ann", hold)
        return hold

    page.goto(seated(sandbox, seats=1))
    page.get_by_role("button", name="Sit").click()
    expect(page.locator("#seats")).to_contain_text("Seat 1")
    assert stack.redis.hget(holds, "ann").startswith(b"120 ")
    half_spent = end_hold_in(60_000)
    until(lambda: stack.redis.hget(holds, "ann") != half_spent)
    page.goto("about:blank")
    until(lambda: end_hold_in(0) and not sandbox.get("/tables/t").ok()["seats"][0]["taken"])


@pytest.mark.parametrize(("side_bets", "lang"), [(4, "da"), (10, "fi"), (len(SIDE_BETS), "fi")])
def test_every_spot_and_chip_is_in_view_on_small_screens_and_with_large_text(page, sandbox, side_bets, lang):
    url = seated(sandbox, rules={"side_bets": SIDE_BETS[:side_bets]})
    sandbox.bet(sandbox.open(), "ann", {"banker": 500, "tie": 100}).ok()
    sandbox.settled(sandbox.deal(1)["round"])
    sandbox.open()
    page.goto(f"{url}&lang={lang}")
    # The felt is at its fullest with a payout and its mark.
    expect(page.locator(".return")).to_be_visible()
    expect(page.locator("#mark .verified")).to_be_visible()
    lay(page, "banker", "player_pair")
    for text_px in (16, 32):
        page.evaluate("(px) => (document.documentElement.style.fontSize = `${px}px`)", text_px)
        for width, height in ((844, 340), (375, 553), (960, 540), (1366, 768)):
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(OUT_OF_VIEW) == [], (width, height, text_px)


def test_seven_tables_in_one_browser_all_take_bets_and_follow_the_play(page, sandbox):
    sandbox.deposit("ann", 10_000)
    pages = {f"t{number}": page.context.new_page() for number in range(7)}
    for table, each in pages.items():
        sandbox.table(table, sandbox_seed="s1")
        sandbox.open(table)
        each.goto(link(sandbox, table=table))
    for each in pages.values():
        bet_on_banker(each, 1)
    for table in pages:
        sandbox.deal(1, table)
    for each in pages.values():
        expect(each.locator("#result")).to_contain_text("You are paid 1.95 EUR")
        expect(each.locator("#connection")).to_be_hidden()


def test_play_goes_on_when_the_device_s_clock_moves_and_after_it_sleeps(page, sandbox):
    page.goto(seated(sandbox, betting_seconds=3_600))
    timer = page.get_by_role("timer")
    expect(timer).to_have_text(re.compile(r"^3\d{3}$"))
    # Until the server answers, nothing can correct a page that trusts the device.
    session = sandbox.session("ann").get("/session").ok()
    page.route("**/session", lambda route: route.abort())
    with page.expect_request("**/session"):
        page.evaluate("() => { const real = Date.now; Date.now = () => real() + 7_200_000; }")
    bet_on_banker(page, 1)
    # To the page, a sleep is the same jump. This time the server says that 40 minutes have passed.
    page.route("**/session", lambda route: route.fulfill(json=session | {"now": session["now"] + 2_400_000}))
    expect(timer).to_have_text(re.compile(r"^1\d{3}$"))


def test_a_push_and_a_void_are_returned_and_a_bet_in_another_currency_shows_its_own(page, sandbox):
    page.goto(seated(sandbox, sandbox_seed="s3", limits={"other_currencies": {"JPY": {}}}))
    sandbox.deposit("ann", 1_000, "JPY")
    bet_on_banker(page, sandbox.open())
    sandbox.bet(1, "ann", {"tie": 100}, currency="JPY").ok()
    sandbox.deal(1)
    expect(page.locator("#result")).to_have_text(
        "Round 1: Tie at 6 · Your stake of 1.00 EUR is returned · You are paid 900 JPY"
    )
    expect(page.locator("[data-spot=banker] small")).to_have_text("Returned 1.00")
    bet_on_banker(page, sandbox.open())
    sandbox.post("/tables/t/rounds/2/void", {"reason": "test", "public_reason": "maintenance"}).ok()
    expect(page.locator("#result")).to_have_text(
        "Round 2: Called off: maintenance · Your stake of 1.00 EUR is returned"
    )
