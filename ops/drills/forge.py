"""Forges real logs and has both verifiers judge them: `ops/drill forge [COUNT] [FIRST_SEED]`.

It fails if a forgery passes `--strict` without a reason in `cannot_prove`, or if the verifiers disagree. The honest
logs are new in each run. They and each such forgery are then saved in the temporary folder.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.forger.originals import record
from tests.forger.trial import Forger, in_both, judge, load_verifier
from tests.support.browser import chromium
from tests.support.logs import KEY

BATCH = 64
OUTCOMES = ("caught", "exposed", "unprovable", "escaped", "disagreed")


def run(logs, seeds):
    forger, counts, failures = Forger(logs), Counter(), []
    with chromium() as browser:
        call = load_verifier(browser)
        for verdicts in in_both(call, [files | kept for files, kept in forger.signed.values()]):
            if set(verdicts) != {("pass", "pass", "whole")}:
                sys.exit(f"an honest log does not pass: {verdicts}")
        for start in range(0, len(seeds), BATCH):
            forgeries = [forger.forge(seed) for seed in seeds[start : start + BATCH]]
            for forgery, (outcome, complaint) in zip(forgeries, judge(call, forgeries), strict=True):
                counts[forgery.kind, outcome] += 1
                if complaint:
                    print(complaint, flush=True)
                    failures.append(forgery)
    return counts, failures


def save(logs, failures):
    folder = Path(tempfile.mkdtemp(prefix="sabot-forge-"))
    (folder / "originals.json").write_text(json.dumps(logs))
    (folder / "verifier.pub").write_text(KEY)
    for forgery in failures[:100]:
        (own := folder / forgery.what.partition(",")[0].replace(" ", "-")).mkdir()
        for name, content in forgery.files.items():
            (own / name).write_bytes(content)
    print(f"saved in {folder}")


def main(count="10000", first_seed="0"):
    logs, seeds = record(), range(int(first_seed), int(first_seed) + int(count))
    processes = min(os.cpu_count() or 1, 8)
    with ProcessPoolExecutor(processes) as pool:
        parts = list(pool.map(partial(run, logs), [seeds[each::processes] for each in range(processes)]))
    counts = sum((each for each, _ in parts), Counter())
    if failures := [forgery for _, each in parts for forgery in each]:
        save(logs, failures)
    print(f"{'':24}" + "".join(f"{each:>12}" for each in OUTCOMES))
    for kind in sorted({kind for kind, _ in counts}):
        print(f"{kind:24}" + "".join(f"{counts[kind, each]:12}" for each in OUTCOMES))
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
