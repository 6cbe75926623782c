"""Runs dieharder on `sabot rng bytes`: the tests given by number, or those that need under about 500 MB each.

The whole battery reads some 250 GB, which is ten hours of this generator.
"""

import shutil
import subprocess
import sys
from collections import Counter

from tests.support.processes import BIN

TESTS = ("0", "1", "3", "4", "8", "9", "10", "11", "12", "15", "100", "101", "102", "202", "204", "206")


def main(tests):
    if not shutil.which("dieharder"):
        sys.exit("dieharder is not installed. As root, run: apt-get install dieharder")
    outcomes = Counter()
    for number in tests:
        with subprocess.Popen([BIN / "sabot", "rng", "bytes"], stdout=subprocess.PIPE) as source:
            output = subprocess.check_output(
                ["dieharder", "-g", "200", "-d", number], stdin=source.stdout, text=True
            )
            source.kill()
        for row in (line.split("|") for line in output.splitlines()):
            if (outcome := row[-1].strip()) in ("PASSED", "WEAK", "FAILED"):
                outcomes[outcome] += 1
                print("|".join(row), flush=True)
    print(f"{outcomes['PASSED']} passed, {outcomes['WEAK']} weak, {outcomes['FAILED']} failed")
    return bool(outcomes["FAILED"]) or not outcomes["PASSED"]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or TESTS))
