"""The names of an operator's streams, and the origin under which each is signed."""

import re
from typing import NamedTuple

from sabot.ids import DEPLOYMENT, ID

ANCHORS = "anchors"
CASHIER = "cashier"
HOUSE = "house"

_TABLE_PREFIX = "table/"
_ORIGIN = re.compile(
    rf"({DEPLOYMENT})/({ID})/([1-9][0-9]{{0,8}})/({ANCHORS}|{CASHIER}|{HOUSE}|{_TABLE_PREFIX}{ID})"
)


def table_stream(table_id: str) -> str:
    return _TABLE_PREFIX + table_id


def name_of(origin: str) -> str:
    """A stream's name, such as `table/main`, without its deployment, operator and epoch."""
    return origin.split("/", 3)[3]


def table_of(stream: str) -> str | None:
    return stream.removeprefix(_TABLE_PREFIX) if stream.startswith(_TABLE_PREFIX) else None


def stream_order(stream: str) -> tuple[bool, bool, bool, str]:
    """The order of an audit: anchors, house, cashier, tables. Each is judged by what those before it say."""
    return stream != ANCHORS, stream != HOUSE, stream != CASHIER, stream


class Origin(NamedTuple):
    deployment: str
    operator: str
    epoch: int
    stream: str

    @classmethod
    def parse(cls, text: str) -> "Origin | None":
        match = _ORIGIN.fullmatch(text)
        return cls(match[1], match[2], int(match[3]), match[4]) if match else None

    @property
    def prefix(self) -> str:
        return f"{self.deployment}/{self.operator}/{self.epoch}"

    @property
    def in_any_epoch(self) -> "Origin":
        """A key that all of a stream's epochs share."""
        return self._replace(epoch=0)

    def __str__(self) -> str:
        return f"{self.prefix}/{self.stream}"
