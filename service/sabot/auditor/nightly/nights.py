"""The folder of a nightly audit: its evidence, its verdicts and reports, and the state that it goes on from."""

import pickle
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from sabot.audit.continued import ContinuedAudit
from sabot.audit.report import Finding, Gap, Report, Unchecked
from sabot.audit.verdict import verdict
from sabot.auditor.documents import members_of, read_all, reading
from sabot.auditor.downloads import MANIFEST_FILE
from sabot.auditor.kept_checkpoints import SUFFIX, read_kept
from sabot.auditor.nightly.fetching import ROTATION_PREFIX, UNHEARD_FILE
from sabot.auditor.nightly.freezing import freeze, thaw, version
from sabot.auditor.nightly.memory import Memory
from sabot.errors import Unusable, as_unusable
from sabot.files import read_json, rename_durably, write_durably, write_json
from sabot.lab.calendar import Calendar
from sabot.lab.formats import download
from sabot.lab.scope import LargeWins
from sabot.log.cosignatures import Witnesses
from sabot.log.documents import open_document, read_note
from sabot.log.manifest import Manifest, SignedManifest
from sabot.log.notes import Note, VerifierKey
from sabot.log.rotations import endorsed_key
from sabot.log.times import show_moment

STATE_FILE, ACCEPTED_FILE = "state.sqlite3", "accepted.json"
_MAX_TEXTS_BYTES = 64 << 20


class Choices(NamedTuple):
    keys: Sequence[VerifierKey]
    witnesses: Witnesses
    zone: tzinfo
    large_win: LargeWins


class Outcome(NamedTuple):
    night: Path
    # Its report leaves out what the auditor has accepted.
    audit: ContinuedAudit
    has_advanced: bool
    accepted: list[str]
    # The reports that were written, and the alerts of those whose time is over.
    reports: list[str]
    alerts: list[str]

    def verdict(self) -> dict[str, object]:
        own = {"verdict": "pass" if self.has_advanced else "fail", "accepted": self.accepted}
        return verdict(self.audit, strict=True) | own


class _State(NamedTuple):
    audit: ContinuedAudit
    calendar: Calendar
    endorsements: list[str]
    accepted: set[str]


def name_of(manifest: Manifest) -> str:
    """A night is named after its end in UTC, so names sort by time."""
    return f"{datetime.fromtimestamp(manifest.at // 1000, UTC):%Y-%m-%dT%H%M%S}.{manifest.at % 1000:03}Z"


def list_nights(folder: Path) -> list[Path]:
    return sorted((folder / "nights").glob("[0-9]*Z"))


def manifest_of(night: Path) -> Manifest:
    with reading(str(night / MANIFEST_FILE)) as file:
        signed = open_document(file)
        if not (isinstance(signed, SignedManifest) and signed.manifest.start):
            raise Unusable("it is not a period's manifest")
        return signed.manifest


@contextmanager
def opened(folder: Path, choices: Choices) -> Iterator["Nights"]:
    path = folder / STATE_FILE
    advice = f"{path} cannot be used. If it is damaged, delete it, and it is made again from the kept files: "
    with as_unusable(sqlite3.Error, pickle.UnpicklingError, prefix=advice):
        name = version(choices.witnesses, str(choices.zone), choices.large_win)
        with closing(Memory(path)) as memory:
            is_usable = memory.load(name) is not None
        if not is_usable:
            path.unlink()
        with closing(Memory(path)) as memory:
            yield Nights(folder, choices, memory, name)


class Nights:
    def __init__(self, folder: Path, choices: Choices, memory: Memory, version_name: str) -> None:
        self._folder, self._memory, self._version = folder, memory, version_name
        self._keys = list(choices.keys)
        self._outside = (memory, self._keys, choices.zone)
        self._last: str
        self._state: _State
        if frozen := memory.load(version_name):
            self._last, state = thaw(frozen, self._outside)
            self._state = _State(*state)
        else:
            calendar = Calendar(choices.zone, choices.large_win)
            audit = ContinuedAudit(self._keys, memory, [calendar], choices.witnesses)
            self._last, self._state = "", _State(audit, calendar, [], set())
        # A key that the auditor no longer gives takes its successors with it.
        for note in self._state.endorsements:
            self._trust(Note.parse(note))

    def _trust(self, endorsement: Note) -> bool:
        key = endorsed_key(endorsement, self._keys)
        if key and key not in self._keys:
            self._keys.append(key)
        return key is not None

    def _frozen(self) -> bytes:
        return freeze((self._last, tuple(self._state)), self._outside)

    def unchecked(self) -> list[Path]:
        """The nights after the saved state."""
        return [night for night in list_nights(self._folder) if night.name > self._last]

    def check(self, night: Path, accept: bool = False) -> Outcome:
        """Judge all since the saved state, up to the end of this night. If that passes, save the state."""
        manifest = manifest_of(night)
        self._read(night, manifest)
        judged, closed, *_ = thaw(self._frozen(), self._outside)[1]
        closed.close()
        report = judged.finish()
        # Any quorum includes a witness that has answered, as long as fewer than a quorum were silent.
        unheard = _read_texts(night / UNHEARD_FILE)
        for doubt in unheard if 0 < judged.witnesses.quorum <= len(unheard) else ():
            judged.examiner(manifest.origin.prefix).leave_unchecked(Gap.NOT_WITNESSED, doubt)
        whole = replace(report)
        self._leave_out_accepted(night, report, accept and judged.can_go_on)
        advances = judged.can_go_on and report.passes(strict=True)
        accepted = sorted(_faults(whole) - _faults(report))
        outcome = Outcome(night, judged, advances, accepted, [], [])
        self._write_results(outcome, closed, whole)
        if advances:
            self._state.calendar.move_on(closed, whole)
            replayed, self._last = self._state.audit.move_on(), night.name
            self._memory.save(self._version, self._frozen(), "/".join(manifest.origin[:2]), replayed)
        return outcome

    def _read(self, night: Path, manifest: Manifest) -> None:
        audit, calendar, endorsements, _ = self._state
        for path in sorted(night.glob(f"{ROTATION_PREFIX}*")):
            with reading(str(path)) as file:
                if self._trust(note := read_note(file)) and str(note) not in endorsements:
                    endorsements.append(str(note))
        for path in sorted(night.glob(f"*{SUFFIX}")):
            audit.announce_kept(read_kept(path), predates_exports=True)
        calendar.expect(manifest.at)
        with ExitStack() as cleanup:
            read_all(audit, members_of([str(night)], cleanup), cleanup)
        audit.pause()

    def _leave_out_accepted(self, night: Path, report: Report, accepts_all: bool) -> None:
        accepted, path = self._state.accepted, night / ACCEPTED_FILE
        listed = set(_read_texts(path))
        if accepts_all:
            write_json(path, sorted(listed := listed | _faults(report)))
        accepted |= listed
        report.findings = [each for each in report.findings if _identity(each) not in accepted]
        report.unchecked = [gap for gap in report.unchecked if _identity(gap) not in accepted]

    def _write_results(self, outcome: Outcome, closed: Calendar, whole: Report) -> None:
        for name in ("reports", "verdicts"):
            (self._folder / name).mkdir(exist_ok=True)
        for name, figures in closed.reports(whole, not outcome.has_advanced, time.time_ns() // 1_000_000):
            for ending in ("json", "csv", "html"):
                content = download(figures, ending).content
                write_durably(self._folder / "reports" / f"{name}.{ending}", content, mode=0o644)
            outcome.reports.append(name)
            outcome.alerts.extend(f"{name}: {alert}" for alert in figures.alerts if figures.covered)
        write_json(self._folder / "verdicts" / f"{outcome.night.name}.json", outcome.verdict())
        keys = "".join(f"{key}\n" for key in self._keys)
        write_durably(self._folder / "keys.txt", keys.encode(), mode=0o644)

    def reject(self, night: Path) -> Path:
        """Set a night aside, so that its time is fetched again."""
        (rejected := self._folder / "rejected").mkdir(exist_ok=True)
        shutil.rmtree(rejected / night.name, ignore_errors=True)
        rename_durably(night, rejected / night.name)
        return rejected / night.name


def _read_texts(path: Path) -> list[str]:
    return read_json(path, list[str], _MAX_TEXTS_BYTES) if path.exists() else []


def _faults(report: Report) -> set[str]:
    return {
        *map(_identity, report.findings),
        *(_identity(gap) for gap in report.unchecked if not gap.routine),
    }


def _identity(fault: Finding | Unchecked) -> str:
    """The same in every epoch. All that one restore has lost is one finding, whose words can change."""
    if isinstance(fault, Finding) and fault.at is not None:
        return f"{fault.code} at {show_moment(fault.at)}"
    places = (f"{name} {number}" for name in ("seq", "round") if (number := getattr(fault, name, None)))
    return f"{', '.join([fault.code, *fault.stream.split('/', 3)[3:], *places])}: {fault.message}"
