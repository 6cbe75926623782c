"""Converts between written dates or times and the log's milliseconds since 1970."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)

# Recent times in other units. As milliseconds they would lie before 1974 or after the year 39,000. The numbers
# that programs use for "always" and "never", such as 0, 9999999999999 and 2**53 - 1, are outside these ranges.
_OTHER_UNITS = {
    "seconds": range(10**9, 10**11),
    "microseconds": range(12 * 10**14, 42 * 10**14),
    "nanoseconds": range(12 * 10**17, 42 * 10**17),
}
# 2026, 202612, 202612251800 and 20261225180000.
_DATE_IN_DIGITS = re.compile(r"20[2-9]\d((0[1-9]|1[0-2])([0-3]\d[0-2]\d[0-5]\d([0-5]\d)?)?)?")
_FORMS = "ISO 8601 such as 2026-12-25T18:00, or milliseconds since 1970"


def parse_zone(name: str) -> tzinfo:
    """Raises `ValueError` unless it is an IANA name such as Europe/Malta."""
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a time zone such as Europe/Malta") from None


def parse_moment(text: str, zone: tzinfo = UTC) -> int:
    """Milliseconds since 1970, or an ISO 8601 date or time, in `zone` unless it names an offset."""
    text = unicodedata.normalize("NFKC", text).strip()
    if re.fullmatch(r"[0-9]{1,30}(\.[0-9]+)?", text) and not re.fullmatch(r"20[0-9]{6}", text):
        return _milliseconds(text)
    try:
        # An unescaped + in a URL arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d)([.\d]*) (\d\d:?\d\d)$", r"\1+\2", text))
    except ValueError:
        raise ValueError(f"must be {_FORMS}") from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError(f"is skipped or repeated in {zone} as the clocks change; add its offset")
    return -((_EPOCH - moment) // _MILLISECOND)


def _milliseconds(number: str) -> int:
    whole, _, fraction = number.partition(".")
    for unit, span in _OTHER_UNITS.items():
        if int(whole) in span:
            raise ValueError(f"looks like {unit} since 1970; it must be {_FORMS}")
    if _DATE_IN_DIGITS.fullmatch(number):
        raise ValueError(f"looks like a date without its dashes; it must be {_FORMS}")
    if fraction or len(whole) > 16:
        raise ValueError(f"must be {_FORMS}")
    return int(whole)


def show_moment(at: int, zone: tzinfo = UTC) -> str:
    try:
        moment = (_EPOCH + at * _MILLISECOND).astimezone(zone)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except OverflowError:
        return f"{at} ms after 1970"


def months_later(at: int, months: int) -> int:
    """The same day and time in UTC. A day that the month lacks runs over into the next month."""
    moment = _EPOCH + at * _MILLISECOND
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    later = moment.replace(year=year, month=month + 1, day=1) + timedelta(moment.day - 1)
    return (later - _EPOCH) // _MILLISECOND
