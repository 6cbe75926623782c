"""An audit in two halves that two processes can run at once over the same files."""

from enum import Flag, auto

from sabot.audit.report import Report


class Checks(Flag):
    # Signatures, canonical lines, trees, balances, and all that ties files to each other and to what was kept.
    BOOKS = auto()
    # Every table's shoes, cards, bets and payouts.
    PLAY = auto()
    ALL = BOOKS | PLAY


def join_halves(play: Report, books: Report) -> bool:
    """Completes `play`, if both read the same lines and found nothing."""
    if play.findings or books.findings or play.lines_read != books.lines_read:
        return False
    play.checked |= books.checked
    known = set(play.unchecked)
    play.unchecked += (gap for gap in books.unchecked if gap not in known)
    return True
