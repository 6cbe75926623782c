"""A manifest: the size and root of all of an operator's streams at one instant."""

import re
from base64 import b64decode, b64encode
from typing import NamedTuple

from sabot.log.checkpoints import ROOT, SIZE, Checkpoint
from sabot.log.notes import BadNote, Note
from sabot.log.streams import HOUSE, Origin

MANIFEST = "sabot/manifest/v1"
MAX_STREAMS = 200_000

_STREAM = re.compile(rf"(\S+) ({SIZE}) ({ROOT})")


class Manifest(NamedTuple):
    # That of the house stream, which every operator has.
    origin: Origin
    at: int
    streams: dict[Origin, Checkpoint]

    @property
    def text(self) -> str:
        rows = (
            f"{origin.stream} {size} {b64encode(root).decode()}\n"
            for origin, (_, size, root) in self.streams.items()
        )
        return f"{MANIFEST}\n{self.origin.prefix}\n{self.at}\n{''.join(rows)}"


class SignedManifest(NamedTuple):
    note: Note
    manifest: Manifest

    @classmethod
    def parse(cls, note: Note) -> "SignedManifest":
        tag, prefix, at, *rows = [*note.text.split("\n")[:-1], "", ""][: max(3, note.text.count("\n"))]
        house = Origin.parse(f"{prefix}/{HOUSE}")
        if tag != MANIFEST or house is None or not re.fullmatch(SIZE, at):
            raise BadNote("a manifest starts with its format, its operator and its time")
        streams = {}
        for row in rows:
            match = _STREAM.fullmatch(row)
            origin = match and Origin.parse(f"{prefix}/{match[1]}")
            if not match or not origin or origin in streams:
                raise BadNote("a manifest lists each stream once, as name, size and root")
            streams[origin] = Checkpoint(str(origin), int(match[2]), b64decode(match[3]))
        return cls(note, Manifest(house, int(at), streams))
