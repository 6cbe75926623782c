"""Fetches one night: a period's manifest, each stream's new events, and what the witnesses last cosigned."""

import time
from collections.abc import Sequence
from pathlib import Path

from sabot.audit.explain.search import Period
from sabot.audit.reading import in_blocks
from sabot.auditor.documents import reading
from sabot.auditor.downloads import MANIFEST_FILE, download_period_manifest, download_slice, file_name
from sabot.auditor.kept_checkpoints import SUFFIX, fetch_checkpoint
from sabot.auditor.monitors import Monitor, ask_witnesses
from sabot.errors import Unusable, as_unusable
from sabot.files import write_durably, write_json
from sabot.house.anchors import StreamsAnchored
from sabot.house.events import SigningKeyRotated
from sabot.log.documents import open_document
from sabot.log.export import MAX_TIES, Export
from sabot.log.lines import decode_lines
from sabot.log.manifest import Manifest
from sabot.log.streams import ANCHORS, HOUSE
from sabot.log.times import show_moment
from sabot.remote.client import Client

# A server that signs only up to an earlier time than this could keep the auditor waiting for ever.
MAX_BEHIND_MS = 60_000
MAX_ROTATIONS = 1000
ROTATION_PREFIX = "rotation-"
# Why each witness that gave no checkpoint gave none.
UNHEARD_FILE = "unheard.json"


def fetch_night(
    client: Client, folder: Path, previous: Manifest | None, end: int | None, monitors: Sequence[Monitor]
) -> Manifest:
    """Fill `folder` with all after `previous`, up to `end` or now."""
    shown = fetch_checkpoint(client, HOUSE).origin
    if previous and previous.origin[:2] != shown[:2]:
        raise Unusable(
            f"this folder is for {'/'.join(previous.origin[:2])}, and the API key for {'/'.join(shown[:2])}"
        )
    # The witnesses are asked first, so that an honest server reaches all that they have cosigned.
    cosigned, silent = ask_witnesses(monitors, shown)
    for number, each in enumerate(cosigned, 1):
        write_durably(folder / f"witness-{number}{SUFFIX}", str(each.note).encode(), mode=0o644)
    if silent:
        write_json(folder / UNHEARD_FILE, list(map(str, silent)))
    now = time.time_ns() // 1_000_000
    period = Period(previous.at if previous else 0, min(end or now, now))
    manifest = download_period_manifest(client, folder / MANIFEST_FILE, period).manifest
    if manifest.at < period.end - MAX_BEHIND_MS or manifest.at <= period.start:
        raise Unusable(f"the server signs only up to {show_moment(manifest.at)}; check its clock and yours")
    spans = {
        origin.stream: (manifest.size_before(origin), each.size) for origin, each in manifest.streams.items()
    }
    if spans.get(HOUSE) == (0, 0):
        raise Unusable(f"the log has not begun by {show_moment(manifest.at)}")
    anchored = {}
    if ANCHORS in spans or monitors:
        ties = sorted({each.checkpoint.size for each in cosigned})[-MAX_TIES:]
        anchored = _fetch_anchors(client, folder, *spans.pop(ANCHORS, (0, 0)), ties)
    for stream, (before, size) in spans.items():
        # An anchor can come a night after its events. The slice then starts there, to give that root again.
        if before < size or stream in anchored or stream == HOUSE:
            first = min(before, anchored.get(stream, before)) + 1
            download_slice(client, stream, folder / file_name(stream, True), first, size)
    _fetch_rotations(client, folder, spans.get(HOUSE, (0, 0))[0])
    return manifest


def _fetch_anchors(client: Client, folder: Path, before: int, size: int, ties: list[int]) -> dict[str, int]:
    """Fetch the period's anchors and those of the minute after. Returns the first size that they give each stream."""
    path = download_slice(
        client, ANCHORS, folder / file_name(ANCHORS, True), before + 1, size, ties, widen=True
    )
    first_sizes: dict[str, int] = {}
    with reading(str(path)) as file:
        export = open_document(file)
        if not isinstance(export, Export) or export.end[0] == size < export.signed.checkpoint.size:
            raise Unusable("the server did not send the anchors that follow the period")
        for block in in_blocks(export.events):
            # The audit reports a line that cannot be read.
            for record in decode_lines([line for _, line in block]) or ():
                if isinstance(record.event, StreamsAnchored) and record.seq > before:
                    for stream, head in record.event.streams.items():
                        first_sizes.setdefault(stream, head.size)
    return first_sizes


def _fetch_rotations(client: Client, folder: Path, after: int) -> None:
    """They are fetched last, so that they reach every key that has signed this night's files."""
    events = client.pages("/v1/house/events", "events", after, type=SigningKeyRotated.type)
    with as_unusable(
        KeyError, TypeError, AttributeError, prefix="the server's key rotation cannot be read: "
    ):
        for number, event in zip(range(1, MAX_ROTATIONS), events, strict=False):
            if note := event["data"].get("endorsement"):
                write_durably(folder / f"{ROTATION_PREFIX}{number:03}.txt", note.encode(), mode=0o644)
