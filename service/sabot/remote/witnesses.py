"""The log's side of C2SP tlog-witness. A witness is not trusted: only its cosignature counts."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

from sabot.log.checkpoints import Checkpoint
from sabot.log.cosignatures import Cosignature, Witness, WitnessKey
from sabot.log.notes import BadNote, Note
from sabot.remote.outbound import ANYWHERE, Reply, Unreachable, post

TIMEOUT_SECONDS = 5
# The first request, and one more after each 409. Another worker may move the witness between two of them.
MAX_REQUESTS = 3

Trouble = Literal["unreachable", "unknown_key", "unknown_origin", "inconsistent", "bad_answer"]

_BY_STATUS: dict[int, Trouble] = {403: "unknown_key", 404: "unknown_origin", 422: "inconsistent"}
_SIZE = re.compile(rb"([0-9]{1,20})\n?")


class NotCosigned(Exception):
    """The message quotes neither the URL, which may hold a secret, nor any text of the witness."""

    def __init__(self, trouble: Trouble, detail: str) -> None:
        super().__init__(detail)
        self.trouble: Trouble = trouble


def add_checkpoint(
    witness: Witness, note: str, old_size: int, prove: Callable[[int], Sequence[bytes]]
) -> tuple[Cosignature, int]:
    """Get a checkpoint cosigned. Also returns the size that the witness really held, for which `old_size` is a guess.

    `prove` gives the consistency proof from an earlier size.
    """
    text = Note.parse(note).text
    size = Checkpoint.parse(text).size
    for _ in range(MAX_REQUESTS):
        reply = _post(witness, old_size, prove(old_size) if 0 < old_size < size else (), note)
        if reply.status == 200:
            return _cosignature(witness.key, text, reply.content), old_size
        if reply.status != 409 or not (held := _SIZE.fullmatch(reply.content)):
            usual: Trouble = "unreachable" if reply.status >= 500 or reply.status == 429 else "bad_answer"
            raise NotCosigned(_BY_STATUS.get(reply.status, usual), f"it answers with status {reply.status}")
        if (old_size := int(held[1])) > size:
            raise NotCosigned("inconsistent", f"it has cosigned {old_size} events, and the log has {size}")
    raise NotCosigned("bad_answer", "it answers 409 also to the size that it has named")


def _post(witness: Witness, old_size: int, proof: Sequence[bytes], note: str) -> Reply:
    lines = (f"old {old_size}", *(b64encode(node).decode() for node in proof), "", note)
    headers = {"Content-Type": "text/plain; charset=utf-8"}
    try:
        # Any address is allowed, because witnesses come from the deployment's settings and not from a tenant.
        url = f"{witness.url}/add-checkpoint"
        return post(url, "\n".join(lines).encode(), headers, TIMEOUT_SECONDS, ANYWHERE)
    except Unreachable as error:
        raise NotCosigned("unreachable", str(error)) from None


def _cosignature(key: WitnessKey, text: str, answer: bytes) -> Cosignature:
    """Pick this key's line. Any other line is ignored, whatever it holds."""
    own = f"— {key.name} ".encode()
    for line in answer.split(b"\n"):
        with suppress(BadNote, UnicodeError):
            if line.startswith(own) and (found := key.cosignature(Note.parse(f"{text}\n{line.decode()}\n"))):
                return found
    raise NotCosigned("bad_answer", f"its answer has no true cosignature of {key.label}")
