"""Checks that an anchor holds a case file's lines, and that witnesses have cosigned that anchor."""

from sabot.audit.checks.witnessing import warn_of_weak_quorum
from sabot.audit.report import Examiner, Gap
from sabot.house.anchors import StreamsAnchored
from sabot.log.case_file import CaseFile
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.cosignatures import MAX_UNWITNESSED_MS, ROUNDING_MS, SKEW_MS, Witnesses, WitnessKey
from sabot.log.lines import Record, decode_line
from sabot.log.merkle import leaf_hash
from sabot.log.notes import BadNote
from sabot.log.proofs import check_consistency, check_inclusion
from sabot.log.streams import ANCHORS
from sabot.log.vouching import Vouching


def check_vouchings(case: CaseFile, witnesses: Witnesses, examiner: Examiner) -> None:
    """Raises `BadNote` if one does not hold. The house does not sign them, so anyone could have caused that."""
    parts, found = {signed.origin.stream: (signed, last) for signed, last in case.last_lines()}, {}
    for each in case.witnessed:
        if each.stream not in parts:
            raise BadNote("an anchor is for a stream that the file has no line of")
        found[each.stream] = _quorum_of(each, *parts[each.stream], witnesses)
    if not witnesses.keys:
        return
    warn_of_weak_quorum(witnesses, examiner)
    times = {stream: each for stream, each in found.items() if each}
    if not parts or times.keys() != parts.keys():
        message = "the file does not show that a quorum of the given witnesses has cosigned its lines"
        examiner.leave_unchecked(Gap.NOT_WITNESSED, message)
        return
    if any(abs(times[stream][1] - last.at) > MAX_UNWITNESSED_MS for stream, (_, last) in parts.items()):
        message = "a line is dated over a minute from its cosignature, so its time is only the house's word"
        examiner.leave_unchecked(Gap.NOT_WITNESSED, message)
    examiner.report.witnessed_until = max(min(at, by + ROUNDING_MS + SKEW_MS) for at, by in times.values())


def _quorum_of(
    vouching: Vouching, part: SignedCheckpoint, last: Record, witnesses: Witnesses
) -> tuple[int, int] | None:
    """The anchor's time and the quorum's, or None if there is no quorum."""
    anchor, (_, size, root) = decode_line(vouching.anchor.encode()), part.checkpoint
    head = anchor.event.streams.get(vouching.stream) if isinstance(anchor.event, StreamsAnchored) else None
    if not (
        head
        and head.size >= last.seq
        and check_consistency(head.size, bytes.fromhex(head.root), size, root, vouching.proof)
    ):
        raise BadNote("an anchor does not hold the file's lines")
    times: dict[WitnessKey, int] = {}
    for each in vouching.cosigned:
        note, (_, size, root), origin = SignedCheckpoint.parse(each.checkpoint)
        is_own = origin.in_any_epoch == part.origin.in_any_epoch._replace(stream=ANCHORS)
        if not (is_own and check_inclusion(leaf_hash(anchor.line), anchor.seq - 1, size, each.proof, root)):
            raise BadNote("a cosigned checkpoint does not hold its anchor")
        for key in witnesses.keys:
            if cosignature := key.cosignature(note):
                times[key] = min(cosignature.at, times.get(key, cosignature.at))
    return (
        (anchor.at, sorted(times.values())[witnesses.quorum - 1])
        if 0 < witnesses.quorum <= len(times)
        else None
    )
