"""Moments as people and programs write them, in the log's milliseconds."""

import re
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def parse_moment(text: str) -> int:
    """Milliseconds since 1970, or an ISO 8601 date or time, in UTC unless it names an offset."""
    if re.fullmatch(r"[0-9]{1,16}", text) and not re.fullmatch(r"20[0-9]{6}", text):
        return int(text)
    # An unescaped + in a URL arrives as a space.
    moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d)([.\d]*) (\d\d:?\d\d)$", r"\1+\2", text))
    return -((_EPOCH - moment.replace(tzinfo=moment.tzinfo or UTC)) // _MILLISECOND)


def show_moment(at: int) -> str:
    try:
        return (_EPOCH + at * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except OverflowError:
        return f"{at} ms after 1970"
