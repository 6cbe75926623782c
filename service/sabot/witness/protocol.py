"""The two calls of C2SP tlog-witness. Checks come in the order of the specification."""

import re
import time
from base64 import b64decode
from typing import NamedTuple

from sabot.log.checkpoints import ROOT, SIZE, Checkpoint
from sabot.log.cosignatures import Cosigner
from sabot.log.merkle import Tree
from sabot.log.monitoring import origin_hash
from sabot.log.notes import BadNote, Note
from sabot.log.proofs import check_consistency
from sabot.witness.log_keys import verified
from sabot.witness.store import Evidence, Kind, WitnessStore

MAX_PROOF_LINES = 63

_HEAD = re.compile(rf"old ({SIZE})((?:\n{ROOT})*)")
_EMPTY_ROOT = Tree().root()


class Answer(NamedTuple):
    status: int
    text: str
    content_type: str = "text/plain; charset=utf-8"


class Request(NamedTuple):
    # The old size and the proof, as they were sent.
    head: str
    old_size: int
    proof: list[bytes]
    note: Note
    checkpoint: Checkpoint

    @classmethod
    def parse(cls, body: bytes) -> "Request":
        try:
            head, _, rest = body.decode().partition("\n\n")
        except UnicodeError:
            raise BadNote("the request is not UTF-8") from None
        if not (match := _HEAD.fullmatch(head)):
            raise BadNote("a request is `old SIZE`, hashes in base64, a blank line and a signed checkpoint")
        if len(proof := match[2].split()) > MAX_PROOF_LINES:
            raise BadNote(f"a proof has at most {MAX_PROOF_LINES} lines")
        note = Note.parse(rest)
        return cls(head, int(match[1]), list(map(b64decode, proof)), note, Checkpoint.parse(note.text))


class Witness:
    def __init__(self, store: WitnessStore, cosigner: Cosigner) -> None:
        self._store, self._cosigner = store, cosigner

    def latest(self, hashed_origin: str) -> Answer:
        note = self._store.latest(hashed_origin)
        return Answer(200, note) if note else Answer(404, "this witness has cosigned nothing of that log\n")

    def add_checkpoint(self, body: bytes) -> Answer:
        try:
            request = Request.parse(body)
        except BadNote as error:
            return Answer(400, f"{error}\n")
        if not (keys := self._store.keys_of(request.checkpoint.origin)):
            return Answer(404, "this witness has not been told of that origin\n")
        try:
            request = request._replace(note=verified(request.note, keys))
        except BadNote as error:
            return Answer(403, f"{error}\n")
        # The answer leaves only after the commit. No other request, in any process, writes in between.
        with self._store.writing():
            return self._cosign(request)

    def _cosign(self, request: Request) -> Answer:
        (text, signatures), new, now = request.note, request.checkpoint, time.time()
        held = self._store.latest(origin_hash(new.origin))
        old = Checkpoint.parse(Note.parse(held).text) if held else Checkpoint(new.origin, 0, _EMPTY_ROOT)
        if refusal := _refusal(request, old):
            if kind := _suspicion(old, new, refusal):
                shown = (request.head, str(request.note), held)
                self._store.keep(
                    Evidence(new.origin, kind, int(now * 1000), new.size, new.root.hex(), *shown)
                )
            return refusal
        cosignature = self._cosigner.cosign(text, int(now))
        self._store.save(new.origin, str(Note(text, (*signatures, cosignature))))
        return Answer(200, cosignature.line)


def _refusal(request: Request, old: Checkpoint) -> Answer | None:
    _, size, root = request.checkpoint
    if request.old_size > size:
        return Answer(400, "the old size is greater than the checkpoint's\n")
    if request.old_size != old.size:
        return Answer(409, f"{old.size}\n", "text/x.tlog.size")
    if size == 0 and root != _EMPTY_ROOT:
        return Answer(422, "a checkpoint of size 0 must have the root of the empty tree\n")
    if old.size == 0:
        return Answer(422, "the proof must be empty when the old size is 0\n") if request.proof else None
    if not check_consistency(old.size, old.root, size, root, request.proof):
        return Answer(422, "the checkpoint is not proved to extend the one that this witness last cosigned\n")
    return None


def _suspicion(old: Checkpoint, new: Checkpoint, refusal: Answer) -> Kind | None:
    """What a refused checkpoint may show. A client that has only lost its place shows nothing."""
    if new.size == old.size:
        return Kind.FORK if new.root != old.root else None
    if new.size < old.size:
        return Kind.SMALLER
    return Kind.BAD_PROOF if refusal.status == 422 else None
