"""The table page, as a player uses it."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=20_000)

PHONE = {"width": 360, "height": 740}
# Other timers must run, or the page could not send a request again after a busy server refused it.
_HOLDING = """{
  const realSetTimeout = setTimeout;
  let held = [];
  window.setTimeout = (run, ms) =>
    held && new Error().stack.includes("/dealer.js") ? void held.push(run) : realSetTimeout(run, ms);
  window.releaseDealer = () => {
    held.forEach((run) => realSetTimeout(run));
    held = null;
  };
}"""


@contextmanager
def watched_page(browser, **options):
    """A page in a browser profile of its own. An uncaught error or a breach of the policy fails the test."""
    with browser.new_context(**{"viewport": PHONE, "reduced_motion": "reduce", **options}) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("console", lambda message: "Policy" in message.text and errors.append(message.text))
        yield context.new_page()
        assert errors == [], errors


def hold_the_dealer(page):
    """In pages opened from now on, the dealer's pauses last until the returned function is called."""
    page.add_init_script(_HOLDING)
    return lambda: page.evaluate("releaseDealer()")


def link(api, player="ann", table="t", currency="EUR", **more):
    return api.post("/sessions", {"player_id": player, "currency": currency, "table": table, **more}).ok()[
        "url"
    ]


def seated(api, **settings):
    """Ann's link, with 100.00 EUR. Banker wins the first coup 9 to 6, and Player has a pair."""
    api.table(**{"sandbox_seed": "s1", "rules": {"side_bets": ["player_pair"]}, **settings})
    api.deposit("ann", 10_000)
    return link(api)


def press(page, name, role="button"):
    page.get_by_role(role, name=re.compile(name)).first.focus()
    page.keyboard.press("Space")


def lay(page, *spots):
    """Lay the chosen chip on each spot, once the spot takes chips."""
    for spot in spots:
        page.locator(f"[data-spot={spot}][aria-disabled=false]").click()


def bet_on_banker(page, number):
    lay(page, "banker")
    page.locator("#place").click()
    expect(page.locator("#notice")).to_have_text(f"Bet of 1.00 EUR placed on round {number}.")


def choose(page, chip):
    page.get_by_role("radio", name=f"{chip} EUR", exact=True).check()


def stakes(page, state):
    """The chips on the spots that are `laid`, `sending` or `placed`, from left to right."""
    return page.locator(f".stake.{state}")
