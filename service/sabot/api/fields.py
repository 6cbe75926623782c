"""Fields that take exactly one JSON type, and say what was wrong in plain words."""

import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from marshmallow import Schema, ValidationError, fields, missing, validate, validates_schema

from sabot import ids
from sabot.house.currencies import EXPONENTS
from sabot.log.times import parse_moment, parse_zone
from sabot.table.events import MAX_NAME

fields.Field.default_error_messages.update(required="is required", null="must not be null")

_JSON_TYPES = {
    bool: "a boolean",
    int: "a number",
    float: "a decimal",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class Input(Schema):
    error_messages = {"unknown": "unknown field", "type": "must be an object"}

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        loaded = self.load_fields.values()
        self._required = {each.name for each in loaded if each.required}
        is_plain = all(each.data_key is None and each.load_default is missing for each in loaded)
        self._is_plain = is_plain and not any(self._hooks.values())

    def load(self, data: Any, **options: Any) -> Any:
        """Valid input to a schema without hooks or defaults goes straight to its fields, in half the time."""
        if self._is_plain and type(data) is dict and self._required <= data.keys() <= self.load_fields.keys():
            try:
                return {name: self.load_fields[name].deserialize(value) for name, value in data.items()}
            except ValidationError:
                pass
        return super().load(data, **options)


def _require_type(value: object, kind: type, wanted: str) -> None:
    if type(value) is not kind:
        raise ValidationError(f"must be {wanted}, not {_JSON_TYPES[type(value)]}")


class _Quick:
    validators: list[Callable[[Any], object]]

    def _validate(self, value: Any) -> None:
        """marshmallow would wrap the validators in a new object for each value."""
        for validator in self.validators:
            validator(value)


class Whole(_Quick, fields.Integer):
    def __init__(self, least: int, most: int, *, unit: str = "", **options: Any) -> None:
        error = f"must be from {least} to {most} {unit}".rstrip()
        super().__init__(validate=validate.Range(least, most, error=error), **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        _require_type(value, int, "a whole number")
        return int(value)


class WholeInUrl(Whole):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        if not re.fullmatch(r"0|[1-9][0-9]{0,19}", value):
            raise ValidationError("must be a whole number, without a sign or leading zeros")
        return int(value)


class Flag(fields.Boolean):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> bool:
        _require_type(value, bool, "true or false")
        return bool(value)


class Text(_Quick, fields.String):
    """A string that must match `pattern` in full. `rule` describes the pattern in error messages."""

    def __init__(self, pattern: str, rule: str, **options: Any) -> None:
        super().__init__(metadata={"pattern": f"^(?:{pattern})$", "description": rule}, **options)
        self._matches, self._rule = re.compile(pattern).fullmatch, rule

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        _require_type(value, str, "a string")
        if not self._matches(value):
            raise ValidationError(f"must be {self._rule}")
        return str(value)


# Set for each request, since an operator may have currencies of its own.
is_known_currency: ContextVar[Callable[[str], bool]] = ContextVar(
    "is_known_currency", default=EXPONENTS.__contains__
)


class Currency(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__(ids.CURRENCY, ids.CURRENCY_RULE, **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if not is_known_currency.get()(code := super()._deserialize(value)):
            raise ValidationError(
                f"unknown currency {code}: it is not in ISO 4217, nor one of the operator's own"
            )
        return code


class Moment(fields.Field[int]):
    def __init__(self, **options: Any) -> None:
        description = "Milliseconds since 1970, or an ISO 8601 date or time (UTC unless it has an offset)."
        super().__init__(metadata={"type": "string", "description": description}, **options)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int:
        try:
            return min(max(parse_moment(str(value)), 0), ids.MAX_INTEGER)
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Day(fields.Date):
    default_error_messages = {"invalid": "must be a date such as 2026-12-01"}


class Map(_Quick, fields.Dict):
    """An object with arbitrary member names. An error's path names the member, such as `wagers.banker`."""

    MAX_MEMBERS = 64

    def __init__(self, values: fields.Field[Any], least: int = 0, **options: Any) -> None:
        super().__init__(values=values, **options)
        self.metadata = {**self.metadata, "minProperties": least, "maxProperties": self.MAX_MEMBERS}
        self._least = least

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> dict[Any, Any]:
        _require_type(value, dict, "an object")
        if not self._least <= len(value) <= self.MAX_MEMBERS:
            raise ValidationError(f"must have {self._least} to {self.MAX_MEMBERS} members")
        loaded, errors = {}, {}
        for name, member in value.items():
            try:
                key = self.key_field.deserialize(name) if self.key_field else name
                loaded[key] = self.value_field.deserialize(member) if self.value_field else member
            except ValidationError as error:
                errors[name] = error.messages
        if errors:
            raise ValidationError(errors)
        return loaded


class Items(fields.List[Any]):
    """A list that is counted before any item is validated, so that a long one is refused quickly."""

    def __init__(self, item: fields.Field[Any], least: int | None, most: int, **options: Any) -> None:
        self._count = validate.Length(least, most)
        super().__init__(item, validate=self._count, **options)

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> list[Any]:
        return super()._deserialize(
            self._count(value) if type(value) is list else value, *arguments, **options
        )


def faults(messages: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Flatten the messages of a `ValidationError` into pairs of a dotted path and a cause."""
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from faults(inner, path if name == "_schema" else (*path, str(name)))
    else:
        yield ".".join(path) or "body", ", ".join(map(str, messages))


def load_named(name: str, field: fields.Field[Any], text: str) -> Any:
    """Load a value that is in no schema, such as a header, and report any error under `name`."""
    try:
        return field.deserialize(text)
    except ValidationError as error:
        raise ValidationError({name: error.messages}) from None


def nullable(kind: Callable[..., fields.Field[Any]], description: str = "", **options: Any) -> Any:
    """A field of a reply that is always present, but may be null."""
    metadata = {"description": description} if description else {}
    return kind(required=True, allow_none=True, metadata=metadata, **options)


def one_of(*choices: str, **options: Any) -> fields.String:
    return fields.String(validate=validate.OneOf(choices, error="must be one of {choices}"), **options)


def names(**options: Any) -> fields.List[str]:
    return Items(Text(r"[\s\S]{1,64}", "a spot's name"), None, Map.MAX_MEMBERS, **options)


def amount(**options: Any) -> Whole:
    return Whole(1, ids.MAX_AMOUNT, metadata={"description": "In the currency's minor unit."}, **options)


def table_id(**options: Any) -> Text:
    return Text(ids.ID, ids.ID_RULE, **options)


def player_id(**options: Any) -> Text:
    return Text(ids.PLAYER_ID, ids.PLAYER_ID_RULE, **options)


def url(**options: Any) -> Text:
    return Text(
        r"https?://[\x21\x22\x24-\x7e]{1,2000}",
        "an http or https URL in ASCII, without a fragment",
        **options,
    )


def link(**options: Any) -> Text:
    """An address for a player to open. Only http and https, because others can run a script."""
    return Text(r"https?://[^\x00-\x20\x7f]{1,2000}", "an http or https URL without spaces", **options)


def _is_zone(name: str) -> None:
    try:
        parse_zone(name)
    except ValueError as error:
        raise ValidationError(str(error)) from None


def time_zone(**options: Any) -> Text:
    return Text(r"[\w/+-]{1,64}", "a time zone such as Europe/Malta", validate=_is_zone, **options)


def language(**options: Any) -> Text:
    return Text(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,3}", "a language such as da or fi-FI", **options)


def wallet_token(**options: Any) -> Text:
    return Text(
        r"[\x20-\x7e]{1,1024}",
        "the player's token at the remote wallet: 1 to 1024 ASCII characters",
        **options,
    )


def name(**options: Any) -> Text:
    line = rf"(?=.*\S)[^\x00-\x1f\x7f]{{1,{MAX_NAME}}}"
    return Text(line, f"1 to {MAX_NAME} characters on one line, not all blank", **options)


def reason(**options: Any) -> Text:
    return Text(r"(?=[\s\S]*\S)[\s\S]{1,1000}", "1 to 1000 characters, not all blank", **options)


class Paged(Input):
    limit = WholeInUrl(1, 1000, load_default=100)


class PagedByNumber(Paged):
    after = WholeInUrl(
        0, ids.MAX_INTEGER, load_default=0, metadata={"description": "The `next` of the page before."}
    )


class InPeriod(Input):
    """A period that includes `from` and excludes `to`."""

    start = Moment(data_key="from")
    end = Moment(data_key="to")

    @validates_schema
    def _is_in_order(self, loaded: dict[str, Any], **_: object) -> None:
        if loaded.get("start", 0) > loaded.get("end", ids.MAX_INTEGER):
            raise ValidationError("is before `from`", "to")


def period_of(loaded: dict[str, Any]) -> tuple[int, int]:
    return loaded.get("start", 0), loaded.get("end", ids.MAX_INTEGER)


class Nothing(Input):
    pass


class MayGiveReason(Input):
    reason = reason()


class GivesReason(Input):
    reason = reason(required=True)
