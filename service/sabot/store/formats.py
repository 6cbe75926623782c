"""The format of the store, and the fence that keeps other versions of Sabot away from an operator.

A process checks the deployment's format when it starts. That cannot stop one that already runs, so each operator also
has a fence. Version 0.1.0 leaves an operator alone only while its house has the field `held`, so the fence is there:

    no field       version 0.1.0 may play; this version first puts up its fence
    `FENCE`        only this version may play; version 0.1.0 shows the text as the reason for a freeze
    another fence  only a newer version may play
    other text     the operator is frozen, for every version

The append script reads the field, so two versions never write to one operator at the same time.
"""

import re

from sabot import __version__
from sabot.errors import Unusable

# Raise it whenever a process of the last release could misread or damage what this one stores.
FORMAT_NUMBER = 2
FORMAT = f"sabot-store/{FORMAT_NUMBER}"

# Other versions read this text, so it must never change.
_FENCE = "its store has the format {}, which this version of Sabot cannot use"
FENCE = _FENCE.format(FORMAT)

_KNOWN = [f"sabot-store/{number}" for number in range(1, FORMAT_NUMBER + 1)]
_ANY_FENCE = re.compile(_FENCE.format(r"(\S+)").encode())


class NewerFormat(Unusable):
    def __init__(self, what: str, found: object) -> None:
        super().__init__(
            f"{what} has the format {str(found)[:40] or '(empty)'}, and Sabot {__version__} reads formats up to"
            f" {FORMAT}. Run the version that wrote it, or a later one"
        )


def require_known(what: str, found: object) -> None:
    if found not in _KNOWN:
        raise NewerFormat(what, found)


def fenced_for(held: bytes | None) -> str | None:
    """Return the format that a house's `held` field names, if the field is a fence."""
    fence = _ANY_FENCE.fullmatch(held or b"")
    return fence[1].decode() if fence else None


def freeze_reason(held: bytes | None) -> str | None:
    """Return why an operator is frozen, if its `held` field is not a fence."""
    return held.decode() if held and not fenced_for(held) else None
