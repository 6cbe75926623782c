"""Verifies large files on two cores."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sabot.audit.halves import Checks, join_halves
from sabot.audit.run import Audit
from sabot.cli.inputs import EXPORT_PATTERNS, audit_files, expand
from sabot.errors import Unusable

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# Below this a second process does not pay for its start.
LEAST_BYTES = 2 << 20

Names = Sequence[str]


def audit_quickly(names: Names, keys: Names, since: Names, receipts: Names) -> Audit:
    """The halves can only say that all is well. Anything else is left to one whole audit, which tells it in order."""
    if _is_worth_it(names, [*keys, *since, *receipts]):
        import multiprocessing

        receiver, sender = multiprocessing.Pipe(duplex=False)
        other = multiprocessing.Process(target=_check_books, args=(sender, names, keys, since, receipts))
        other.start()
        sender.close()
        try:
            with suppress(Unusable, OSError, EOFError):
                audit = audit_files(names, keys, since=since, receipts=receipts, checks=Checks.PLAY)
                if not audit.report.findings and join_halves(audit.report, receiver.recv()):
                    return audit
        finally:
            other.kill()
            other.join()
    return audit_files(names, keys, since=since, receipts=receipts)


def _check_books(sender: "Connection", names: Names, keys: Names, since: Names, receipts: Names) -> None:
    """Whatever goes wrong here, the whole audit meets again and reports."""
    with suppress(Exception, KeyboardInterrupt):
        sender.send(audit_files(names, keys, since=since, receipts=receipts, checks=Checks.BOOKS).report)


def _is_worth_it(names: Names, others: Names) -> bool:
    """Never with a pipe, which cannot be read twice."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    files = list(map(Path, expand(names, EXPORT_PATTERNS, "export")))
    if cores < 2 or "-" in (*names, *others) or not all(map(Path.is_file, files)):
        return False
    is_piped = any(
        len(each) < 1000 and (Path(each).is_fifo() or Path(each).is_char_device()) for each in others
    )
    return not is_piped and sum(each.stat().st_size for each in files) >= LEAST_BYTES
