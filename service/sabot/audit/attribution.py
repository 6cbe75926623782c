"""Which findings rest only on what the house signed. Any other may come from a file damaged on its way."""

from collections.abc import Iterable, Iterator

from sabot.audit.histories import Histories
from sabot.audit.report import Fault, Finding
from sabot.log.streams import CASHIER, HOUSE, Origin

_OF_THE_FILE = {
    Fault.WRONG_SIGNER,
    Fault.BAD_SIGNATURE,
    Fault.ROOT_MISMATCH,
    Fault.CUT_SHORT,
    Fault.UNSIGNED_EVENTS,
}
_ACROSS_TABLES = {Fault.WRONG_BALANCE, Fault.SHOE_REUSED, Fault.BET_REPEATED}


def is_proof_sound(findings: Iterable[Finding]) -> bool:
    """A proof that was edited or lacks a line has one of these findings, and is not replayed."""
    return not any(each.code in {*_OF_THE_FILE, Fault.MALFORMED_EVENT} for each in findings)


def signed_among(places: Iterable[int], histories: Histories, across_streams: bool = False) -> Iterator[int]:
    """Of the findings at these indexes, those that no unsound export can have caused."""
    unsound = {origin.in_any_epoch for origin, each in histories.all().items() if not each.is_sound}
    for place in places:
        finding = histories.report.findings[place]
        origin, suspects = Origin.parse(finding.stream), unsound
        if origin and not (across_streams or finding.code in _ACROSS_TABLES):
            names = (origin.stream, HOUSE, CASHIER)
            suspects = unsound & {origin.in_any_epoch._replace(stream=name) for name in names}
        if not suspects and finding.code not in _OF_THE_FILE:
            yield place
