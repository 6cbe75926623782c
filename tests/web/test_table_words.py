"""The catalogues of messages, and the page in each language."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sabot.errors import Code
from sabot.game.spots import MAIN_SPOTS, SPOTS
from sabot.web import pages
from tests.support.table_page import lay, link, seated, watched_page

pytestmark = pytest.mark.browser

SIDE_BETS = [spot for spot in SPOTS if spot not in MAIN_SPOTS]
STATIC = Path(pages.__file__).parent / "static"
LANGUAGES = ("en", "da", "fi")
# No call that a session may make is refused with these. Every other code needs a message.
STAFF_ONLY = {
    *("adjustment_not_found", "adjustment_closed", "shoe_not_live", "catching_up"),
    *("approval_not_found", "approval_needed", "approval_closed", "second_admin_needed"),
    *("audit_not_found", "audit_not_done", "too_many_audits", "key_not_found", "webhook_not_found"),
    *(
        "table_exists",
        "currency_exists",
        "edge_not_acknowledged",
        "round_not_voidable",
        "round_not_abandonable",
    ),
}
FACTS = {"spot": "tie", "amount": 50_000, "currency": "EUR", "coup": 50}


@pytest.fixture(scope="module")
def run(browser, stack):
    """Evaluates an expression in one language, with the exports of language.js and game-words.js in `w`."""
    with watched_page(browser) as page:
        page.goto(f"{stack.url}/table")
        expect(page.locator("#curtain")).to_contain_text("names no table")

        def evaluate(lang, expression, given=None):
            return page.evaluate(
                f"""async ([lang, given]) => {{
                  const load = (name) => import(`/static/common/${{name}}.js`);
                  const w = {{ ...await load("language"), ...await load("game-words") }};
                  await w.useLanguage(lang);
                  w.useCurrencies({{ EUR: 2, DKK: 2, JPY: 0, MBTC: 5, XBT: 8 }});
                  return {expression};
                }}""",
                [lang, given],
            )

        yield evaluate


@pytest.fixture(scope="module")
def catalogues(run):
    return {lang: run(lang, "(await import(`/static/words/${lang}/index.js`)).default") for lang in LANGUAGES}


def placeholders(message):
    forms = [message] if isinstance(message, str) else [message["other"]]
    return {name for form in forms for name in re.findall(r"\{(\w+)\}", form)}


def test_each_language_has_every_message_once_with_the_same_placeholders(catalogues):
    english = {code: placeholders(message) for code, message in catalogues["en"].items()}
    for lang, catalogue in catalogues.items():
        assert {code: placeholders(message) for code, message in catalogue.items()} == english, lang
        written = [
            code
            for file in (STATIC / "words" / lang).iterdir()
            for code in re.findall(r'^  "([^"]+)":', file.read_text(), re.M)
        ]
        assert sorted(written) == sorted(catalogue), lang
        for code, message in catalogue.items():
            assert isinstance(message, str) or placeholders(message["one"]) <= english[code], (lang, code)


def test_the_pages_use_every_message_and_no_other(catalogues):
    files = [file for folder in ("table", "bet", "common") for file in (STATIC / folder).rglob("*")]
    source = "".join(file.read_text() for file in files if file.suffix in (".js", ".html"))
    codes = set(catalogues["en"])
    areas = "|".join({code.partition(".")[0] for code in codes})
    named = set(re.findall(rf'"((?:{areas})\.[\w.-]+)"', source))
    named |= set(re.findall(r'(?:\bt\(|data-text=|data-label=)"([^"]+)"', source))
    families = tuple(re.findall(rf"`((?:{areas})\.[\w.]*)\$\{{", source))
    assert named - codes == set()
    assert {code for code in codes - named if not code.startswith(families)} == set()
    assert [family for family in families if not any(code.startswith(family) for code in codes)] == []


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_refusal_that_a_session_can_get_and_every_spot_has_words(run, catalogues, lang):
    codes = sorted(set(map(str, Code)) - STAFF_ONLY)
    words = run(
        lang,
        "given.codes.map((code) => w.refusalOf({ code, facts: given.facts }))",
        {"codes": codes, "facts": FACTS},
    )
    other = catalogues[lang]["refusal.other"]
    assert [code for code, text in zip(codes, words, strict=True) if text == other or "50000" in text] == []
    ours = {"other", "no_answer", "technical", "busy", "down", "not_found"}
    assert {code.removeprefix("refusal.") for code in catalogues[lang] if code.startswith("refusal.")} <= {
        *codes,
        *ours,
    }
    assert len(set(run(lang, "given.map(w.spotName)", SIDE_BETS))) == len(SIDE_BETS)


@pytest.mark.parametrize(
    ("lang", "minor", "currency", "written"),
    [
        ("en", 123_456, "EUR", "1,234.56 EUR"),
        ("da", 123_456, "DKK", "1.234,56 kr."),
        ("fi-FI", -123_456, "EUR", "\N{MINUS SIGN}1 234,56 €"),
        ("sv", 5, "JPY", "5 JPY"),
        ("da_DK", 123_456, "MBTC", "1,23456 MBTC"),
        ("en", 2**53 - 1, "XBT", "90,071,992.54740991 XBT"),
    ],
)
def test_money_is_exact_and_written_the_local_way(run, lang, minor, currency, written):
    assert run(lang, "w.money(...given)", [minor, currency]).replace("\xa0", " ") == written


@pytest.mark.parametrize(
    ("lang", "written"),
    [("en", r"1 Feb 2100, 15:30"), ("da", r"1\. feb\. 2100\D+15\.30"), ("fi", r"1\.2\.2100\D+15\.30")],
)
def test_dates_are_written_the_local_way(run, lang, written):
    assert re.fullmatch(written, run(lang, "w.dateTime(Date.UTC(2100, 1, 1, 15, 30), { timeZone: 'UTC' })"))


def test_the_launch_chooses_the_language(page, sandbox):
    seated(sandbox)
    sandbox.open()
    page.goto(link(sandbox, lang="fi-FI"))
    lay(page, "banker")
    page.get_by_role("button", name="Panosta 1,00").click()
    expect(page.locator("#balance")).to_have_text("99,00 €")
    sandbox.deal(1)
    expect(page.locator("#result")).to_contain_text("Pankki voittaa")
    expect(page.locator("html")).to_have_attribute("lang", "fi")
    page.goto(link(sandbox, lang="da"))
    expect(page.locator("#result")).to_contain_text("Du får udbetalt 1,95 €")
    expect(page.locator("html")).to_have_attribute("lang", "da")
