"""A whole operator, or one period of it, as a zip of the files that `sabot export` writes."""

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec

from sabot.app.history.exports import export_lines, take_manifest
from sabot.app.history.periods import slices_of, take_period
from sabot.app.service import Caller, Service
from sabot.auditor.downloads import MANIFEST_FILE, REFUSALS_FILE, file_name
from sabot.ids import MAX_INTEGER
from sabot.log.export import header_line
from sabot.log.manifest import Manifest
from sabot.store.log.streams import Stream
from sabot.store.unlogged.refusals import MAX_KEPT, read_refusals

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_REFUSALS_PAGE = 1000
_ALWAYS = (0, MAX_INTEGER)

File = tuple[str, Iterable[bytes]]


def export_operator(service: Service, caller: Caller, period: tuple[int, int] = _ALWAYS) -> Iterator[bytes]:
    """The manifest is taken before the reply starts, and fixes the size of every stream. Play can go on."""
    manifest = take_manifest(service, caller) if period == _ALWAYS else take_period(service, caller, *period)
    return _zipped(_files(service, caller, manifest, period))


def _files(service: Service, caller: Caller, manifest: Manifest, period: tuple[int, int]) -> Iterator[File]:
    yield MANIFEST_FILE, [service.signer.sign(manifest.text).encode()]
    if manifest.start:
        for each in slices_of(service, caller, manifest):
            yield file_name(each.stream.name), each.chunks()
    else:
        for origin, checkpoint in manifest.streams.items():
            header = header_line(service.signer.sign(checkpoint.text))
            stream = Stream(service.store, caller.operator, origin.stream)
            yield file_name(origin.stream), export_lines(header, stream, 0, checkpoint.size)
    yield REFUSALS_FILE, _refusals(service, caller.operator, period)


def _refusals(service: Service, operator: str, period: tuple[int, int]) -> Iterator[bytes]:
    yield b"["
    after = None
    # Redis trims to a little over MAX_KEPT. The limit ends the file even if refusals keep arriving.
    for _ in range(2 * MAX_KEPT // _REFUSALS_PAGE):
        comma = b"," if after else b""
        page, after = read_refusals(service.store, operator, None, period, after, _REFUSALS_PAGE)
        if page:
            yield comma + msgspec.json.encode(page)[1:-1]
        if after is None:
            break
    yield b"]\n"


class _Outlet(io.RawIOBase):
    """Holds what was written until it is taken. It cannot seek, so `ZipFile` writes each size after its data."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: "ReadableBuffer", /) -> int:
        self._held += (view := memoryview(data))
        return view.nbytes

    def take(self) -> bytes:
        taken, self._held = bytes(self._held), bytearray()
        return taken


def _zipped(files: Iterable[File]) -> Iterator[bytes]:
    """If reading fails, the zip's directory is never sent, so no reader can take the download for whole."""
    outlet = _Outlet()
    # The fastest level, because the process that compresses also takes bets.
    with ZipFile(outlet, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in files:
            # A file's size is not known in advance, and may pass the plain format's limit.
            with archive.open(name, "w", force_zip64=True) as file:
                for chunk in chunks:
                    file.write(chunk)
                    yield outlet.take()
    yield outlet.take()
