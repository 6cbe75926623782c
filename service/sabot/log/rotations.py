"""An endorsement: the note in which a signing key names its successor."""

from collections.abc import Sequence
from contextlib import suppress

from sabot.house.events import SigningKeyRotated
from sabot.log.notes import BadKey, BadNote, Note, VerifierKey

_FORMAT = "sabot/rotation/v1"


def endorsement_text(successor: str) -> str:
    return f"{_FORMAT}\n{successor}\n"


def endorsed_key(note: Note, keys: Sequence[VerifierKey]) -> VerifierKey | None:
    """The successor, if one of `keys` endorses it. A key vouches only for a key of its own deployment."""
    with suppress(BadKey, BadNote):
        successor = VerifierKey.parse(note.text.removeprefix(f"{_FORMAT}\n")[:-1])
        namesakes = [key for key in keys if key.name == successor.name]
        if note.text == endorsement_text(str(successor)) and note.signer(namesakes):
            return successor
    return None


def is_endorsed(event: SigningKeyRotated) -> bool:
    with suppress(BadKey, BadNote):
        successor = endorsed_key(Note.parse(event.endorsement or ""), [VerifierKey.parse(event.before)])
        return successor is not None and str(successor) == event.after
    return False
