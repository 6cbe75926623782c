"""Checks a forged log night by night, and compares that with one audit of the whole."""

import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from sabot.cli.inputs import audit_files
from tests.nightly.house import House, night
from tests.support.logs import KEY

# A night makes many fsyncs, which are slow on a disk that other tests' servers write to.
IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


def _streams(files):
    names = {
        name: name.removesuffix(".jsonl").replace("table-", "table/")
        for name in files
        if name != "manifest.txt"
    }
    return {
        stream: [json.loads(line) for line in files[name].split(b"\n")[1:-1]]
        for name, stream in names.items()
    }


def _midnights(streams, honest, dice, count):
    """They fall just before and after the first event that differs from the honest log, and at random."""
    times = sorted({each["at"] for events in streams.values() for each in events})
    pairs = (pair for name in streams for pair in zip(streams[name], honest.get(name, ()), strict=False))
    forged_at = min((own["at"] for own, other in pairs if own != other), default=times[-1])
    chosen = {forged_at, forged_at + 1, *dice.sample(times, min(count, len(times)))}
    return [*sorted(at for at in chosen if times[0] < at <= times[-1]), times[-1] + 1]


def _found(report):
    return {
        (each.code, "".join(each.stream.split("/", 3)[3:]), each.seq, each.round) for each in report.findings
    }


def both_ways(forger, forgery, seed, nights):
    """Returns whether each passes strict, and the findings: of the whole audit, and of the last night."""
    streams, prefix = _streams(forgery.files), forgery.files["manifest.txt"].decode().split("\n")[1]
    operator = prefix.split("/")[1]
    house, honest = House(streams, operator), _streams(forger.signed[operator][0])
    with TemporaryDirectory() as whole, TemporaryDirectory(dir=IN_MEMORY) as kept:
        for name, content in forgery.files.items():
            Path(whole, name).write_bytes(content)
        due = audit_files([whole], [KEY]).report
        *earlier, last = _midnights(streams, honest, random.Random(seed), nights)
        for at in earlier:
            night(house, Path(kept), at)
        house.epoch = int(prefix.split("/")[2])
        outcome = night(house, Path(kept), last)
    return (due.passes(strict=True), _found(due)), (outcome.has_advanced, _found(outcome.audit.report))
