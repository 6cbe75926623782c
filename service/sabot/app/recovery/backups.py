"""Takes and reads backups. A backup has each operator's export at one instant, and a file of metadata."""

import gzip
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from sabot import canonical
from sabot.app.history.exports import export, read_manifest
from sabot.app.operators.authentication import keyless_caller
from sabot.app.service import Caller, Service
from sabot.audit.reading import as_signed
from sabot.auditor.downloads import MANIFEST_FILE, file_name
from sabot.errors import Unusable
from sabot.event import Value
from sabot.files import new_file, new_folder, read_json, write_durably, write_json
from sabot.ids import ID, Count
from sabot.log.documents import Document, open_document
from sabot.log.export import Export
from sabot.log.manifest import Manifest, SignedManifest
from sabot.log.merkle import Tree
from sabot.log.notes import BadNote, Note, VerifierKey
from sabot.log.streams import Origin
from sabot.log.textfile import CutShort
from sabot.store.registry import list_operators
from sabot.store.unlogged.deployment import Identity
from sabot.store.unlogged.webhooks import Deliveries

CONTENTS_FILE = "backup.json"

_MAX_CONTENTS_BYTES = 64 << 20


class Contents(Value, frozen=True):
    format: Literal["sabot-backup/1"]
    identity: Identity
    # By operator: the `seq` that each of its webhooks had reached in each stream.
    operators: dict[Annotated[str, Meta(pattern=rf"\A{ID}\Z")], dict[str, Count]]


class Backup:
    def __init__(self, folder: Path, keys: Sequence[VerifierKey] = ()) -> None:
        """Open a backup. Without `keys`, use the verifier key in the backup, which detects damage but not forgery."""
        if not (folder / CONTENTS_FILE).is_file():
            raise Unusable(f"{folder} is not a backup: it has no {CONTENTS_FILE}")
        self._folder = folder
        self.contents = read_json(folder / CONTENTS_FILE, Contents, _MAX_CONTENTS_BYTES)
        self.keys = list(keys) or [VerifierKey.parse(self.contents.identity.verifier_key)]

    def manifest(self, operator: str) -> SignedManifest:
        with self._open(self._folder / operator / MANIFEST_FILE) as signed:
            wanted = (self.contents.identity.name, operator)
            if not isinstance(signed, SignedManifest) or signed.manifest.origin[:2] != wanted:
                raise Unusable(f"it is not the manifest of {operator}")
            self._require_signed(signed.note)
            return signed

    @contextmanager
    def stream(self, manifest: Manifest, origin: Origin) -> Iterator[tuple[Note, Iterator[bytes]]]:
        """Yield a stream's checkpoint and lines. After the last line, raises if they do not match the manifest."""
        path = self._folder / origin.operator / file_name(origin.stream, zipped=True)
        if not path.exists() and path.with_suffix("").exists():
            path = path.with_suffix("")
        with self._open(path) as found:
            if not isinstance(found, Export) or found.signed.checkpoint != manifest.streams[origin]:
                raise Unusable("it is not the export that the manifest lists")
            self._require_signed(found.signed.note)
            yield found.signed.note, _signed_lines(found)

    def check(self) -> dict[str, int]:
        """Read and verify the whole backup. Returns each operator's number of events."""
        events = dict.fromkeys(self.contents.operators, 0)
        for operator in events:
            for origin in (manifest := self.manifest(operator).manifest).streams:
                with self.stream(manifest, origin) as (_, lines):
                    events[operator] += sum(1 for _ in lines)
        return events

    def _require_signed(self, note: Note) -> None:
        if not note.signer(self.keys):
            raise Unusable("none of the verifier keys signed it")

    @contextmanager
    def _open(self, path: Path) -> Iterator[Document]:
        with path.open("rb") as file:
            try:
                yield open_document(file)
            except (Unusable, BadNote, CutShort, canonical.BadJson) as error:
                raise Unusable(f"{path}: {error}") from None


def _signed_lines(found: Export) -> Iterator[bytes]:
    tree = Tree()
    for _, saved in found.events:
        tree.append(line := as_signed(saved))
        yield line
    if (tree.size, tree.root()) != found.signed.checkpoint[1:]:
        raise Unusable("it is damaged: its events are not those that were signed")


def take_backup(service: Service, identity: Identity, folder: Path) -> dict[str, int]:
    """Write a backup, and return each operator's number of events.

    The folder gets its final name only after the backup has been read back and verified.
    """
    operators = {}
    with new_folder(folder.absolute()) as partial:
        for operator in list_operators(service.store):
            if (caller := keyless_caller(service.store, operator)).epoch:
                # Read the webhook positions before the export, so that no position is past the end of its stream.
                operators[operator] = Deliveries(service.store, operator).positions()
                _export_operator(service, caller, partial / operator)
        write_json(partial / CONTENTS_FILE, Contents("sabot-backup/1", identity, operators))
        return Backup(partial).check()


def _export_operator(service: Service, caller: Caller, folder: Path) -> None:
    folder.mkdir()
    note = read_manifest(service, caller)
    for origin, (_, size, _) in SignedManifest.parse(Note.parse(note)).manifest.streams.items():
        path = folder / file_name(origin.stream, zipped=True)
        with new_file(path) as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
            zipped.writelines(export(service, caller, origin.stream, size))
    write_durably(folder / MANIFEST_FILE, note.encode())
