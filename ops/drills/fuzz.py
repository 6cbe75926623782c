"""Fuzzes the readers of exports, proofs, manifests, notes and keys with atheris: `ops/drill fuzz [SECONDS]`.

Anything but a finding or a clean refusal is a crash. Its input is saved in the temporary folder.
"""

import gzip
import io
import json
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sabot"]):
    from sabot import canonical
    from sabot.audit.explain.search import Complaint, Search
    from sabot.audit.verdict import verdict
    from sabot.cli.narration import narrate
    from sabot.cli.verdicts import describe
    from sabot.errors import Unusable
    from sabot.lab.reporter import Reporter
    from sabot.lab.scope import Scope
    from sabot.log.checkpoints import SignedCheckpoint
    from sabot.log.documents import read_note
    from sabot.log.notes import BadKey, BadNote, VerifierKey
    from sabot.log.receipts import Receipt

from tests.support.api import audited
from tests.support.paths import GOLDEN

KEY = (GOLDEN / "v1" / "verifier.pub").read_text().strip()


def one_input(data):
    with suppress(Unusable):
        search, reporter = Search(Complaint()), Reporter(Scope())
        audit = audited(KEY, data, observers=[search, reporter])
        canonical.encode([verdict(audit), reporter.finish(audit.report)])
        "".join([*describe(audit), *(line for story in search.stories() for line in narrate(story))]).encode()
    for parse in (SignedCheckpoint.parse, Receipt.parse):
        with suppress(Unusable, BadNote):
            parse(read_note(io.BufferedReader(io.BytesIO(data)))).note.signer([VerifierKey.parse(KEY)])
    with suppress(BadKey):
        VerifierKey.parse(data[:200].decode(errors="replace"))


def main(seconds="120"):
    corpus = Path(tempfile.mkdtemp(prefix="sabot-fuzz-"))
    shutil.copytree(GOLDEN / "v1", corpus, dirs_exist_ok=True, ignore=shutil.ignore_patterns("store.json"))
    (corpus / "receipt").write_text(json.loads((corpus / "receipts.json").read_text())[1])
    (corpus / "gzip").write_bytes(gzip.compress((corpus / "cashier.jsonl").read_bytes()))
    options = [
        f"-max_total_time={seconds}",
        "-timeout=10",
        f"-artifact_prefix={corpus}-",
        "-verbosity=0",
        "-print_final_stats=1",
    ]
    atheris.Setup([sys.argv[0], *options, str(corpus)], one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
