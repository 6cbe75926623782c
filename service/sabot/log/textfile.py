"""The lines of a text file however it was saved: gzipped, in UTF-16, with a BOM or any line ending."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedReader, BytesIO
from itertools import chain
from json import detect_encoding
from zipfile import BadZipFile

from sabot.errors import Unusable

# Blank lines count towards the line after them, so a file of endless newlines also reaches this limit.
MAX_LINE_BYTES = 1 << 20

CUT_SHORT = "it is cut short; fetch it again"

_CHUNK_BYTES = 1 << 16
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*"?')


class CutShort(Unusable):
    """The file is truncated, or its compression or encoding is damaged."""


def is_unfinished(line: bytes) -> bool:
    """Whether a line opens a JSON object and ends before closing it."""
    bare = _STRING.sub(b"", line).lstrip()
    return bare.startswith(b"{") and bare.count(b"{") > bare.count(b"}")


def read_lines(file: BufferedReader) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number, as UTF-8 without the space at its end."""
    return chain.from_iterable(_numbered(_split(_as_utf8(_unzipped(file)))))


def _numbered(blocks: Iterator[list[bytes]]) -> Iterator[Iterable[tuple[int, bytes]]]:
    first, blank_bytes = 1, 0
    for lines in blocks:
        contents = list(map(bytes.rstrip, lines))
        # Nearly every block has neither a blank line nor a long one, and then needs no loop.
        if not blank_bytes and all(contents) and max(map(len, lines), default=0) <= MAX_LINE_BYTES:
            yield enumerate(contents, first)
        else:
            for number, (line, content) in enumerate(zip(lines, contents, strict=True), first):
                if len(line) + blank_bytes > MAX_LINE_BYTES:
                    raise Unusable(
                        f"line {number} is longer than {MAX_LINE_BYTES} bytes, with the blank space before it"
                    )
                blank_bytes = 0 if content else blank_bytes + len(line)
                yield [(number, content)] if content else []
        first += len(lines)


def _unzipped(file: BufferedReader) -> Iterator[bytes]:
    source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    try:
        while chunk := source.read1(_CHUNK_BYTES):
            yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile) as error:
        raise CutShort(f"the compressed data is damaged or {CUT_SHORT} ({error})") from None


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = b""
    for chunk in chunks:
        first += chunk
        if len(first) >= 4:
            break
    encoding = detect_encoding(first)
    if encoding.startswith("utf-8"):
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    try:
        yield from map(str.encode, codecs.iterdecode(chain([first], chunks), encoding))
    except UnicodeError:
        raise CutShort(f"the text starts as {encoding.upper()} but is damaged or {CUT_SHORT}") from None


def _split(chunks: Iterator[bytes]) -> Iterator[list[bytes]]:
    rest = b""
    for chunk in chunks:
        # `readlines` is the faster, but knows only LF.
        text = rest + chunk
        lines = text.splitlines(keepends=True) if b"\r" in text else BytesIO(text).readlines()
        # The last piece may lack its ending, or the LF of a CRLF.
        rest = lines.pop() if lines and len(lines[-1]) <= MAX_LINE_BYTES else b""
        yield lines
    if rest:
        yield [rest]
