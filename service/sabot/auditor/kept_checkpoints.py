"""Keeps each stream's checkpoints, and accepts a new one only if it provably extends the last."""

import fcntl
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from sabot.audit.checks.resumptions import find_loss
from sabot.audit.checks.signatures import check_signature
from sabot.audit.report import Examiner, Fault, Gap, Report
from sabot.auditor.downloads import list_tables, route_of
from sabot.auditor.monitors import Monitor, ask_witnesses
from sabot.auditor.scratch import DiskScratch
from sabot.errors import Unusable, as_unusable
from sabot.files import write_durably
from sabot.house.events import SigningKeyRotated
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.documents import read_note
from sabot.log.notes import BadKey, BadNote, VerifierKey
from sabot.log.proofs import check_consistency
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, Origin
from sabot.log.times import show_moment
from sabot.remote.client import Client, Refused
from sabot.table.solo import is_own

SUFFIX = ".checkpoint"
# No deployment can have these names.
_EARLIER, _COSIGNED = "_earlier", "_witnessed"


def read_kept(path: Path) -> SignedCheckpoint:
    with as_unusable(BadNote, Unusable, prefix=f"{path}: "), path.open("rb") as file:
        return SignedCheckpoint.parse(read_note(file))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def keep_all(
    client: Client, folder: Path, keys: Sequence[VerifierKey], monitors: Sequence[Monitor] = ()
) -> Report:
    """Fetch and keep the checkpoint of every stream, and each witness's latest. A silent witness is a gap.

    A folder is for one operator, so a kept stream that the server no longer shows is a finding.
    """
    report, house = Report(), fetch_checkpoint(client, HOUSE).origin
    paths = (path for path in folder.rglob(f"*{SUFFIX}") if _is_latest(path.relative_to(folder)))
    latest = {each.origin: each.checkpoint for each in map(read_kept, paths)}
    unseen = {origin.in_any_epoch: origin for origin in sorted(latest)}
    cosigned, silent = ask_witnesses(monitors, house)
    tables = list_tables(client)
    with closing(DiskScratch()) as scratch:
        for stream in (HOUSE, CASHIER, ANCHORS, *tables):
            origin = house._replace(stream=stream)
            # Own tables are many, and most have had no event since they were kept.
            if is_own(stream) and tables[stream] == latest.get(origin):
                del unseen[origin.in_any_epoch]
                continue
            if (new := _shown(client, origin)) is None:
                continue
            kept = unseen.pop(new.origin.in_any_epoch, None)
            examiner, is_wanted = (
                Examiner(report, str(new.origin), scratch),
                stream != ANCHORS or new.checkpoint.size or kept,
            )
            if is_wanted and (not keys or check_signature(new.note, "checkpoint", keys, examiner)):
                keep(client, folder, new, examiner)
            for each in cosigned if stream == ANCHORS else ():
                if not keys or check_signature(each.note, "witness's checkpoint", keys, examiner):
                    _keep_cosigned(client, folder, each, new, examiner)
        for error in silent:
            Examiner(report, house.prefix, scratch).leave_unchecked(Gap.NOT_WITNESSED, str(error))
        _explain_signers(client, keys, report)
        for origin in unseen.values():
            Examiner(report, str(origin), scratch).find(
                Fault.STREAM_MISSING, "the server no longer shows this stream"
            )
    return report


def _shown(client: Client, origin: Origin) -> SignedCheckpoint | None:
    """None for the anchors of a server that is too old to have them."""
    try:
        return fetch_checkpoint(client, origin.stream)
    except Refused as refusal:
        if (origin.stream, refusal.code) != (ANCHORS, "route_not_found"):
            raise
        return None


def _is_latest(path: Path) -> bool:
    """Whether this is not the copy of an earlier checkpoint, or a witness's."""
    return path.parts[0] not in (_EARLIER, _COSIGNED)


def _keep_copy(folder: Path, signed: SignedCheckpoint) -> Path:
    """No two checkpoints share a name, so none is ever overwritten."""
    digest = sha256(note := str(signed.note).encode()).hexdigest()[:8]
    (path := folder / f"{signed.origin}.{signed.checkpoint.size}-{digest}{SUFFIX}").parent.mkdir(
        parents=True, exist_ok=True
    )
    if not path.exists():
        write_durably(path, note, mode=0o644)
    return path


def _keep_cosigned(
    client: Client, folder: Path, cosigned: SignedCheckpoint, shown: SignedCheckpoint, examiner: Examiner
) -> None:
    path, epoch = _keep_copy(folder / _COSIGNED, cosigned), cosigned.origin.epoch
    examiner.count("witnessed")
    if epoch > shown.origin.epoch:
        examiner.find(
            Fault.HISTORY_REWRITTEN, f"the server hides epoch {epoch}, which a witness has cosigned: {path}"
        )
    elif _fault(client, cosigned, shown):
        message = f"the server's anchors do not extend what a witness has cosigned: {path}"
        if epoch < shown.origin.epoch:
            find_loss(examiner, message, None, cosigned.checkpoint.size, None)
        else:
            examiner.find(Fault.HISTORY_REWRITTEN, message)


def _explain_signers(client: Client, keys: Sequence[VerifierKey], report: Report) -> None:
    """Replace the findings that a logged key rotation explains with one that names it.

    The new key is not trusted for that: whoever controls the server could log a rotation.
    """
    if not any(each.code == Fault.WRONG_SIGNER for each in report.findings):
        return
    known = set(map(str, keys))
    for event in client.pages("/v1/house/events", "events", type=SigningKeyRotated.type):
        with as_unusable(KeyError, TypeError, BadKey, prefix="the server's key rotation cannot be read: "):
            before, after = str(event["data"]["before"]), VerifierKey.parse(event["data"]["after"])
            when = show_moment(event["at"])
        if before not in known:
            continue
        known.add(str(after))
        explained = [
            each
            for each in report.findings
            if (each.code, each.recorded) == (Fault.WRONG_SIGNER, after.label)
        ]
        if explained:
            message = (
                f"the house logged a rotation of its signing key at {when}, and the new key is {after}. Confirm it "
                "through a channel that you trust, and then give both keys with --key"
            )
            others = [each for each in report.findings if each not in explained]
            report.findings = [replace(explained[0], message=message), *others]


def _kept_paths(folder: Path, origin: Origin) -> set[Path]:
    """The files of a stream's kept checkpoints, one for each epoch."""
    return set(folder.glob(f"{origin.deployment}/{origin.operator}/*/{origin.stream}{SUFFIX}"))


def keep(
    client: Client, folder: Path, new: SignedCheckpoint, examiner: Examiner, may_be_older: bool = False
) -> None:
    kept = max(
        map(read_kept, _kept_paths(folder, new.origin)), key=lambda each: each.origin.epoch, default=None
    )
    is_older = may_be_older and kept is not None and new.checkpoint.size < kept.checkpoint.size
    fault = kept and (_fault(client, new, kept) if is_older else _fault(client, kept, new))
    (path := folder / f"{new.origin}{SUFFIX}").parent.mkdir(parents=True, exist_ok=True)
    if kept and new.origin.epoch > kept.origin.epoch:
        # The earlier epoch's file stays as evidence, and the new one is followed from here.
        examiner.leave_unchecked(
            Gap.LOG_RESUMED, f"epoch {new.origin.epoch} has begun, so events may be lost"
        )
        if fault:
            find_loss(examiner, f"{new.origin.stream}: {fault}", None, kept.checkpoint.size, None)
    elif fault:
        # Two signed checkpoints that conflict are the evidence, so both stay.
        evidence = path.with_name(
            f"{path.stem}.{new.checkpoint.size}-{new.checkpoint.root[:4].hex()}.conflict"
        )
        write_durably(evidence, str(new.note).encode(), mode=0o644)
        examiner.find(Fault.HISTORY_REWRITTEN, f"{fault}; it is saved as {evidence}")
        return
    examiner.count("extended" if kept and not fault else "new")
    if not is_older:
        # A follower keeps every round's checkpoint in a file of its own.
        if kept and kept.origin == new.origin and kept.note != new.note and not may_be_older:
            _keep_copy(folder / _EARLIER, kept)
        write_durably(path, str(new.note).encode(), mode=0o644)


def fetch_checkpoint(client: Client, stream: str) -> SignedCheckpoint:
    with as_unusable(BadNote, prefix=f"the server's checkpoint of {stream} cannot be read: "):
        signed = SignedCheckpoint.parse(
            client.fetch("GET", f"{route_of(stream)}/checkpoint").decode(errors="replace")
        )
    if signed.origin.stream != stream:
        raise Unusable(f"the server sent a checkpoint of {signed.origin.stream} for {stream}")
    return signed


def _fault(client: Client, kept: SignedCheckpoint, new: SignedCheckpoint) -> str | None:
    (_, old_size, old_root), (_, size, root) = kept.checkpoint, new.checkpoint
    if size < old_size:
        return f"the new checkpoint has {size} events, fewer than the kept one's {old_size}"
    if old_size == 0 or (old_size, old_root) == (size, root):
        return None
    try:
        reply = client.get(f"{route_of(new.origin.stream)}/proofs/consistency", old_size=old_size, size=size)
        proof = list(map(b64decode, reply["proof"]))
    except Refused as refusal:
        if refusal.code != "invalid_request":
            raise
        proof = []
    except (KeyError, TypeError, ValueError):
        proof = []
    extends = check_consistency(old_size, old_root, size, root, proof)
    return None if extends else "the new checkpoint does not extend the kept one"
