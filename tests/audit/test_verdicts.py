"""What a verdict claims, and whom it accuses."""

import json
import re
import shutil
from pathlib import Path

import pytest

from sabot.audit.unprovable import CANNOT_PROVE
from sabot.cli.inputs import audit_files
from sabot.cli.verdicts import headline
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.manifest import Manifest
from tests.support.api import audit
from tests.support.logs import KEY, SIGNER, sign

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(ROOT / "tests/golden/v1", tmp_path / "export", ignore=lambda *_: ["casino"]))


def judged(source):
    return audit_files([str(source)], [str(ROOT / "tests/golden/v1/verifier.pub")]).report


def test_a_folder_and_its_zip_are_whole_until_the_manifest_is_gone(folder, tmp_path):
    whole = judged(folder)
    assert (whole.coverage, whole.passes()) == ("whole", True)
    assert judged(shutil.make_archive(tmp_path / "all", "zip", folder)) == whole
    (folder / "manifest.txt").unlink()
    assert headline(partial := judged(folder)).startswith("PASS: partial log of operator")
    assert not partial.passes(strict=True)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-10], "cut short; fetch it again"),
        (lambda data: re.sub(rb'.*"bet_settled"}\n', b"", data, count=1), "not what the house signed"),
    ],
)
def test_a_damaged_file_does_not_accuse_the_house(folder, damage, words):
    (table := folder / "table-t.jsonl").write_bytes(damage(table.read_bytes()))
    assert words in headline(report := judged(folder))
    assert not any(each.attributable for each in report.findings)


@pytest.mark.parametrize(
    ("epoch", "at", "size", "code"),
    [(5, 2**50, None, "wrong_epoch"), (1, 1, None, "wrong_manifest"), (1, 2**50, 3, "wrong_manifest")],
)
def test_a_manifest_must_fit_its_events(played, epoch, at, size, code):
    exports = [sign(played.events[:size]), sign([], "cashier"), sign([], "house")]
    signed = [SignedCheckpoint.parse(json.loads(each.splitlines()[0])["checkpoint"]) for each in exports]
    streams = {each.origin._replace(epoch=epoch): each.checkpoint for each in signed}
    manifest = SIGNER.sign(Manifest(list(streams)[2], at, streams).text).encode()
    report = audit(KEY, manifest, sign(played.events), *exports[1:])
    assert (code, True) in [(each.code, each.attributable) for each in report.findings]


def test_the_threat_model_says_no_to_exactly_what_cannot_be_proved():
    rows = re.findall(r"\| no\b(?: \(`(\w+)`)?", (ROOT / "docs/auditing.md").read_text())
    assert sorted(rows) == sorted(each.code for each in CANNOT_PROVE)
