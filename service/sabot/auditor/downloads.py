"""Downloads exports from a server. A file gets its final name only when it is complete."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

import msgspec

from sabot.audit.explain.search import Period
from sabot.errors import Unusable
from sabot.files import new_file, write_durably
from sabot.ids import ID
from sabot.log.documents import open_document
from sabot.log.export import Export
from sabot.log.manifest import SignedManifest
from sabot.log.streams import CASHIER, HOUSE, table_of, table_stream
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
    with new_file(path, 0o644) as file:
        lines = 0
        with (
            gzip.GzipFile("", "wb", 6, file, mtime=0) if path.suffix == ".gz" else nullcontext(file) as output
        ):
            for chunk in client.stream("GET", with_query(f"{route_of(stream)}/export", query)):
                output.write(chunk)
                lines += chunk.count(b"\n")
        file.seek(0)
        export = open_document(cast(io.BufferedReader, file))
        is_whole = isinstance(export, Export) and lines == export.end[0] - export.first_seq + 2
        if not (isinstance(export, Export) and is_whole and export.signed.origin.stream == stream):
            raise Unusable(f"the server did not send the whole export of {stream}")
    return path


def download_operator(client: Client, folder: Path, zipped: bool = False) -> Iterator[Path]:
    """Download a manifest, and every stream at the size that the manifest lists. Play can continue meanwhile."""
    note = client.fetch("GET", "/v1/manifest")
    signed = open_document(io.BufferedReader(io.BytesIO(note)))
    if not isinstance(signed, SignedManifest):
        raise Unusable("the server did not send a manifest")
    write_durably(folder / MANIFEST_FILE, note, mode=0o644)
    yield folder / MANIFEST_FILE
    for origin, checkpoint in signed.manifest.streams.items():
        yield download_stream(
            client, origin.stream, folder / file_name(origin.stream, zipped), size=checkpoint.size
        )


def download_period(client: Client, folder: Path, period: Period, zipped: bool = False) -> Iterator[Path]:
    """A slice of each table that played in the period, and the cashier and house whole."""
    for table in client.pages("/v1/tables", "tables"):
        stream = table_stream(checked_id(table["id"]))
        try:
            yield download_stream(client, stream, folder / file_name(stream, zipped), **period_query(period))
        except Refused as refusal:
            if refusal.code != "round_not_found":
                raise
    for stream in (CASHIER, HOUSE):
        yield download_stream(client, stream, folder / file_name(stream, zipped))


def download_refusals(client: Client, folder: Path, period: Period, player_id: str | None = None) -> Path:
    refusals = list(client.pages("/v1/refusals", "refusals", player_id=player_id, **period_query(period)))
    write_durably(folder / REFUSALS_FILE, msgspec.json.encode(refusals) + b"\n", mode=0o644)
    return folder / REFUSALS_FILE


def checked_id(table_id: object) -> str:
    """Validate a table id from the server, because the id becomes part of a file name."""
    if not isinstance(table_id, str) or not re.fullmatch(ID, table_id):
        raise Unusable("the server named a table whose id is outside the grammar")
    return table_id
