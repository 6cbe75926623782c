"""What every event and stored value has in common."""

import sys
from typing import ClassVar

from msgspec import Struct


class Value(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Immutable and stored as JSON.

    A field at its default is left out, so adding an optional field does not change the bytes of earlier values. An
    unknown field is refused, so old code never silently ignores what newer code wrote.
    """


class Event(Value, frozen=True):
    """The `data` of one line of a stream."""

    type: ClassVar[str]


def events_defined_in(module: str) -> tuple[type[Event], ...]:
    """Every event class with a `type` that the module has defined so far, in order of definition."""
    defined = (each for each in vars(sys.modules[module]).values() if isinstance(each, type))
    events = (each for each in defined if issubclass(each, Event) and each.__module__ == module)
    return tuple(each for each in events if hasattr(each, "type"))
