"""Asks a witness, at its monitoring address, what it last cosigned. The house has no say in the answer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from sabot.errors import Unusable, as_unusable
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.cosignatures import WitnessKey
from sabot.log.monitoring import MAX_EPOCH_STEP, origin_hash
from sabot.log.notes import BadKey, BadNote
from sabot.log.streams import ANCHORS, Origin

MAX_EPOCHS = 1000
TIMEOUT_SECONDS = 20


class Monitor(NamedTuple):
    # The witness's monitoring prefix.
    url: str
    key: WitnessKey

    @classmethod
    def parse(cls, text: str) -> "Monitor":
        match = re.fullmatch(r"\s*(https?://[^\s?#@]+)\s+(\S+)\s*", text)
        if not match:
            raise BadKey("a witness is its URL, a space and its key")
        return cls(match[1].rstrip("/"), WitnessKey.parse(match[2]))


def ask_witnesses(
    monitors: Sequence[Monitor], shown: Origin
) -> tuple[list[SignedCheckpoint], list[Unusable]]:
    """Each witness's latest checkpoint of each epoch of an operator's `anchors`, and why any was not heard.

    `shown` is the origin of any stream, as the server shows it now. The house's signature is not checked here.
    Call this before fetching from the server: an honest server then reaches every checkpoint of its epoch.
    """
    cosigned, silent = list[SignedCheckpoint](), list[Unusable]()
    for monitor in monitors:
        try:
            cosigned += list(_each_epoch(monitor, shown)) or _holds_nothing(monitor)
        except Unusable as error:
            silent.append(error)
    return cosigned, silent


def _holds_nothing(monitor: Monitor) -> NoReturn:
    """A wrong address gives the same 404 as a witness that has cosigned nothing, so neither may pass for an answer."""
    raise Unusable(
        f"the witness {monitor.key.label} holds no checkpoint of this operator. Check that the URL is its "
        "monitoring prefix, and that it has been told of the log"
    )


def _each_epoch(monitor: Monitor, shown: Origin) -> Iterator[SignedCheckpoint]:
    """Later epochs are asked for too, because a house can hide its newest."""
    epoch, last = 1, shown.epoch + MAX_EPOCH_STEP
    while epoch <= last:
        if last > MAX_EPOCHS:
            raise Unusable(f"a witness is asked for at most {MAX_EPOCHS} epochs, and this log has too many")
        if signed := _latest(monitor, shown._replace(epoch=epoch, stream=ANCHORS)):
            last = max(last, epoch + MAX_EPOCH_STEP)
            yield signed
        epoch += 1


def _latest(monitor: Monitor, origin: Origin) -> SignedCheckpoint | None:
    # Imported here, so that commands that only read files start quickly.
    from sabot.remote.outbound import ANYWHERE, Unreachable, get

    with as_unusable(Unreachable, BadNote, UnicodeError, prefix=f"the witness {monitor.key.label}: "):
        status, content = get(
            f"{monitor.url}/{origin_hash(str(origin))}/checkpoint", TIMEOUT_SECONDS, ANYWHERE
        )
        if status == 404:
            return None
        if status != 200:
            raise Unreachable(f"it answered with status {status}")
        signed = SignedCheckpoint.parse(content.decode())
        if signed.origin != origin:
            raise BadNote(f"it sent a checkpoint of {signed.origin} for {origin}")
        if not monitor.key.cosignature(signed.note):
            raise BadNote(f"its checkpoint of {origin} has no cosignature by that key")
        return signed
