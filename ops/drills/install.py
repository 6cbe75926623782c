"""Installs Sabot from a wheel and from a git URL, and runs `sabot demo` and `sabot verify` with each.

    ops/drill install

pip chooses the dependencies from pyproject.toml, as it does for a user. The wheel is built from the checkout's files,
and the URL gives its last commit.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from ops.drills._installing import PIP, install
from sabot import __version__
from tests.support.paths import ROOT
from tests.support.processes import environment


def faults(folder, source):
    programs = install(folder / "venv", [source])

    def run(program, *arguments):
        command, variables = [programs / program, *arguments], environment(PYTHONPATH="")
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=300)

    where = run("python", "-c", "import sabot; print(sabot.__file__)").stdout
    if not where.startswith(str(folder)):
        yield f"sabot is imported from {where!r}"
    for program in ("sabot", "sabot-worker"):
        if __version__ not in (version := run(program, "--version")).stdout:
            yield f"{program} --version: {version.stdout}{version.stderr}"
    if (demo := run("sabot", "demo", "--json")).returncode:
        yield f"sabot demo: {demo.stderr}"
        return
    result = json.loads(demo.stdout)
    if (verdicts := (result["verdict"], result["forgery"]["verdict"])) != ("pass", "fail"):
        yield f"the demo's log and its forgery got the verdicts {verdicts}"
    if (check := run("sabot", "verify", "sabot-demo", "--key", "sabot-demo/verifier.pub")).returncode:
        yield f"sabot verify: {check.stdout}{check.stderr}"


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
        sources = {"wheel": next(folder.glob("*.whl")), "git": f"git+{ROOT.as_uri()}@{commit}"}
        found = [
            f"{name}: {each}" for name, source in sources.items() for each in faults(folder / name, source)
        ]
    print(*found, f"{len(sources)} installations of {__version__}, {len(found)} faults", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
