"""A case file carries the cosignatures of its lines, from the server and from exports, to both verifiers."""

import json
from contextlib import closing
from io import BufferedReader, BytesIO

import pytest

from sabot import canonical
from sabot.app.history import cases, exports
from sabot.audit.explain.papers import read_paper
from sabot.auditor.scratch import DiskScratch
from sabot.log.cosignatures import Cosigner, Witnesses, WitnessKey
from sabot.log.papers import open_paper
from tests.support.browser import chromium
from tests.support.processes import sabot
from tests.support.verifier import load_modules

pytestmark = pytest.mark.browser

IN_BROWSER = """async ([text, key, witnesses]) => {
    const { witnessedUntil, findings, unchecked } = await m.verifyFile(new Blob([text]), key, { witnesses });
    const gaps = unchecked.filter(({ code }) => code === "not_witnessed");
    return [Boolean(witnessedUntil), findings.map(({ attributable }) => attributable), gaps.length];
}"""
WITNESSED, NOT_WITNESSED, DAMAGED = [True, [], 0], [False, [], 1], [False, [False], 0]


def test_a_case_is_witnessed_only_by_a_true_cosignature_of_an_anchor_that_holds_it(house, witness, tmp_path):
    key, bet = house.service.signer.verifier_key, house.play(2)[0].bet

    def case():
        return json.loads(canonical.encode(house.do(cases.make_case, bet, False)))

    too_early = case()
    house.witness()
    house.play(1)
    house.witness()
    logs = house.exports() | {"anchors": b"".join(house.do(exports.export, "anchors"))}
    for number, content in enumerate(logs.values()):
        (tmp_path / f"{number}.jsonl").write_bytes(content)
    made = sabot(
        "case", *tmp_path.glob("*.jsonl"), "--bet", bet, "--key", key, "--out", tmp_path / "case.json"
    )
    assert made.returncode == 0, made.stderr

    def changed(change):
        change((paper := case())["witnessed"][0])
        return paper

    def flip(text):
        return text[:-20] + ("A" if text[-20] != "A" else "B") + text[-19:]

    earlier = logs["anchors"].splitlines()[1].decode()
    stranger = str(Cosigner("stranger", bytes(32)).key)
    with chromium() as browser:
        call = load_modules(browser)
        for paper, given, due in (
            (case(), witness.key, WITNESSED),
            (json.loads((tmp_path / "case.json").read_text()), witness.key, WITNESSED),
            (case(), stranger, NOT_WITNESSED),
            (too_early, witness.key, NOT_WITNESSED),
            (changed(lambda each: each.update(anchor=earlier)), witness.key, DAMAGED),
            (changed(lambda each: each.update(stream="cashier")), witness.key, DAMAGED),
            (changed(lambda each: each["proof"].pop()), witness.key, DAMAGED),
            (changed(lambda each: each["cosigned"][0]["proof"].pop()), witness.key, DAMAGED),
            (
                changed(
                    lambda each: (first := each["cosigned"][0]).update(checkpoint=flip(first["checkpoint"]))
                ),
                witness.key,
                DAMAGED,
            ),
        ):
            content, witnesses = canonical.encode(paper), Witnesses.of([WitnessKey.parse(given)])
            with closing(DiskScratch()) as scratch:
                opened = open_paper(BufferedReader(BytesIO(content)))
                report = read_paper(opened, [key], scratch, witnesses).audit.report
            gaps = sum(gap.code == "not_witnessed" for gap in report.unchecked)
            assert [
                bool(report.witnessed_until),
                [each.attributable for each in report.findings],
                gaps,
            ] == due
            assert call(IN_BROWSER, [content.decode(), str(key), given]) == due
