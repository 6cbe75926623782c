"""Whether a key that the auditor trusts signed a note."""

from collections.abc import Sequence

from sabot.audit.report import Examiner, Fault
from sabot.log.notes import BadNote, Note, VerifierKey


def check_signature(note: Note, what: str, keys: Sequence[VerifierKey], examiner: Examiner) -> str | None:
    """Return the signer's name and key id. If no trusted key signed the note, add a finding and return None."""
    # If the auditor has a key for this deployment, do not accept the key of another casino.
    deployment = examiner.stream.partition("/")[0]
    keys = [key for key in keys if key.name == deployment] or keys
    try:
        if signer := note.signer(keys):
            return signer.label
        given, signers = ", ".join(key.label for key in keys), ", ".join(map(str, note.signatures))
        message = f"the {what} is signed by {signers}, not by the given verifier key {given}"
        examiner.find(Fault.WRONG_SIGNER, message, given, signers)
    except BadNote as error:
        examiner.find(Fault.BAD_SIGNATURE, f"the {what} was altered: {error}")
    return None
