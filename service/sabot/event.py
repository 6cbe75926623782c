"""What every event and stored value has in common."""

from typing import ClassVar

from msgspec import Struct


class Value(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Immutable and stored as JSON.

    A field at its default is left out, so adding an optional field changes the bytes of no earlier value.
    An unknown field is refused, so an old reader never passes over what a newer writer meant.
    """


class Event(Value, frozen=True):
    """The `data` of one line of a stream."""

    type: ClassVar[str]
