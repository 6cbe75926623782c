"""Reads the house stream ahead of a report, whose time zone, currencies and thresholds are logged there."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from sabot.audit.report import Fault
from sabot.audit.run import Audit
from sabot.auditor import downloads
from sabot.auditor.bundles import Member
from sabot.auditor.documents import members_of, read_all
from sabot.auditor.scratch import DiskScratch
from sabot.cli.inputs import load_keys
from sabot.cli.sources import local
from sabot.lab.facts import Facts
from sabot.log.documents import open_document
from sabot.log.export import Export
from sabot.log.streams import HOUSE
from sabot.remote.client import Client

_NOT_SIGNED = (Fault.WRONG_SIGNER, Fault.BAD_SIGNATURE, Fault.ROOT_MISMATCH, Fault.CUT_SHORT)


def learn_house(sources: Sequence[str], keys: Sequence[str], player_id: str | None) -> Facts:
    """A stream that a trusted key has not signed as it stands teaches nothing. A pipe is left for the audit."""
    facts, trusted = Facts(player_id), load_keys(keys)
    with local(sources, _fetch) as names, ExitStack() as cleanup:
        audit = Audit(trusted, cleanup.enter_context(closing(DiskScratch())), [facts])
        read_all(audit, list(filter(_is_house, members_of(names, cleanup))), cleanup)
    return Facts(player_id) if any(each.code in _NOT_SIGNED for each in audit.report.findings) else facts


def _fetch(client: Client, folder: Path) -> Path:
    return downloads.download_stream(client, HOUSE, folder / downloads.file_name(HOUSE))


def _is_house(member: Member) -> bool:
    if member.is_pipe:
        return False
    with member.open() as file:
        document = open_document(file)
    return isinstance(document, Export) and document.signed.origin.stream == HOUSE
