"""A table's feed: its events as the log has them. A player gets nothing about other players, and no staff data."""

import msgspec
from msgspec.structs import replace

from sabot.api.live.frames import Audience, Frame
from sabot.app.service import Service
from sabot.app.tables.closing_checkpoints import closing_of
from sabot.log import closings
from sabot.log.lines import decode_line
from sabot.log.redaction import public_line
from sabot.log.streams import table_stream
from sabot.store.log.streams import PAGE, Stream
from sabot.table.events import SeatEvent


class Feed:
    def __init__(self, service: Service, operator: str, table_id: str, size: int) -> None:
        self._service, self._operator, self._table_id = service, operator, table_id
        self.size = size
        self.opening: list[Frame] = []

    def read(self, size: int, audience: Audience | None = None) -> list[Frame]:
        stream = Stream(self._service.store, self._operator, table_stream(self._table_id))
        lines = stream.page(self.size, min(size - self.size, PAGE)) if size > self.size else []
        frames = list(map(self._frame, lines))
        self._service.store.confirm(self._operator)
        self.size += len(lines)
        return frames

    def _frame(self, line: bytes) -> Frame:
        record = decode_line(line)
        head = f"id: {record.seq}\nevent: {record.event.type}\ndata: ".encode()
        whole = head + line + b"\n\n"
        public = head + public_line(record) + b"\n\n"
        if closing := closing_of(self._service, self._operator, self._table_id, record):
            # Ahead of its event, whose id would otherwise let a watcher resume past it. Players get no proofs.
            bare = replace(closing, events=[])
            return Frame(_closing_frame(closing) + whole, _closing_frame(bare) + public, seq=record.seq)
        if (player_id := getattr(record.event, "player_id", None)) is None:
            return Frame(whole, public, seq=record.seq)
        for_others = b""
        if isinstance(record.event, SeatEvent):
            shown = msgspec.json.decode(line)
            del shown["data"]["player_id"]
            for_others = head + msgspec.json.encode(shown) + b"\n\n"
        return Frame(whole, for_others, {player_id: public}, record.seq)


def _closing_frame(closing: closings.Closing) -> bytes:
    data = msgspec.json.encode({"type": closings.TYPE, "data": closing})
    return b"event: %s\ndata: %s\n\n" % (closings.TYPE.encode(), data)
