"""Opens a backup of either kind, and checks whatever is read from it."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from sabot import canonical
from sabot.app.recovery.chain import Chain, Damaged, OperatorId
from sabot.app.recovery.chain_names import FROZEN_CHAIN, is_chain, split_address
from sabot.audit.reading import as_signed
from sabot.auditor.downloads import MANIFEST_FILE, file_name
from sabot.errors import Unusable
from sabot.event import Value
from sabot.files import read_json
from sabot.ids import Count
from sabot.log.checkpoints import Checkpoint, SignedCheckpoint
from sabot.log.documents import Document, open_document
from sabot.log.export import Export, header_line
from sabot.log.manifest import SignedManifest
from sabot.log.merkle import Tree
from sabot.log.notes import BadNote, Note, VerifierKey
from sabot.log.textfile import CutShort
from sabot.store.unlogged.deployment import Identity

CONTENTS_FILE = "backup.json"

_MAX_CONTENTS_BYTES = 64 << 20


class Contents(Value, frozen=True):
    """A whole backup's metadata."""

    format: Literal["sabot-backup/1"]
    identity: Identity
    # By operator: the `seq` that each of its webhooks had reached in each stream.
    operators: dict[OperatorId, dict[str, Count]]
    # Whether more operators are in `FROZEN_CHAIN`.
    has_frozen: bool = False
    # Why each of these could not be read.
    left_out: dict[OperatorId, str] = {}


class Saved(NamedTuple):
    """One operator of a backup. The dictionaries are by stream, except `deliveries`."""

    operator: str
    keys: list[VerifierKey]
    sizes: dict[str, int]
    # Reads a stream. It raises, at the latest after the last line, if the lines are not those that were signed.
    lines: Callable[[str], Iterator[bytes]]
    deliveries: dict[str, int]
    # An operator that was frozen has no manifest, and its checkpoints may end early or be missing.
    checkpoints: dict[str, str]
    manifest: SignedManifest | None


class Backup:
    def __init__(self, address: Path | str, keys: Sequence[VerifierKey] = ()) -> None:
        """`address` is a whole backup's folder, one backup of a chain, or a chain's place for its latest backup.

        Without `keys`, use the verifier key in the backup, which detects damage but not forgery.
        """
        self.address, self._keys, folder = str(address), list(keys), Path(address)
        self.frozen: dict[str, str] = {}
        self.left_out: dict[str, str] = {}
        self._openers: dict[str, Callable[[], Saved]] = {}
        if (folder / CONTENTS_FILE).is_file():
            self._open_whole(folder)
        elif "://" in self.address or split_address(self.address)[1] or is_chain(folder):
            self.address = self._open_link(self.address)
        else:
            raise Unusable(
                f"{folder} is not a backup: it has no {CONTENTS_FILE}, and no finished incremental backup"
            )

    def operators(self) -> Iterator[Saved]:
        return (each() for each in self._openers.values())

    def check(self) -> dict[str, int]:
        """Read and verify the whole backup. Returns each operator's number of events."""
        return {
            each.operator: sum(1 for name in each.sizes for _ in each.lines(name))
            for each in self.operators()
        }

    def warnings(self) -> Iterator[str]:
        for operator, reason in self.left_out.items():
            state = "is as an earlier backup had it" if operator in self._openers else "is NOT in this backup"
            yield f"Operator {operator} {state}, because it could not be read: {reason}"
        for reason in self.frozen.values():
            yield f"When this backup was taken, {reason}. An earlier backup may have events that it had lost."

    def later_epochs(self) -> dict[str, int]:
        """The epoch of each operator that was promoted after this backup, as the latest readable backup shows."""
        place, name = split_address(self.address)
        names = (chain := Chain(place)).backups() if name else []
        for later in takewhile(lambda each: each != name, reversed(names)):
            with suppress(Damaged):
                used = _epochs(Backup(chain.address(later)))
                return {
                    each: used[each] for each, epoch in _epochs(self).items() if used.get(each, 0) > epoch
                }
        return {}

    def write_exports(self, folder: Path) -> None:
        """Write each stream as an export, as far as a checkpoint covers it. The rest is only checked."""
        for saved in self.operators():
            (folder / saved.operator).mkdir()
            if saved.manifest:
                (folder / saved.operator / MANIFEST_FILE).write_bytes(str(saved.manifest.note).encode())
            for name in saved.sizes:
                lines = saved.lines(name)
                if note := saved.checkpoints.get(name):
                    with gzip.open(folder / saved.operator / file_name(name, zipped=True), "wb", 1) as file:
                        file.write(header_line(note) + b"\n")
                        signed = islice(lines, SignedCheckpoint.parse(note).checkpoint.size)
                        file.writelines(line + b"\n" for line in signed)
                for _ in lines:
                    pass

    def _open_link(self, address: str) -> str:
        place, name = split_address(address)
        chain = Chain(place)
        if not (name := name or next(reversed(chain.backups()), None)):
            raise Unusable(f"{place} holds no finished backup")
        link = chain.read_link(name, self._keys)
        self.identity, self.frozen, self.left_out = link.identity, link.frozen, link.left_out
        self._openers |= {
            each: partial(_from_chain, chain, each, digest) for each, digest in link.operators.items()
        }
        return chain.address(name)

    def _open_whole(self, folder: Path) -> None:
        contents = read_json(folder / CONTENTS_FILE, Contents, _MAX_CONTENTS_BYTES)
        keys = self._keys = self._keys or [VerifierKey.parse(contents.identity.verifier_key)]
        if contents.has_frozen:
            self._open_link(str(folder / FROZEN_CHAIN))
        self.identity, self.left_out = contents.identity, contents.left_out
        for operator, deliveries in contents.operators.items():
            self._openers[operator] = partial(
                _from_exports, folder / operator, self.identity.name, keys, deliveries
            )


def _epochs(backup: Backup) -> dict[str, int]:
    return {
        saved.operator: max(
            (SignedCheckpoint.parse(note).origin.epoch for note in saved.checkpoints.values()), default=0
        )
        for saved in backup.operators()
    }


def _from_chain(chain: Chain, operator: str, digest: str) -> Saved:
    """The backup's signature covers `digest`, and so also the key that signed this operator's checkpoints."""
    saved = chain.read_operator(operator, digest)
    return Saved(
        operator,
        [VerifierKey.parse(saved.verifier_key)],
        {name: each.size for name, each in saved.streams.items()},
        lambda name: chain.lines(operator, name, saved.streams[name]),
        saved.deliveries,
        {name: each.checkpoint for name, each in saved.streams.items() if each.checkpoint},
        SignedManifest.parse(Note.parse(saved.manifest)) if saved.manifest else None,
    )


def _from_exports(
    folder: Path, deployment: str, keys: list[VerifierKey], deliveries: dict[str, int]
) -> Saved:
    with _document(folder / MANIFEST_FILE) as signed:
        if not isinstance(signed, SignedManifest) or signed.manifest.origin[:2] != (deployment, folder.name):
            raise Unusable(f"it is not the manifest of {folder.name}")
        _require_signed(signed.note, keys)
    listed, notes = {origin.stream: each for origin, each in signed.manifest.streams.items()}, {}
    for name, checkpoint in listed.items():
        with _export(folder, name, checkpoint) as found:
            _require_signed(found.signed.note, keys)
            notes[name] = str(found.signed.note)

    def lines(name: str) -> Iterator[bytes]:
        with _export(folder, name, listed[name]) as found:
            tree = Tree()
            for _, saved in found.events:
                tree.append(line := as_signed(saved))
                yield line
            if (tree.size, tree.root()) != listed[name][1:]:
                raise Unusable("it is damaged: its events are not those that were signed")

    sizes = {name: each.size for name, each in listed.items()}
    return Saved(folder.name, keys, sizes, lines, deliveries, notes, signed)


def _require_signed(note: Note, keys: Sequence[VerifierKey]) -> None:
    if not note.signer(keys):
        raise Unusable("none of the verifier keys signed it")


@contextmanager
def _export(folder: Path, stream: str, listed: Checkpoint) -> Iterator[Export]:
    path = folder / file_name(stream, zipped=True)
    if not path.exists() and path.with_suffix("").exists():
        path = path.with_suffix("")
    with _document(path) as found:
        if not isinstance(found, Export) or found.signed.checkpoint != listed:
            raise Unusable("it is not the export that the manifest lists")
        yield found


@contextmanager
def _document(path: Path) -> Iterator[Document]:
    with path.open("rb") as file:
        try:
            yield open_document(file)
        except (Unusable, BadNote, CutShort, canonical.BadJson) as error:
            raise Unusable(f"{path}: {error}") from None
