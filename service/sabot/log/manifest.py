"""A manifest: the size and root of all of an operator's streams at one instant, or at the end of a period."""

import re
from base64 import b64decode, b64encode
from typing import NamedTuple

from sabot.log.checkpoints import ROOT, SIZE, Checkpoint
from sabot.log.notes import BadNote, Note
from sabot.log.streams import HOUSE, Origin

MANIFEST, PERIOD = "sabot/manifest/v1", "sabot/period/v1"
MAX_STREAMS = 200_000

_NUMBER = f"(?:{SIZE})"
_HEAD = re.compile(rf"(?:{MANIFEST}\n(\S+)|{PERIOD}\n(\S+)\n({_NUMBER}))\n({_NUMBER})\n")
_STREAM = re.compile(rf"(\S+)(?: ({_NUMBER}))? ({_NUMBER}) ({ROOT})")


class Start(NamedTuple):
    """Where a period begins: its first millisecond, and how many events each stream had before that."""

    at: int
    sizes: dict[Origin, int]


class Manifest(NamedTuple):
    # That of the house stream, which every operator has.
    origin: Origin
    # A period ends just before this time.
    at: int
    streams: dict[Origin, Checkpoint]
    start: Start | None = None

    def size_before(self, origin: Origin) -> int:
        return self.start.sizes[origin] if self.start else 0

    @property
    def text(self) -> str:
        start, prefix = self.start, self.origin.prefix
        rows = (
            f"{origin.stream}{f' {start.sizes[origin]}' if start else ''} {size} {b64encode(root).decode()}\n"
            for origin, (_, size, root) in self.streams.items()
        )
        head = f"{PERIOD}\n{prefix}\n{start.at}" if start else f"{MANIFEST}\n{prefix}"
        return f"{head}\n{self.at}\n{''.join(rows)}"


class SignedManifest(NamedTuple):
    note: Note
    manifest: Manifest

    @classmethod
    def parse(cls, note: Note) -> "SignedManifest":
        head = _HEAD.match(note.text)
        house = head and Origin.parse(f"{head[1] or head[2]}/{HOUSE}")
        if not head or not house:
            raise BadNote("a manifest starts with its format, its operator and its time")
        streams, start = {}, Start(int(head[3]), {}) if head[3] else None
        if start and start.at > int(head[4]):
            raise BadNote("a period must not end before it starts")
        for row in note.text[head.end() :].split("\n")[:-1]:
            match = _STREAM.fullmatch(row)
            origin = match and Origin.parse(f"{house.prefix}/{match[1]}")
            if not match or not origin or origin in streams or bool(match[2]) != bool(start):
                raise BadNote(
                    "a manifest lists each stream once, as name, size and root; a period gives two sizes"
                )
            streams[origin] = Checkpoint(str(origin), int(match[3]), b64decode(match[4]))
            if start:
                start.sizes[origin] = int(match[2])
                if int(match[2]) > int(match[3]):
                    raise BadNote("a stream cannot shrink during a period")
        return cls(note, Manifest(house, int(head[4]), streams, start))
