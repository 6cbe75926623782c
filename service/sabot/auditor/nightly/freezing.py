"""Turns an audit under way into bytes and back.

The bytes are a pickle, so they fit only the code that wrote them, and `version` names that code. Thawing makes nothing
but Sabot's pure classes and a few containers, so an edited file cannot run a program.
"""

import io
import pickle
import sys
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import sabot

_PURE = ("audit", "game", "house", "lab", "log", "office", "table")
_CONTAINERS = {
    *(("builtins", name) for name in ("float", "list", "range", "set")),
    *(("collections", name) for name in ("Counter", "defaultdict", "deque")),
    ("fractions", "Fraction"),
}


@cache
def _code() -> bytes:
    root = Path(sabot.__file__).parent
    files = sorted(path for folder in (*_PURE, "auditor") for path in (root / folder).rglob("*.py"))
    return sha256(b"".join(map(Path.read_bytes, files))).digest()


def version(*choices: object) -> str:
    """Names this code, and the auditor's choices that the state depends on."""
    digest = sha256(_code() + repr((sys.version_info[:2], choices)).encode()).hexdigest()
    return f"sabot-nightly/1 {sabot.__version__} {digest}"


def _is_pure(kind: object) -> bool:
    return isinstance(kind, type) and kind.__module__.startswith(tuple(f"sabot.{each}." for each in _PURE))


def _method(owner: object, name: str) -> MethodType:
    function = getattr(type(owner), name, None)
    if not (_is_pure(type(owner)) and isinstance(function, FunctionType)):
        raise pickle.UnpicklingError("the state names no method of an audit")
    return MethodType(function, owner)


def freeze(value: object, outside: Sequence[object]) -> bytes:
    """The objects in `outside` are left out, and `thaw` is given them again."""
    places, file = {id(each): place for place, each in enumerate(outside)}, io.BytesIO()

    class Freezer(pickle.Pickler):
        def persistent_id(self, part: object) -> int | None:
            return places.get(id(part))

        def reducer_override(self, part: Any) -> Any:
            return (
                (_method, (part.__self__, part.__name__)) if isinstance(part, MethodType) else NotImplemented
            )

    Freezer(file, 5).dump(value)
    return sha256(file.getvalue()).digest() + file.getvalue()


def thaw(frozen: bytes, outside: Sequence[object]) -> Any:
    """Raises `pickle.UnpicklingError` if the bytes have changed."""

    class Thawer(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            return outside[place]

        def find_class(self, module: str, name: str) -> Any:
            found = vars(sys.modules[module]).get(name) if module in sys.modules else None
            if found is _method or (module, name) in _CONTAINERS or _is_pure(found):
                return found
            raise pickle.UnpicklingError(f"the state names {module}.{name}, which is no part of an audit")

    if sha256(frozen[32:]).digest() != frozen[:32]:
        raise pickle.UnpicklingError("the state is damaged")
    return Thawer(io.BytesIO(frozen[32:])).load()
