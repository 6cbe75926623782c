"""Re-signed forgeries of the cashier, the house stream and several streams at once, in both verifiers."""

import json

import pytest

from sabot.house.currencies import EXPONENTS
from sabot.house.wallet import transaction_id
from sabot.table.days import DAY_MS
from tests.support.api import audit
from tests.support.books import ADMIN, AUDITOR, INTEGRATOR, WALLET, Books, as_json, signed
from tests.support.browser import chromium
from tests.support.logs import KEY
from tests.support.verifier import load_modules

_SCRIPT = """async ([streams, isWhole]) => {
    const [{ Books }, { Report }] = await Promise.all([import("/books.js"), import("/report.js")]);
    const report = new Report();
    const books = new Books(report);
    let latest = 0;
    for (const [name, events] of JSON.parse(streams)) {
        report.origin = `test/casino/1/${name}`;
        for (const event of events) {
            [report.seq, latest] = [event.seq, Math.max(latest, event.at)];
            await books.see(name, event);
        }
    }
    await books.finish({ listsWhole: () => isWhole, hasPeriod: false });
    report.judgeDebts(latest);
    return JSON.stringify([report.findings, report.unchecked]);
}"""


@pytest.fixture(scope="module")
def call():
    with chromium() as browser:
        yield load_modules(browser)


def in_python(streams, is_whole):
    report = audit(KEY, *signed(streams, is_whole))
    pending = [(gap.routine, gap.at_stake) for gap in report.unchecked if gap.code == "transfer_pending"]
    return {(each.code, each.stream, each.seq) for each in report.findings}, pending


def in_browser(call, streams, is_whole):
    findings, gaps = json.loads(call(_SCRIPT, [as_json(streams), is_whole]))
    pending = [(gap["routine"], gap["atStake"]) for gap in gaps if gap["code"] == "transfer_pending"]
    return {(each["code"], each["stream"], each["seq"]) for each in findings}, pending


def limit(b, kind, most):
    b.protect(b.start, limits={"EUR": {kind: {"week": most}}})


def lost_on_first_coup(b):
    return 100 - b.table.the("bet_settled", round=2)["data"]["payout"]


def adjust(b, at, bet=None, **more):
    b.transfer(at, "balance_adjusted", 5, bet=bet or b.bets[2]["data"]["bet"], reason="sorry", **more)


def exclude_then(b, **after):
    b.protect(b.end, excluded_until=b.end + 9)
    b.protect(b.end + 1, {"excluded_until": b.end + 9}, **after)


def use_revoked_key(b, after_ms):
    b.administer(b.end, "key_revoked", key_id=INTEGRATOR, expires_at=b.end)
    b.transfer(b.end + after_ms, "money_deposited", 1, INTEGRATOR)


def revive_key(b):
    for at in (b.end, b.end + 400_000):
        b.administer(at, "key_revoked", key_id=AUDITOR, expires_at=at)


def add_currency_and_deposit(b, after_ms):
    b.administer(b.end + 1, "currency_added", currency="FUN", exponent=0)
    b.transfer(b.end + 1 + after_ms, "money_deposited", 1, currency="FUN")


def send_nothing(b):
    credit = b.cashier.the("credit_queued", call="win")
    b.transfer(credit["at"] - 1, "money_withdrawn", credit["data"]["amount"])
    b.cashier[-1]["at"], credit["at"] = credit["at"], credit["at"] + 1
    credit["data"]["amount"] = 0


def refund_as_win(b):
    win = transaction_id(b.bets[1]["data"]["bet"], "win")
    b.cashier.change("credit_queued", {"bet": b.bets[1]["data"]["bet"]}, call="win", transaction=win)
    b.cashier.change("transfer_closed", {"bet": b.bets[1]["data"]["bet"]}, transaction=win)


def debit_without_bet(b, kinds=("debit_requested", "debit_received")):
    for kind in kinds:
        other = {"bet": "f" * 32, "transaction": transaction_id("f" * 32, "bet")}
        b.log(b.end, kind, **b.cashier.the(kind)["data"] | other)


def wait(b, ms):
    b.administer(b.end + ms, "play_suspended")


# For each case: whether the operator has a remote wallet, the edit, and the code that it must be given.
CASES = {
    "honest": (False, lambda b: None, None),
    "honest and remote": (True, lambda b: None, None),
    "excluded": (False, lambda b: b.protect(b.start + 1, excluded_until=b.end), "protection_ignored"),
    "excluded in the bet's millisecond": (False, lambda b: b.protect(b.bets[3]["at"], suspended=True), None),
    "suspended just before": (
        False,
        lambda b: b.protect(b.bets[3]["at"] - 1, suspended=True),
        "protection_ignored",
    ),
    "exclusion over": (False, lambda b: b.protect(b.start + 1, excluded_until=b.bets[0]["at"]), None),
    "deposit while excluded": (
        False,
        lambda b: b.protect(b.start - 1, excluded_until=b.start + 1),
        "protection_ignored",
    ),
    "play suspended": (False, lambda b: b.administer(b.start, "play_suspended"), "protection_ignored"),
    "refunds leave room under a limit": (False, lambda b: limit(b, "stake", 200), None),
    "stake limit": (True, lambda b: limit(b, "stake", 199), "protection_ignored"),
    "payouts leave room": (False, lambda b: limit(b, "loss", 100 + lost_on_first_coup(b)), None),
    "loss limit": (False, lambda b: limit(b, "loss", 99 + lost_on_first_coup(b)), "protection_ignored"),
    "exclusion shortened": (False, lambda b: exclude_then(b, excluded_until=b.end + 8), "protection_ignored"),
    "wrong before": (False, lambda b: b.protect(b.end, {"suspended": True}), "wrong_setting"),
    "integrator suspends": (
        False,
        lambda b: b.protect(b.end, by=INTEGRATOR, suspended=True),
        "wrong_authority",
    ),
    "auditor deposits": (
        False,
        lambda b: b.transfer(b.end, "money_deposited", 1, AUDITOR),
        "wrong_authority",
    ),
    "void by no key": (False, lambda b: b.table.change("round_voided", {}, by="d" * 16), "wrong_authority"),
    "request under way at a revocation": (False, lambda b: use_revoked_key(b, 2000), None),
    "revoked key": (False, lambda b: use_revoked_key(b, 300_001), "wrong_authority"),
    "revived key": (False, revive_key, "wrong_setting"),
    "key id": (
        False,
        lambda b: b.house.change("key_issued", {"role": "auditor"}, key_id="d" * 16),
        "wrong_setting",
    ),
    "another operator": (
        False,
        lambda b: b.house.change("operator_created", {}, operator="x"),
        "wrong_setting",
    ),
    "amount not asked for": (
        False,
        lambda b: b.cashier.change("money_deposited", {}, amount=999),
        "wrong_request",
    ),
    "adjustment": (False, lambda b: adjust(b, b.end), None),
    "adjustment before its bet": (False, lambda b: adjust(b, b.start), "wrong_adjustment"),
    "adjustment of no bet": (False, lambda b: adjust(b, b.end, "f" * 32), "wrong_adjustment"),
    "adjustment to another player": (False, lambda b: adjust(b, b.end, player_id="bo"), "wrong_adjustment"),
    "added currency": (False, lambda b: add_currency_and_deposit(b, 0), None),
    "unknown currency": (False, lambda b: add_currency_and_deposit(b, -1), "wrong_setting"),
    "hidden change of rules": (False, lambda b: b.house.drop("table_reconfigured"), "wrong_setting"),
    "change told otherwise": (
        False,
        lambda b: b.house.the("table_reconfigured")["data"]["before"].update(limits={"min": 2}),
        "wrong_setting",
    ),
    "wallet after a deposit": (
        False,
        lambda b: b.administer(b.end, "wallet_configured", **WALLET),
        "wrong_transfer",
    ),
    "no wallet": (True, lambda b: b.house.drop("wallet_configured"), "wrong_transfer"),
    "win withdrawn": (True, send_nothing, "wrong_transfer"),
    "refund as a win": (True, refund_as_win, "wrong_transfer"),
    "debit without a bet": (True, debit_without_bet, "wrong_transfer"),
    "debit for another round": (
        True,
        lambda b: b.cashier.change("debit_requested", {}, round=9),
        "wrong_transfer",
    ),
    "never sent": (True, lambda b: b.cashier.change("transfer_closed", {}, sent=False), "wrong_transfer"),
    "closed by hand": (
        True,
        lambda b: b.cashier.change("transfer_closed", {}, sent=False, by=ADMIN, reason="paid"),
        None,
    ),
    "another id closed": (
        True,
        lambda b: b.cashier.change("transfer_closed", {}, transaction="x"),
        "wrong_transfer",
    ),
    "debit forgotten": (
        True,
        lambda b: (debit_without_bet(b, ["debit_requested"]), wait(b, DAY_MS + 1)),
        "transfer_overdue",
    ),
}


def edited(name):
    is_remote, edit, _ = CASES[name]
    edit(books := Books(is_remote))
    return books.streams()


@pytest.mark.parametrize("name", CASES)
def test_a_log_passes_only_if_an_honest_server_could_have_written_it(name):
    findings, _ = in_python(edited(name), True)
    assert {code for code, _, _ in findings} - {"round_overdue"} == {CASES[name][2]} - {None}


@pytest.mark.browser
@pytest.mark.parametrize("is_whole", [True, False])
def test_the_browser_finds_the_same_at_the_same_events(call, is_whole):
    for name in CASES:
        assert in_browser(call, streams := edited(name), is_whole) == in_python(streams, is_whole), name


@pytest.mark.parametrize("is_remote", [False, True])
def test_an_honest_stream_that_was_exported_earlier_accuses_nobody(is_remote):
    books = Books(is_remote)
    books.protect(books.start + 1, suspended=True)
    books.protect(books.start + 2, {"suspended": True}, limits={"EUR": {"loss": {"day": 110}}})
    for name, events in (streams := books.streams()).items():
        for size in range(0, len(events), 3 if name == "table/t" else 1):
            assert in_python(streams | {name: events[:size]}, False)[0] == set(), (name, size)


@pytest.mark.parametrize(("waited_ms", "is_routine"), [(400_000, True), (2 * DAY_MS, False)])
def test_a_wallet_that_does_not_answer_is_a_gap_and_no_finding(waited_ms, is_routine):
    books = Books(is_remote=True)
    books.cashier.drop("transfer_closed")
    wait(books, waited_ms)
    assert in_python(books.streams(), True) == (set(), [(is_routine, {"EUR": 100})])


@pytest.mark.parametrize("is_sandbox", [False, True])
def test_only_a_sandbox_operator_has_sandbox_tables(is_sandbox):
    books = Books()
    books.table.change("table_opened", {}, sandbox_seed="seed")
    books.house.change("operator_created", {}, sandbox=is_sandbox)
    findings, _ = in_python(books.streams(), True)
    assert (("wrong_setting", "test/casino/1/table/t", 1) in findings) != is_sandbox


@pytest.mark.browser
def test_both_verifiers_know_the_same_currencies(call):
    assert call('async () => [...(await import("/currencies.js")).ISO_CURRENCIES]') == sorted(EXPONENTS)
