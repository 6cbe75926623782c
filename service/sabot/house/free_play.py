"""Free play is kept by operators of its own, so nothing of it is in a real operator's log."""

import re

from sabot import canonical

CURRENCY = "FUN"

_NAME = re.compile(r"free-play-[0-9a-f]{32}")


def free_operator(*identity: object) -> str:
    return f"free-play-{canonical.digest(identity)[:32]}"


def is_free_play(operator: str) -> bool:
    return _NAME.fullmatch(operator) is not None
