"""JSON that has one meaning: written canonically (RFC 8785, integers only) and read strictly."""

import hashlib
import json
from contextlib import suppress
from typing import Any

import msgspec

MAX_DEPTH = 16
_MAX_DIGITS = 40

# RFC 8785 orders keys by UTF-16 code unit. Every key that Sabot writes is ASCII, where this order agrees.
encode = msgspec.json.Encoder(order="sorted").encode


def digest(value: object) -> str:
    return hashlib.sha256(encode(value)).hexdigest()


class BadJson(ValueError):
    """`path` is the dotted path of the member at fault, where there is one."""

    def __init__(self, cause: str, path: str | None = None) -> None:
        super().__init__(f"{path}: {cause}" if path else cause)
        self.cause = cause
        self.path = path


class DuplicateKey(BadJson):
    """An object has the same key twice. It is refused, because parsers disagree on which value counts."""


class _Members(list[tuple[str, Any]]):
    """An object as it was written, duplicates included."""


def parse(data: bytes) -> Any:
    """Read JSON, refusing duplicate keys, deep nesting, NaN and lone surrogates."""
    # Fast path: text that encodes back to the same bytes has no duplicate key. Most clients send such text.
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        if msgspec.json.encode(plain := msgspec.json.decode(data)) == data and _is_modest(plain):
            return plain
    try:
        written = json.loads(data, object_pairs_hook=_Members, parse_int=_integer, parse_constant=_constant)
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        raise BadJson(f"not JSON: {error.msg} (character {error.pos + 1})") from None
    except UnicodeDecodeError:
        raise BadJson("not JSON: the bytes are not valid UTF-8") from None
    return _checked(written, ())


def _is_modest(value: Any) -> bool:
    """Whether the value is within the limits on nesting depth and integer size."""
    level = [value]
    for _ in range(MAX_DEPTH):
        if any(type(each) is int and each.bit_length() > 64 for each in level):
            return False
        inner = (
            each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)
        )
        if not (level := [member for members in inner for member in members]):
            return True
    return False


def _integer(digits: str) -> int:
    # Converting thousands of digits is slow. Truncating is safe: 40 digits already exceed every limit.
    return int(digits[:_MAX_DIGITS])


def _constant(name: str) -> None:
    raise BadJson(f"not JSON: {name} is not a number")


def _too_deep() -> BadJson:
    return BadJson(f"nested more than {MAX_DEPTH} levels deep")


def _checked(value: Any, path: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        _check_text(value, path)
    if not isinstance(value, list):
        return value
    if len(path) >= MAX_DEPTH:
        raise _too_deep()
    if not isinstance(value, _Members):
        return [_checked(item, (*path, str(index))) for index, item in enumerate(value)]
    members = {}
    for key, item in value:
        _check_text(key, (*path, key))
        if key in members:
            raise DuplicateKey("duplicate key", _dotted((*path, key)))
        members[key] = _checked(item, (*path, key))
    return members


def _check_text(text: str, path: tuple[str, ...]) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadJson("holds a lone surrogate, which is not Unicode text", _dotted(path)) from None


def _dotted(path: tuple[str, ...]) -> str:
    return ".".join(path).encode(errors="backslashreplace").decode()
