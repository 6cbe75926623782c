"""What an auditor can be handed: an export, a slice, a coup's proof, a manifest, or a note that they kept."""

from collections.abc import Iterator
from io import BufferedReader
from itertools import chain, islice

from sabot import canonical
from sabot.errors import Unusable, as_unusable
from sabot.log import case_file, coup_proof, export
from sabot.log.manifest import MANIFEST, MAX_STREAMS, PERIOD, SignedManifest
from sabot.log.notes import MAX_SIGNATURES, BadNote, Note
from sabot.log.receipts import RECEIPT
from sabot.log.textfile import CUT_SHORT, MAX_LINE_BYTES, CutShort, is_unfinished, read_lines

Document = export.Export | coup_proof.CoupProof | SignedManifest
_Lines = Iterator[tuple[int, bytes]]


def open_document(file: BufferedReader) -> Document:
    first, lines = _first_and_rest(file)
    with as_unusable(BadNote, prefix="its checkpoint or manifest cannot be read: "):
        if first[1] in (MANIFEST.encode(), PERIOD.encode()):
            return SignedManifest.parse(_note(chain([first], lines), MAX_STREAMS + MAX_SIGNATURES))
        if first[1] == RECEIPT.encode():
            raise Unusable("this is a receipt: give it alone, or with --receipt beside an export")
        header = _header(first[1])
        if header["format"] == coup_proof.FORMAT:
            if next(lines, None):
                raise Unusable("something follows the coup's proof")
            return coup_proof.parse(header)
        return export.parse(header, lines)


def read_note(file: BufferedReader) -> Note:
    """Read a checkpoint or receipt, as plain text or inside the API's JSON reply."""
    first, lines = _first_and_rest(file)
    with as_unusable(BadNote, canonical.BadJson, prefix="not a signed note: "):
        if not first[1].lstrip().startswith((b"{", b'"')):
            return _note(chain([first], lines), 2 * MAX_SIGNATURES)
        held = canonical.parse(first[1])
        note = held.get("receipt", held.get("checkpoint")) if isinstance(held, dict) else held
        if not isinstance(note, str):
            raise Unusable("the JSON holds no receipt or checkpoint")
        return Note.parse(note)


def _first_and_rest(file: BufferedReader) -> tuple[tuple[int, bytes], _Lines]:
    lines = _one_object_a_line(read_lines(file))
    if (first := next(lines, None)) is None:
        raise Unusable("the file is empty")
    return first, lines


def _note(lines: _Lines, most: int) -> Note:
    """Parse a signed note from at most `most` lines.

    This restores the signed text: saving may have changed the line endings, and `read_lines` drops the blank line.
    """
    text: list[str] = []
    signatures: list[str] = []
    size = 0
    for _, line in islice(lines, most + 1):
        size += len(line)
        if len(text) + len(signatures) == most or size > 32 * MAX_LINE_BYTES:
            raise BadNote("it is too long")
        decoded = line.decode(errors="replace") + "\n"
        (signatures if decoded.startswith("— ") else text).append(decoded)
    # The shortest line that holds a key id and an Ed25519 signature ends in 92 characters of base64.
    if text[:1] in ([f"{MANIFEST}\n"], [f"{PERIOD}\n"]) and (
        not signatures or len(signatures[-1].split()[-1]) < 92
    ):
        raise CutShort(CUT_SHORT)
    return Note.parse("".join([*text, "\n", *signatures]))


def _header(line: bytes) -> dict[str, object]:
    try:
        header = canonical.parse(line)
    except canonical.BadJson as error:
        if is_unfinished(line):
            raise CutShort(CUT_SHORT) from None
        raise Unusable(f"not a Sabot export: its first line is no header ({error})") from None
    if isinstance(header, dict) and header.get("format") == case_file.FORMAT:
        raise Unusable("a case file is checked by itself: give it alone to `sabot verify`, as a file")
    if not isinstance(header, dict) or not isinstance(header.get("checkpoint"), str):
        raise Unusable("not a Sabot export: its first line is no header with a checkpoint")
    if header.get("format") not in (export.FORMAT, coup_proof.FORMAT):
        raise Unusable(
            f"this version reads the format {export.FORMAT}, not {str(header.get('format'))[:40]!r}"
        )
    return header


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
