"""Saves each beacon round's closing checkpoint, and records by this machine's clock whether it came in time."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from sabot.audit.checks.signatures import check_signature
from sabot.audit.reading import proven_record
from sabot.audit.report import Examiner, Fault, Finding, Report
from sabot.auditor.downloads import checked_id
from sabot.auditor.kept_checkpoints import keep, keep_all, locked
from sabot.auditor.scratch import DiskScratch
from sabot.errors import Unusable
from sabot.game.beacon import Chain
from sabot.log import closings
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.closings import SUFFIX, Arrival
from sabot.log.lines import decode_line
from sabot.log.notes import BadNote, VerifierKey
from sabot.log.streams import table_stream
from sabot.remote.client import Client
from sabot.table.events import BettingClosed, RoundOpened, RoundVoided, ShoeShuffled

ROUND_SECONDS = 15

_RECONNECT_SECONDS = 1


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
        """Keeps every stream's checkpoint, and starts to follow each timed table that is new."""
        for table in self._client.pages("/v1/tables", "tables"):
            # Follow every timed table, because any of them can become a beacon table before the next poll.
            is_timed = table["status"] != "closed" and table.get("betting_seconds")
            if is_timed and (table_id := checked_id(table["id"])) not in self._followed:
                self._followed.add(table_id)
                threading.Thread(target=self._follow, args=[table_id], daemon=True).start()
        with locked(self._folder):
            for finding in keep_all(self._client, self._folder, self._keys).findings:
                self._tell(finding)

    def _follow(self, table_id: str) -> None:
        """Read a table's feed forever. Reconnect at the last event seen, so that a missed round is recorded as late."""
        after, unwitnessed = None, set[int]()
        while True:
            try:
                for kind, seq, data in self._frames(table_id, after):
                    self.take(table_id, kind, data, unwitnessed)
                    after = seq or after
            except (Unusable, OSError) as error:
                self._tell(Unusable(f"table {table_id} will be followed again: {error}"))
                after = None if getattr(error, "code", None) == "invalid_request" else after
            time.sleep(_RECONNECT_SECONDS)

    def _frames(self, table_id: str, after: str | None) -> Iterator[tuple[str, str | None, bytes]]:
        fields: dict[bytes, bytes] = {}
        for line in self._client.lines(f"/v1/tables/{table_id}/feed", after=after):
            name, _, value = line.partition(b": ")
            if name in (b"event", b"id", b"data"):
                fields[name] = value
            elif not line:
                kind, seq = (fields.get(each, b"").decode(errors="replace") for each in (b"event", b"id"))
                yield kind, seq, fields.get(b"data", b"")
                fields = {}

    def take(self, table_id: str, kind: str, data: bytes, unwitnessed: set[int]) -> None:
        """Handle one message of the feed.

        `unwitnessed` is the set of beacon rounds that have opened and whose closing checkpoint has not come yet.
        """
        if kind == closings.TYPE:
            unwitnessed.discard(self._receive(table_id, data, int(time.time() * 1000)))
        elif kind in (RoundOpened.type, BettingClosed.type, RoundVoided.type):
            with suppress(ValueError, msgspec.DecodeError):
                event = decode_line(data).event
                if isinstance(event, RoundOpened) and event.beacon_round:
                    unwitnessed.add(event.round)
                elif (number := getattr(event, "round", 0)) in unwitnessed:
                    unwitnessed.remove(number)
                    message = "betting ended without a closing checkpoint"
                    self._tell(Finding(Fault.CLOSING_MISSING, message, table_stream(table_id), round=number))

    def _receive(self, table_id: str, data: bytes, arrived_at: int) -> int:
        """Check and save a closing checkpoint. Returns its round number, or 0 if it cannot be read."""
        report, number = Report(), 0
        with closing(DiskScratch()) as scratch:
            examiner = Examiner(report, table_stream(table_id), scratch)
            try:
                sent = msgspec.json.decode(data, type=_Sent).data
                signed, number = SignedCheckpoint.parse(sent.checkpoint), sent.round
            except (msgspec.DecodeError, BadNote) as error:
                examiner.find(Fault.MALFORMED_EVENT, f"a closing checkpoint cannot be read: {error}")
            else:
                if not self._keys or check_signature(signed.note, "checkpoint", self._keys, examiner):
                    self._note(table_id, sent, signed, arrived_at, examiner)
        for finding in report.findings:
            self._tell(finding)
        return number

    def _note(
        self,
        table_id: str,
        sent: closings.Closing,
        signed: SignedCheckpoint,
        arrived_at: int,
        examiner: Examiner,
    ) -> None:
        beacon = _beacon_of(sent, signed, examiner)
        if beacon is None or signed.origin.stream != table_stream(table_id):
            examiner.find(Fault.MISPLACED_EVENT, f"the checkpoint does not close round {sent.round}")
        if beacon is None or examiner.report.findings:
            return
        chain, due_at = beacon
        arrival = Arrival(
            table_id, sent.round, chain.name, arrived_at, due_at, arrived_at < due_at, sent.checkpoint
        )
        path = self._folder / f"{signed.origin}{SUFFIX}"
        with locked(self._folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(msgspec.json.encode(arrival) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            self._tell(arrival)
            try:
                keep(self._client, self._folder, signed, examiner, may_be_older=True)
            except Unusable as error:
                # The checkpoint is saved anyway, and `verify --since` will check an export against it.
                self._tell(
                    Unusable(f"round {sent.round}'s checkpoint is not yet tied to the kept one: {error}")
                )


def _beacon_of(
    sent: closings.Closing, signed: SignedCheckpoint, examiner: Examiner
) -> tuple[Chain, int] | None:
    """The round's beacon chain, and the time when its beacon is due.

    Only signed lines are used, because otherwise the house could claim a later beacon.
    """
    records = [proven_record(each, signed.checkpoint, examiner) for each in sent.events[:4]]
    match [record and record.event for record in records]:
        case [ShoeShuffled() as shoe, RoundOpened() as opened, BettingClosed() | RoundVoided() as end] if (
            (chain := shoe.rules.beacon)
            and opened.closes_at
            and (shoe.shoe, opened.round, end.round) == (opened.shoe, sent.round, sent.round)
        ):
            return chain, chain.due_at(chain.round_for(opened.closes_at))
    return None
