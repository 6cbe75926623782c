"""Forges a log by a seed, and has both verifiers judge it."""

import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from sabot.audit.unprovable import CANNOT_PROVE
from sabot.cli.inputs import audit_files
from tests.forger.blind import CHANGES
from tests.forger.cunning import FRAUDS
from tests.forger.draft import Draft, NoChance
from tests.support.logs import KEY
from tests.support.verifier import load_modules, verify_folders

_TRICKS = CHANGES | dict.fromkeys(FRAUDS, 1)

# Nearly every hash is one that the honest log needs too, and WebCrypto's calls would take most of the time.
_REMEMBER_HASHES = """() => {
    const [known, digest] = [new Map(), crypto.subtle.digest.bind(crypto.subtle)];
    crypto.subtle.digest = (name, bytes) => {
        if (known.size > 50_000) known.clear();
        if (bytes.length > 4096) return digest(name, bytes);
        const key = name + String.fromCharCode.apply(null, bytes);
        if (!known.has(key)) known.set(key, digest(name, bytes));
        return known.get(key).then((hash) => hash.slice(0));
    };
}"""


class Forgery(NamedTuple):
    kind: str
    what: str
    files: dict[str, bytes]
    # The code in `cannot_prove` under which it may pass, and the kept checkpoints or receipt that must then expose it.
    excuse: str | None = None
    evidence: dict[str, bytes] | None = None


class Verdict(NamedTuple):
    verdict: str
    strict: str
    coverage: str


class Forger:
    def __init__(self, logs):
        self._honest = {name: Draft(name, streams, None) for name, streams in logs.items()}
        self.signed = {name: draft.sign() for name, draft in self._honest.items()}

    def forge(self, seed, trick=None):
        dice = random.Random(seed)
        trick = trick or dice.choices(list(_TRICKS), list(_TRICKS.values()))[0]
        for _ in range(200):
            honest = self._honest[dice.choice(sorted(self._honest))]
            draft, (files, checkpoints) = (
                Draft(honest.operator, honest.streams, dice),
                self.signed[honest.operator],
            )
            try:
                excuse = trick(draft)
            except NoChance:
                continue
            if trick in FRAUDS:
                draft.renumber()
                draft.repair_ledger()
            if (forged := draft.sign()[0]) != files:
                break
        else:
            raise NoChance(trick.__name__)
        assert excuse in (None, *(each.code for each in CANNOT_PROVE))
        evidence = {"bet.receipt": honest.receipt(draft.victim)} if draft.victim else checkpoints
        # No checkpoint speaks of what comes after it.
        if all(
            draft.streams.get(name, [])[: len(events)] == events for name, events in honest.streams.items()
        ):
            evidence = None
        what = f"seed {seed}, {honest.operator}: {trick.__name__} {draft.note}"
        return Forgery(FRAUDS.get(trick, trick.__name__), what, forged, excuse, evidence)


def load_verifier(browser):
    call = load_modules(browser)
    call(_REMEMBER_HASHES)
    return call


def in_python(files):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in files]
        for path in paths:
            path.write_bytes(files[path.name])
        since, receipts = (
            [str(each) for each in paths if each.suffix == end] for end in (".checkpoint", ".receipt")
        )
        report = audit_files([folder], [KEY], since=since, receipts=receipts).report
    return Verdict(
        *("pass" if report.passes(False, strict) else "fail" for strict in (False, True)), report.coverage
    )


def in_both(call, folders):
    results = verify_folders(call, folders)
    return [
        (in_python(files), Verdict(*(result[name] for name in Verdict._fields)))
        for files, result in zip(folders, results, strict=True)
    ]


def judge(call, forgeries):
    """Returns for each forgery its outcome, and a complaint if that is "escaped" or "disagreed".

    The other outcomes are "caught" by the log alone, "exposed" by the evidence, and "unprovable".
    """
    alone = in_both(call, [each.files for each in forgeries])
    again = {
        place: each.files | each.evidence
        for place, each in enumerate(forgeries)
        if each.excuse and each.evidence and alone[place][0].strict == "pass"
    }
    informed = dict(zip(again, in_both(call, list(again.values())), strict=True))
    return [_outcome(each, alone[place], informed.get(place)) for place, each in enumerate(forgeries)]


def _outcome(forgery, alone, informed):
    for python, browser in filter(None, (alone, informed)):
        if python != browser:
            return "disagreed", f"{forgery.what}: Python gives {tuple(python)}, JavaScript {tuple(browser)}"
    if alone[0].strict == "fail":
        return "caught", None
    if not forgery.excuse:
        return "escaped", f"{forgery.what}: passes"
    if informed and informed[0].strict == "pass":
        return "escaped", f"{forgery.what}: passes despite the evidence"
    return "exposed" if informed else "unprovable", None
