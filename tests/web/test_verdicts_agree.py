"""Both verifiers, on honest files that were mixed, or edited by someone who has no key."""

import json

import pytest

from sabot import canonical
from sabot.app.history import proofs
from sabot.app.history.operator_zip import export_operator
from sabot.cli.inputs import audit_files
from tests.support.browser import chromium
from tests.support.verifier import GOLDEN_KEY, V1, load_modules, verify_folders

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Returns, once the two agree: whether it passes strict, and each finding's code and `attributable`."""

    def judge(files, key):
        folder = tmp_path_factory.mktemp("given")
        for name, content in files.items():
            (folder / name).write_bytes(content)
        report = audit_files([str(folder / name) for name in files], [str(key).strip()]).report
        (result,) = verify_folders(call, [files], key)
        outcome = report.passes(strict=True), {(each.code, each.attributable) for each in report.findings}
        found = {(each["code"], each["attributable"]) for each in result["findings"]}
        assert (result["strict"] == "pass", found) == outcome
        return outcome

    with chromium() as browser:
        call = load_modules(browser)
        yield judge


@pytest.mark.parametrize(
    ("old", "new"), [("card_drawn", "card_drown"), ('{"at"', '{at"'), ('"decks"', '"packs"')]
)
def test_an_edited_line_in_a_proof_does_not_accuse_the_house(both, old, new):
    proof = json.loads((V1 / "coup.json").read_bytes())
    proven = next(each for each in proof["events"] if old in each["line"])
    proven["line"] = proven["line"].replace(old, new)
    assert both({"coup.json": json.dumps(proof).encode()}, GOLDEN_KEY) == (
        False,
        {("malformed_event", False)},
    )


def test_a_proof_passes_strict_only_beside_an_export_that_reaches_it(both, desk):
    desk.table()
    for player in ("ann", "bo"):
        desk.deposit(player, 10_000)
    key, early = desk.service.signer.verifier_key, b"".join(desk.do(export_operator))
    bet = desk.play(1)[0].bet
    proof, late = canonical.encode(desk.do(proofs.coup, "t", 1, bet)), b"".join(desk.do(export_operator))
    assert both({"all.zip": late, "coup.json": proof}, key) == (True, set())
    assert both({"all.zip": early, "coup.json": proof}, key) == (False, set())


def test_a_later_export_of_one_table_does_not_accuse_the_house(both, desk):
    desk.table()
    desk.deposit("ann", 10_000)
    early = b"".join(desk.do(export_operator))
    for player in ("ann", "bo"):
        desk.deposit(player, 10_000)
    desk.play(1)
    files = {"all.zip": early, "later.jsonl": desk.exports()["table/t"]}
    assert both(files, desk.service.signer.verifier_key) == (False, set())
