"""The files of a chain of incremental backups, in a folder or a bucket. docs/recovery.md describes them.

    backups/NUMBER-TIME-DIGEST.json    one backup, signed. It names a file for each operator
    operators/OPERATOR/DIGEST.json.gzip    the size and root of each of an operator's streams
    events/OPERATOR/STREAM/FIRST-LAST-ROOT-ROOT.jsonl.gzip    a piece of a stream

A piece's name has the stream's roots before and after it, so the names alone show which pieces lead to a given root.
Every name follows from the file's content, and a backup's own file is written last. So nothing needs a lock, an
interrupted backup harms nothing, and two histories of one stream can lie side by side.
"""

import gzip
import io
import re
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta

from sabot import canonical
from sabot.app.recovery.chain_names import BACKUP_NAME, BACKUPS
from sabot.app.settings import backup_login
from sabot.errors import Unusable, as_unusable
from sabot.event import Value
from sabot.ids import ID, Count, Hash
from sabot.log.export import Node
from sabot.log.merkle import Tree
from sabot.log.notes import BadNote, Note, Signer, VerifierKey
from sabot.log.streams import ANCHORS, CASHIER, HOUSE, table_stream
from sabot.log.textfile import read_lines
from sabot.store.backends.folder import Archive, ArchiveError, Folder, NotInArchive
from sabot.store.unlogged.deployment import Identity

T = TypeVar("T")
OperatorId = Annotated[str, Meta(pattern=rf"\A{ID}\Z")]
StreamName = Annotated[str, Meta(pattern=rf"\A({ANCHORS}|{CASHIER}|{HOUSE}|{table_stream(ID)})\Z")]

# A piece ends at each multiple of this, as the archive's files do by default.
PIECE_EVENTS = 8192

_MAX_JSON_BYTES = 256 << 20
_PIECE_NAME = re.compile(r"([0-9]{16})-([0-9]{16})-([0-9a-f]{32})-([0-9a-f]{32})\.jsonl\.gzip")


class Damaged(Unusable):
    """A file of the chain is missing, or is not what was written."""


class SavedStream(Value, frozen=True):
    size: Count
    root: Node
    # A frozen operator signs nothing, so its checkpoints may end early or be missing.
    checkpoint: str | None = None

    @property
    def point(self) -> "Point":
        return Point.of(self.size, self.root)


class SavedOperator(Value, frozen=True):
    # The key that signed its checkpoints and manifest.
    verifier_key: str
    streams: dict[StreamName, SavedStream]
    # The `seq` that each of its webhooks had reached in each stream.
    deliveries: dict[str, Count]
    # None if it was frozen.
    manifest: str | None = None


class Link(Value, frozen=True):
    """One backup of a chain."""

    at: Count
    identity: Identity
    # The digest of each operator's `SavedOperator`.
    operators: dict[OperatorId, Hash]
    # Why each of these was frozen.
    frozen: dict[OperatorId, str] = {}
    # Why each of these could not be read. If `operators` has one, it is as the backup before had it.
    left_out: dict[OperatorId, str] = {}


class _SignedLink(Value, frozen=True):
    format: Literal["sabot-backup/2"]
    backup: Link
    signature: str


class Point(NamedTuple):
    """A place in one history of a stream."""

    size: int
    # The first half of the root there, in hex.
    root: str

    @classmethod
    def of(cls, size: int, root: bytes) -> "Point":
        return cls(size, root[:16].hex())


START = Point.of(0, Tree().root())


class Piece(NamedTuple):
    start: Point
    end: Point

    def name(self, operator: str, stream: str) -> str:
        (before, old_root), (last, root) = self
        return f"events/{operator}/{stream}/{before + 1:016}-{last:016}-{old_root}-{root}.jsonl.gzip"


def _statement(link: Link) -> str:
    """What is signed. It is no checkpoint, so it may cover a frozen operator's events."""
    return f"sabot/backup/v2\n{sha256(canonical.encode(link)).hexdigest()}\n"


def _open(place: str) -> Archive:
    if "://" not in place:
        return Folder(Path(place), "the backup")
    from sabot.store.backends.s3 import Bucket

    return Bucket(place, backup_login(place), "the backup")


class Chain:
    """Every error is `Unusable`, so that none can be taken for a failure of the store or its archive."""

    def __init__(self, place: str) -> None:
        self.place, self._files = place.rstrip("/") or "/", _open(place)

    def address(self, backup: str) -> str:
        return f"{self.place}/{BACKUPS}/{backup}"

    def backups(self) -> list[str]:
        """Oldest first. They are numbered, because a clock can step back."""
        names = [name for name in self._names(BACKUPS) if re.fullmatch(BACKUP_NAME, name)]
        return sorted(names, key=lambda name: (_number(name), name))

    def write_link(self, link: Link, signer: Signer) -> str:
        number = max(map(_number, self.backups()), default=0) + 1
        moment, text = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(link.at // 1000)), _statement(link)
        name = f"{number:06}-{moment}-{text.split()[1][:8]}.json"
        content = msgspec.json.encode(_SignedLink("sabot-backup/2", link, signer.sign(text)))
        self._put(f"{BACKUPS}/{name}", msgspec.json.format(content) + b"\n")
        return name

    def read_link(self, backup: str, keys: Sequence[VerifierKey] = ()) -> Link:
        """Without `keys`, use the verifier key in the file, which detects damage but not forgery."""
        with self._reading(f"{BACKUPS}/{backup}") as content:
            signed = _decode(content, _SignedLink)
            if (note := Note.parse(signed.signature)).text != _statement(signed.backup):
                raise Unusable("it is damaged: its content is not what was signed")
            if not note.signer(keys or [VerifierKey.parse(signed.backup.identity.verifier_key)]):
                raise Unusable("none of the verifier keys signed it")
            return signed.backup

    def write_operator(self, operator: str, saved: SavedOperator, before: str | None) -> str:
        """Returns its digest. `before` is that of a file which is known to be whole."""
        if (digest := sha256(content := msgspec.json.encode(saved)).hexdigest()) != before:
            self._put(f"operators/{operator}/{digest}.json.gzip", gzip.compress(content, 6, mtime=0))
        return digest

    def read_operator(self, operator: str, digest: str) -> SavedOperator:
        with self._reading(f"operators/{operator}/{digest}.json.gzip") as zipped:
            content = gzip.GzipFile(fileobj=io.BytesIO(zipped)).read(_MAX_JSON_BYTES + 1)
            if sha256(content).hexdigest() != digest:
                raise Unusable("it is damaged: its content does not have that digest")
            return _decode(content, SavedOperator)

    def write_piece(self, operator: str, stream: str, tree: Tree, lines: Sequence[bytes]) -> None:
        """Write the lines that follow `tree`, and extend it over them."""
        start = Point.of(tree.size, tree.root())
        tree.extend(lines)
        name = Piece(start, Point.of(tree.size, tree.root())).name(operator, stream)
        self._put(name, gzip.compress(b"\n".join(lines) + b"\n", 6, mtime=0))

    def reachable(self, operator: str, stream: str) -> dict[Point, Piece]:
        """Each point that pieces lead to from the stream's start, with the last piece of the shortest way there.

        A stream that is copied again has the fewest pieces possible, so it takes the place of a damaged way.
        """
        named = filter(None, map(_PIECE_NAME.fullmatch, self._names(f"events/{operator}/{stream}")))
        pieces = (Piece(Point(int(each[1]) - 1, each[3]), Point(int(each[2]), each[4])) for each in named)
        steps, last = {START: 0}, {}
        for start, end in sorted(each for each in pieces if each.start.size < each.end.size):
            if start in steps and steps[start] + 1 < steps.get(end, end.size + 1):
                steps[end], last[end] = steps[start] + 1, Piece(start, end)
        return last

    def lines(self, operator: str, stream: str, saved: SavedStream) -> Iterator[bytes]:
        """A stream's lines. Each piece is checked before any of its lines is given."""
        last, way, point = self.reachable(operator, stream), [], saved.point
        while point != START:
            if point not in last:
                whole = max((size for size, _ in last if size < point.size), default=0)
                raise Damaged(
                    f"{self.place}/events/{operator}/{stream} lacks the file with event {whole + 1}"
                )
            way.append(last[point])
            point = last[point].start
        tree = Tree()
        for piece in reversed(way):
            with self._reading(piece.name(operator, stream)) as content:
                numbered = read_lines(io.BufferedReader(io.BytesIO(content)))
                tree.extend(lines := [line for _, line in islice(numbered, PIECE_EVENTS + 1)])
                if Point.of(tree.size, tree.root()) != piece.end or (
                    tree.size == saved.size and tree.root() != saved.root
                ):
                    raise Unusable("it is damaged: its events are not those that were signed")
            yield from lines

    def _names(self, folder: str) -> list[str]:
        with as_unusable(ArchiveError, prefix=f"{self.place}: "):
            return self._files.names(folder)

    def _put(self, name: str, content: bytes) -> None:
        with as_unusable(ArchiveError, prefix=f"{self.place}: "):
            self._files.put(name, io.BytesIO(content))
            if self._files.get(name) != content:
                raise Unusable(f"{self.place}/{name} does not read back as it was written")

    @contextmanager
    def _reading(self, name: str) -> Iterator[bytes]:
        try:
            content = self._files.get(name)
        except NotInArchive:
            raise Damaged(f"{self.place}/{name} is missing") from None
        except ArchiveError as error:
            raise Unusable(f"{self.place}: {error}") from None
        try:
            yield content
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Damaged(f"{self.place}/{name}: it is damaged or cut short") from None
        except (Unusable, BadNote, ValueError, msgspec.ValidationError) as error:
            raise Damaged(f"{self.place}/{name}: {error}") from None


def _number(backup: str) -> int:
    return int(backup.partition("-")[0])


def _decode(content: bytes, kind: type[T]) -> T:
    if len(content) > _MAX_JSON_BYTES:
        raise Unusable(f"it is larger than {_MAX_JSON_BYTES} bytes")
    return msgspec.convert(canonical.parse(content), kind)
