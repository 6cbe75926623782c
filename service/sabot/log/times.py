"""Converts between written dates or times and the log's milliseconds since 1970."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def parse_zone(name: str) -> tzinfo:
    """Raises `ValueError` unless it is an IANA name such as Europe/Malta."""
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a time zone such as Europe/Malta") from None


def parse_moment(text: str, zone: tzinfo = UTC) -> int:
    """Milliseconds since 1970, or an ISO 8601 date or time, in `zone` unless it names an offset."""
    if re.fullmatch(r"[0-9]{1,16}", text) and not re.fullmatch(r"20[0-9]{6}", text):
        return int(text)
    try:
        # An unescaped + in a URL arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d)([.\d]*) (\d\d:?\d\d)$", r"\1+\2", text))
    except ValueError:
        raise ValueError("must be ISO 8601 such as 2026-12-25T18:00, or milliseconds since 1970") from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError(f"is skipped or repeated in {zone} as the clocks change; add its offset")
    return -((_EPOCH - moment) // _MILLISECOND)


def show_moment(at: int, zone: tzinfo = UTC) -> str:
    try:
        moment = (_EPOCH + at * _MILLISECOND).astimezone(zone)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except OverflowError:
        return f"{at} ms after 1970"
