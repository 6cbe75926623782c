"""Has Go's sumdb/note and sumdb/tlog check a real server's notes and proofs, and refuse damaged copies."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import Up
from tests.support.waiting import until

GO_PATH = Path("/usr/share/gocode")


def gather(api):
    api.table()
    api.deposit("ann", 1_000_000)
    checkpoints, notes = [], []
    for _ in range(40):
        number = api.open()
        notes += [api.bet(number, "ann", {"banker": 100}).ok()["receipt"] for _ in range(10)]
        checkpoints.append(api.get("/tables/t/checkpoint").content.decode())
        api.deal(number)
    api.settled(40)
    audit = api.post("/audits").ok()["audit"]
    notes += [
        until(lambda: api.get(f"/audits/{audit}").ok()["report"]),
        api.get("/manifest").content.decode(),
    ]
    items = [{"kind": "note", "note": note} for note in notes + checkpoints]
    for old in checkpoints:
        size = int(old.split("\n")[1])
        grown = api.get(f"/tables/t/proofs/consistency?old_size={size}").ok()
        items.append(
            {"kind": "consistency", "note": grown["checkpoint"], "old": old, "proof": grown["proof"]}
        )
        for seq in {1, size // 3 + 1, min(size, 256), min(size, 257), size}:
            proven = api.get(f"/tables/t/proofs/inclusion?seq={seq}&size={size}").ok()
            items.append(
                {
                    "kind": "inclusion",
                    "note": old,
                    "seq": seq,
                    "line": proven["line"],
                    "proof": proven["proof"],
                }
            )
    return items


def damaged(item):
    if item["kind"] == "note":
        return item | {"note": "x" + item["note"]}
    return item | {"proof": ["A" * 43 + "=", *item["proof"][1:]]}


def main():
    if not shutil.which("go") or not (GO_PATH / "src/golang.org/x/mod").exists():
        sys.exit(
            "Go's x/mod is not installed. As root, run: apt-get install golang-go golang-golang-x-mod-dev"
        )
    with tempfile.TemporaryDirectory() as folder:
        up = Up(Path(folder) / "data")
        try:
            items = gather(up.operator())
        finally:
            up.process.kill()
    verdicts = subprocess.check_output(
        ["go", "run", Path(__file__).with_suffix(".go"), up.credentials["verifier_key"]],
        input=json.dumps([*items, *map(damaged, items)]),
        env=os.environ | {"GO111MODULE": "off", "GOPATH": str(GO_PATH)},
        text=True,
    ).split()
    accepted, refused = verdicts[: len(items)].count("true"), verdicts[len(items) :].count("false")
    print(
        f"Go accepted {accepted} of {len(items)} notes and proofs, and refused {refused} of {len(items)} damaged copies"
    )
    return not accepted == refused == len(items)


if __name__ == "__main__":
    sys.exit(main())
