"""Puts a significant event's values before and after into words."""

from collections.abc import Iterator
from typing import Any

from sabot import canonical
from sabot.lab.report import SignificantEvent
from sabot.lab.sections import Document

_AMOUNTS = {"amount", "payout", "payouts", "limits", "own_limits", "adjustment_cap"}
_AMOUNTS |= {"large_wager", "large_win", "large_transaction"}
Path = tuple[str, ...]


def before_and_after(row: SignificantEvent, document: Document) -> dict[str, str]:
    """Only the values that differ."""
    before, after = (
        dict(_leaves(each or {}, (), row.currency, document)) for each in (row.before, row.after)
    )
    changed = [path for path in before | after if before.get(path) != after.get(path)]
    if ("amount",) in changed:
        changed = [path for path in changed if path != ("currency",)]

    def words(values: dict[Path, str]) -> str:
        return "; ".join(f"{'.'.join(path)}: {values.get(path, 'none')}" for path in changed)

    earlier = (
        "set before the sources begin" if row.before_unknown else "" if row.before is None else words(before)
    )
    return {"before": earlier, "after": words(after)}


def _leaves(value: Any, path: Path, currency: str | None, document: Document) -> Iterator[tuple[Path, str]]:
    if isinstance(value, dict):
        for name, each in value.items():
            is_code = name in document.exponents or path[-1:] == ("other_currencies",)
            own = name if is_code else value.get("currency", currency)
            yield from _leaves(each, (*path, name), own, document)
    elif isinstance(value, list | tuple) and any(isinstance(each, dict) for each in value):
        yield from _leaves(
            {str(place): each for place, each in enumerate(value, 1)}, path, currency, document
        )
    elif type(value) is int and path[-1].endswith(("until", "_at")):
        yield path, document.heading.moment(value)
    elif type(value) is int and _AMOUNTS.intersection(path):
        yield path, f"{document.money(value, currency)} {currency}" if currency else f"{value} minor units"
    elif value not in (None, [], ()):
        yield path, value if isinstance(value, str) else canonical.encode(value).decode()
