"""Downloads exports from a server. A file gets its final name only when it is complete."""

import gzip
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

import msgspec

from sabot.audit.explain.search import Period
from sabot.errors import Unusable
from sabot.files import new_file, write_durably
from sabot.ids import ID
from sabot.log.checkpoints import Checkpoint, SignedCheckpoint
from sabot.log.documents import open_document
from sabot.log.export import MAX_TIES, Export
from sabot.log.manifest import SignedManifest
from sabot.log.streams import table_of
from sabot.remote.client import Client, Refused, with_query

MANIFEST_FILE = "manifest.txt"
REFUSALS_FILE = "refusals.json"


def route_of(stream: str) -> str:
    return f"/v1/tables/{table_id}" if (table_id := table_of(stream)) else f"/v1/{stream}"


def period_query(period: Period) -> dict[str, object]:
    return {"from": period.start or None, "to": None if period.end == Period().end else period.end}


def file_name(stream: str, zipped: bool = False) -> str:
    return stream.replace("/", "-") + (".jsonl.gz" if zipped else ".jsonl")


def download_stream(client: Client, stream: str, path: Path, **query: object) -> Path:
    """Download one stream's export to `path`. The file is compressed if its name ends in .gz."""
    _download(client, stream, path, with_query(f"{route_of(stream)}/export", query))
    return path


def download_slice(
    client: Client,
    stream: str,
    path: Path,
    first_seq: int,
    last_seq: int,
    ties: Iterable[int] = (),
    widen: bool = False,
) -> Path:
    """Download exactly these events, or with `widen` also what a verifier needs around them."""
    query = {"first_seq": first_seq, "last_seq": last_seq, "widen": "true" if widen else None}
    route = with_query(f"{route_of(stream)}/slice", query | {"ties": ",".join(map(str, ties)) or None})
    _download(client, stream, path, route, range(first_seq, last_seq + 1))
    return path


def _download(client: Client, stream: str, path: Path, route: str, seqs: range | None = None) -> None:
    with new_file(path, 0o644) as file:
        lines = 0
        with (
            gzip.GzipFile("", "wb", 6, file, mtime=0) if path.suffix == ".gz" else nullcontext(file) as output
        ):
            for chunk in client.stream("GET", route):
                output.write(chunk)
                lines += chunk.count(b"\n")
        file.seek(0)
        export = open_document(cast(io.BufferedReader, file))
        is_whole = isinstance(export, Export) and lines == export.end[0] - export.first_seq + 2
        if not (isinstance(export, Export) and is_whole and export.signed.origin.stream == stream):
            raise Unusable(f"the server did not send the whole export of {stream}")
        if seqs is not None and (export.first_seq > seqs.start or export.end[0] < seqs.stop - 1):
            raise Unusable(f"the server did not send events {seqs.start} to {seqs.stop - 1} of {stream}")


def _fetch_manifest(client: Client, route: str) -> tuple[bytes, SignedManifest]:
    note = client.fetch("GET", route)
    signed = open_document(io.BufferedReader(io.BytesIO(note)))
    if not isinstance(signed, SignedManifest):
        raise Unusable("the server did not send a manifest")
    return note, signed


def list_tables(client: Client) -> dict[str, Checkpoint]:
    """By stream, what the server now says of each table. The manifest has players' own tables, and `/v1/tables` not."""
    streams = _fetch_manifest(client, "/v1/manifest")[1].manifest.streams
    return {origin.stream: checkpoint for origin, checkpoint in streams.items() if table_of(origin.stream)}


def download_period_manifest(client: Client, path: Path, period: Period) -> SignedManifest:
    """The period ends at the server's present if that is sooner. The signature is not checked here."""
    note, signed = _fetch_manifest(client, with_query("/v1/period", period_query(period)))
    start = signed.manifest.start
    if start is None or start.at != min(period.start, signed.manifest.at) or signed.manifest.at > period.end:
        raise Unusable("the server sent the manifest of another period")
    write_durably(path, note, mode=0o644)
    return signed


def download_operator(client: Client, folder: Path, zipped: bool = False) -> Iterator[Path]:
    """Download a manifest, and every stream at the size that the manifest lists. Play can continue meanwhile."""
    note, signed = _fetch_manifest(client, "/v1/manifest")
    write_durably(folder / MANIFEST_FILE, note, mode=0o644)
    yield folder / MANIFEST_FILE
    for origin, checkpoint in signed.manifest.streams.items():
        yield download_stream(
            client, origin.stream, folder / file_name(origin.stream, zipped), size=checkpoint.size
        )


def download_period(
    client: Client, folder: Path, period: Period, zipped: bool = False, kept: Iterable[SignedCheckpoint] = ()
) -> Iterator[Path]:
    """Download a period's manifest, and a slice of each stream.

    The slices are tied to the `kept` checkpoints. A stream that began after the period gets a slice with no events.
    """
    manifest = download_period_manifest(client, folder / MANIFEST_FILE, period).manifest
    yield folder / MANIFEST_FILE
    ties: dict[str, set[int]] = defaultdict(set)
    for _, (_, size, _), origin in kept:
        if origin[:2] == manifest.origin[:2]:
            ties[origin.stream].add(size)
    for origin, (_, size, _) in manifest.streams.items():
        seqs = range(manifest.size_before(origin) + 1, size + 1)
        yield from _download_tied(
            client, origin.stream, folder, seqs, ties[origin.stream], zipped, widen=True
        )
    # The tables are listed last, so that they include each one that the house's slice registers.
    for stream in sorted(
        (list_tables(client).keys() | ties.keys()) - {each.stream for each in manifest.streams}
    ):
        try:
            yield from _download_tied(client, stream, folder, range(1, 1), ties[stream], zipped)
        except Refused as refusal:
            # The verifier then says that no export reaches the kept checkpoint.
            if refusal.code != "table_not_found":
                raise


def _download_tied(
    client: Client, stream: str, folder: Path, seqs: range, ties: set[int], zipped: bool, widen: bool = False
) -> Iterator[Path]:
    """One slice, and further ones with no events for the ties that its header has no room for."""
    # The slice's own events give the roots within it.
    sizes, last = sorted(each for each in ties if each and each not in seqs), seqs.stop - 1
    name = file_name(stream, zipped)
    yield download_slice(client, stream, folder / name, seqs.start, last, sizes[:MAX_TIES], widen)
    for first in range(MAX_TIES, len(sizes), MAX_TIES):
        path = folder / f"ties-{first // MAX_TIES}-{name}"
        yield download_slice(client, stream, path, last + 1, last, sizes[first : first + MAX_TIES])


def download_refusals(client: Client, folder: Path, period: Period, player_id: str | None = None) -> Path:
    refusals = list(client.pages("/v1/refusals", "refusals", player_id=player_id, **period_query(period)))
    write_durably(folder / REFUSALS_FILE, msgspec.json.encode(refusals) + b"\n", mode=0o644)
    return folder / REFUSALS_FILE


def checked_id(table_id: object) -> str:
    """Validate a table id from the server, because the id becomes part of a file name."""
    if not isinstance(table_id, str) or not re.fullmatch(ID, table_id):
        raise Unusable("the server named a table whose id is outside the grammar")
    return table_id
