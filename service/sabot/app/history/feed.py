"""The live feed. One thread reads each watched table once, however many watch it; watchers only wait."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sabot.app.quotas import Quotas
from sabot.app.service import Caller, Service
from sabot.app.tables.closing_checkpoints import closing_of
from sabot.errors import Code, Refusal, invalid
from sabot.log import closings
from sabot.log.closings import Closing
from sabot.log.lines import Record, decode_line
from sabot.log.streams import table_stream
from sabot.store.connection import StoreError
from sabot.store.log.streams import PAGE, Stream
from sabot.table.events import SeatEvent

# In one process. Each holds a thread, and the server has this many more than it needs for anything else.
MAX_WATCHERS = 2000
OPERATOR_WATCHERS = 1200
PLAYER_WATCHERS = 8
HEARTBEAT_SECONDS = 5
RECHECK_SECONDS = 30

_POLL_SECONDS = 0.1
_KEPT_FRAMES = 2 * PAGE

_ending = threading.Event()
_Closer = Callable[[Record], Closing | None]


class _Frame(NamedTuple):
    seq: int
    whole: bytes
    # Whom it is about, and what other players may see of it.
    player_id: str | None
    for_others: bytes


def _closing_frame(closing: Closing) -> bytes:
    data = msgspec.json.encode({"type": closings.TYPE, "data": closing})
    return b"event: %s\ndata: %s\n\n" % (closings.TYPE.encode(), data)


def _frame(line: bytes, closing_of: _Closer) -> _Frame:
    record = decode_line(line)
    head, for_others = f"id: {record.seq}\nevent: {record.event.type}\ndata: ".encode(), b""
    if closing := closing_of(record):
        # Ahead of its event, whose id would otherwise let a watcher resume past it. Players get no proofs.
        own = head + line + b"\n\n"
        return _Frame(
            record.seq, _closing_frame(closing) + own, "", _closing_frame(replace(closing, events=[])) + own
        )
    if isinstance(record.event, SeatEvent):
        shown = msgspec.json.decode(line)
        del shown["data"]["player_id"]
        for_others = head + msgspec.json.encode(shown) + b"\n\n"
    return _Frame(record.seq, head + line + b"\n\n", getattr(record.event, "player_id", None), for_others)


class _Channel:
    def __init__(self, stream: Stream, size: int, closing_of: _Closer) -> None:
        self._closing_of = closing_of
        self.stream = stream
        self.watchers = 0
        self.grown = threading.Condition()
        self.size = size
        self._frames: list[_Frame] = []

    def poll(self) -> None:
        if frames := self._read(self.size):
            with self.grown:
                self._frames, self.size = (self._frames + frames)[-_KEPT_FRAMES:], frames[-1].seq
                self.grown.notify_all()

    def after(self, seq: int, seconds: float) -> list[_Frame]:
        with self.grown:
            self.grown.wait_for(lambda: self.size > seq or _ending.is_set(), seconds)
            if self.size <= seq:
                return []
            frames = self._frames
        if frames and frames[0].seq <= seq + 1:
            return frames[seq + 1 - frames[0].seq :]
        return self._read(seq)

    def _read(self, after: int) -> list[_Frame]:
        return [_frame(line, self._closing_of) for line in self.stream.durable_page(after, PAGE)]


class _Hub:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._channels: dict[tuple[str, str], _Channel] = {}
        self._reader: threading.Thread | None = None

    def join(self, operator: str, new: _Channel) -> _Channel:
        with self._lock:
            channel = self._channels.setdefault((operator, new.stream.name), new)
            channel.watchers += 1
            if self._reader is None:
                self._reader = threading.Thread(target=self._read, daemon=True)
                self._reader.start()
            return channel

    def leave(self, operator: str, channel: _Channel) -> None:
        with self._lock:
            channel.watchers -= 1
            if not channel.watchers:
                del self._channels[operator, channel.stream.name]

    def wake_all(self) -> None:
        for channel in list(self._channels.values()):
            with channel.grown:
                channel.grown.notify_all()

    def _read(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            for channel in list(self._channels.values()):
                # One table that cannot be read must not silence the others.
                with suppress(StoreError, Refusal, LookupError, ValueError, msgspec.DecodeError):
                    channel.poll()


_hub = _Hub()
_places = Quotas(Code.TOO_MANY_WATCHERS, "watchers")


def end_feeds() -> None:
    """For good, since the process is stopping. Watchers reconnect to another, and miss nothing."""
    _ending.set()
    _hub.wake_all()


def watch(
    service: Service, caller: Caller, table_id: str, after: int | None, recheck: Callable[[], object]
) -> Iterator[bytes]:
    """Server-sent events after `after`, or from now. It ends when `recheck` refuses the caller."""
    stream = Stream(service.store, caller.operator, table_stream(table_id))
    if not (size := stream.size()):
        raise Refusal(Code.TABLE_NOT_FOUND, f"there is no table {table_id}", "table")
    if after is not None and after > size:
        raise invalid("Last-Event-ID", f"the table has only {size} events")

    def with_a_place() -> Iterator[bytes]:
        with _places.acquire(caller.quotas(MAX_WATCHERS, OPERATOR_WATCHERS, PLAYER_WATCHERS)):
            yield b""
            channel = _Channel(stream, size, partial(closing_of, service, caller.operator, table_id))
            yield from _events(caller, channel, size if after is None else after, recheck)

    # Started here, so that a refusal is still an error reply. Closing it gives the place back.
    next(events := with_a_place())
    return events


def _events(caller: Caller, new: _Channel, seq: int, recheck: Callable[[], object]) -> Iterator[bytes]:
    channel, session, checked_at = _hub.join(caller.operator, new), caller.session, time.monotonic()
    try:
        yield f"retry: 1000\nid: {seq}\n\n".encode()
        while not _ending.is_set():
            frames = channel.after(seq, HEARTBEAT_SECONDS)
            if session and time.time() * 1000 >= session.expires_at:
                return
            if time.monotonic() - checked_at > RECHECK_SECONDS:
                recheck()
                checked_at = time.monotonic()
            seq, mine = frames[-1].seq if frames else seq, (None, session and session.player_id)
            shown = b"".join(
                each.whole if not session or each.player_id in mine else each.for_others for each in frames
            )
            # Writing is also how a watcher that has gone is noticed.
            yield shown or b":\n\n"
    except (Refusal, StoreError):
        return
    finally:
        _hub.leave(caller.operator, channel)
