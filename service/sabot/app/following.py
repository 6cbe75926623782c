"""Holds each beacon round's closing checkpoint, and notes by this machine's clock whether it came in time."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from sabot.app.downloads import checked_id
from sabot.app.scratch import DiskScratch
from sabot.app.witness import keep, locked, witness
from sabot.audit.history import proven_record
from sabot.audit.report import Examiner, Fault, Finding, Report
from sabot.audit.signatures import check_signature
from sabot.errors import Unusable
from sabot.log import closings
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.notes import BadNote, VerifierKey
from sabot.log.streams import table_stream
from sabot.remote.client import Client
from sabot.table.events import BettingClosed, RoundOpened, RoundVoided, ShoeShuffled

SUFFIX = ".closings.jsonl"
ROUND_SECONDS = 15

_RECONNECT_SECONDS = 1


class Arrival(msgspec.Struct):
    table: str
    round: int
    arrived_at: int
    beacon_due_at: int
    in_time: bool
    checkpoint: str


News = Arrival | Finding | Unusable


class _Sent(msgspec.Struct):
    data: closings.Closing


class Follower:
    def __init__(
        self, client: Client, folder: Path, keys: Sequence[VerifierKey], tell: Callable[[News], None]
    ) -> None:
        self._client, self._folder, self._keys, self._tell = client, folder, keys, tell
        self._followed: set[str] = set()

    def look_round(self) -> None:
        """Keeps every stream's checkpoint, and starts to follow each beacon table that is new."""
        for table in self._client.pages("/v1/tables", "tables"):
            shoes = (table, table.get("next_shoe") or table)
            is_beacon = table["status"] != "closed" and any(each["rules"].get("beacon") for each in shoes)
            if is_beacon and (table_id := checked_id(table["id"])) not in self._followed:
                self._followed.add(table_id)
                threading.Thread(target=self._follow, args=[table_id], daemon=True).start()
        with locked(self._folder):
            for finding in witness(self._client, self._folder, self._keys).findings:
                self._tell(finding)

    def _follow(self, table_id: str) -> None:
        """From where it broke off, so that a round that was missed is noted as late."""
        after = None
        while True:
            try:
                for seq, data in self._closings(table_id, after):
                    if data:
                        self.receive(table_id, data, int(time.time() * 1000))
                    after = seq or after
            except (Unusable, OSError) as error:
                self._tell(Unusable(f"table {table_id} will be followed again: {error}"))
                after = None if getattr(error, "code", None) == "invalid_request" else after
            time.sleep(_RECONNECT_SECONDS)

    def _closings(self, table_id: str, after: str | None) -> Iterator[tuple[str | None, bytes | None]]:
        kind = b""
        for line in self._client.lines(f"/v1/tables/{table_id}/feed", after=after):
            name, _, value = line.partition(b": ")
            if name == b"event":
                kind = value
            elif name == b"id":
                yield value.decode(errors="replace"), None
            elif name == b"data" and kind == closings.TYPE.encode():
                yield None, value

    def receive(self, table_id: str, data: bytes, arrived_at: int) -> None:
        report = Report()
        with closing(DiskScratch()) as scratch:
            examiner = Examiner(report, table_stream(table_id), scratch)
            try:
                sent = msgspec.json.decode(data, type=_Sent).data
                signed = SignedCheckpoint.parse(sent.checkpoint)
            except (msgspec.DecodeError, BadNote) as error:
                examiner.find(Fault.MALFORMED_EVENT, f"a closing checkpoint cannot be read: {error}")
            else:
                if not self._keys or check_signature(signed.note, "checkpoint", self._keys, examiner):
                    self._note(table_id, sent, signed, arrived_at, examiner)
        for finding in report.findings:
            self._tell(finding)

    def _note(
        self,
        table_id: str,
        sent: closings.Closing,
        signed: SignedCheckpoint,
        arrived_at: int,
        examiner: Examiner,
    ) -> None:
        due_at = _beacon_due_at(sent, signed, examiner)
        if due_at is None or signed.origin.stream != table_stream(table_id):
            examiner.find(Fault.MISPLACED_EVENT, f"the checkpoint does not close round {sent.round}")
        if due_at is None or examiner.report.findings:
            return
        arrival = Arrival(table_id, sent.round, arrived_at, due_at, arrived_at < due_at, sent.checkpoint)
        path = self._folder / f"{signed.origin}{SUFFIX}"
        with locked(self._folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(msgspec.json.encode(arrival) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            self._tell(arrival)
            keep(self._client, self._folder, signed, examiner, may_be_older=True)


def _beacon_due_at(sent: closings.Closing, signed: SignedCheckpoint, examiner: Examiner) -> int | None:
    """From signed lines alone, or the house could claim a later one."""
    records = [proven_record(each, signed.checkpoint, examiner) for each in sent.events[:4]]
    match [record and record.event for record in records]:
        case [ShoeShuffled() as shoe, RoundOpened() as opened, BettingClosed() | RoundVoided() as end] if (
            (chain := shoe.rules.beacon)
            and opened.closes_at
            and (shoe.shoe, opened.round, end.round) == (opened.shoe, sent.round, sent.round)
        ):
            return chain.due_at(chain.round_for(opened.closes_at))
    return None
