"""The export format: a header with a signed checkpoint, then every line that the checkpoint covers."""

from collections.abc import Iterator
from io import BufferedReader
from typing import NamedTuple

from sabot import canonical
from sabot.errors import Unusable
from sabot.log.checkpoints import Checkpoint
from sabot.log.notes import BadNote, Note
from sabot.log.streams import Origin
from sabot.log.textfile import MAX_LINE_BYTES, read_lines

FORMAT = "sabot-log/1"


def header_line(checkpoint_note: str) -> bytes:
    return canonical.encode({"checkpoint": checkpoint_note, "format": FORMAT})


class Export(NamedTuple):
    """An export being read. Its events come as they were saved, which need not be canonical."""

    note: Note
    checkpoint: Checkpoint
    origin: Origin
    events: Iterator[tuple[int, bytes]]


def open_export(file: BufferedReader) -> Export:
    lines = _one_object_a_line(read_lines(file))
    first = next(lines, None)
    if first is None:
        raise Unusable("the file is empty")
    try:
        note = Note.parse(_signed_checkpoint(first[1]))
        checkpoint = Checkpoint.parse(note.text)
    except BadNote as error:
        raise Unusable(f"the header's checkpoint cannot be read: {error}") from None
    origin = Origin.parse(checkpoint.origin)
    if origin is None:
        raise Unusable(f"the checkpoint's origin {checkpoint.origin[:200]!r} is not that of a Sabot stream")
    return Export(note, checkpoint, origin, lines)


def _signed_checkpoint(line: bytes) -> str:
    try:
        header = canonical.parse(line)
    except canonical.BadJson as error:
        raise Unusable(f"not a Sabot export: its first line is no header ({error})") from None
    if not isinstance(header, dict) or not isinstance(header.get("checkpoint"), str):
        raise Unusable("not a Sabot export: its first line is no header with a checkpoint")
    if header.get("format") != FORMAT:
        raise Unusable(f"this version reads the format {FORMAT}, not {str(header.get('format'))[:40]!r}")
    if unknown := sorted(header.keys() - {"checkpoint", "format"}):
        raise Unusable(f"the header has a field that this version does not know: {unknown[0][:40]!r}")
    return str(header["checkpoint"])


def _one_object_a_line(lines: Iterator[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    """Rejoin objects that a tool such as jq has spread over several lines."""
    for number, line in lines:
        if len(line) < 100 and line.lstrip() == b"{":
            joined, depth = bytearray(line), 1
            for _, part in lines:
                joined += b" " + part
                if len(joined) > MAX_LINE_BYTES:
                    raise Unusable(f"the object at line {number} is longer than {MAX_LINE_BYTES} bytes")
                depth += part.endswith(b"{") - part.lstrip().startswith(b"}")
                if depth == 0:
                    break
            line = bytes(joined)
        yield number, line
