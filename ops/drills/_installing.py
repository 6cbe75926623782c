"""Installs Sabot into a fresh virtual environment, outside the checkout."""

import subprocess
import sys

from tests.support.paths import ROOT

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


def install(folder, *installs):
    """Run `pip install` with each list of arguments in a new environment. Returns the folder of its programs."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    for arguments in installs:
        subprocess.run([*PIP, "--python", folder / "bin/python", "install", *arguments], check=True)
    return folder / "bin"


def install_commit(folder, commit):
    """Install a commit of this repository, with the versions of packages that it pinned."""
    (source := folder / "source").mkdir(parents=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"this needs a clone whose history has commit {commit}")
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    pinned = ["--no-deps", "--requirement", source / "ops/requirements.txt"]
    return install(folder / "venv", pinned, ["--no-deps", "--no-build-isolation", source])
