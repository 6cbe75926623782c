"""Builds the steps of one atomic append, and runs them through append.lua."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

import msgspec

from sabot import canonical
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.house.accounts import movement
from sabot.house.retries import Retry
from sabot.ids import MAX_INTEGER
from sabot.store.admission import admit
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.retries import first_use

# How long work that nobody waits for, such as a checkpoint, may gather before a job is made for it.
UNHURRIED_MS = 1000
# Redis serves nobody else during an append, so more bets than this are placed or paid in several.
BETS_PER_APPEND = 200


class Conflict(Exception):
    """What the append was decided on has changed. Nothing was written: load and decide again."""


class Repeat(Exception):
    """This request has been carried out already, as the event at `seq`."""

    def __init__(self, seq: int) -> None:
        self.seq = seq


class Spliced(NamedTuple):
    """An argument that only the script knows. `seq`, `line` and `stamp` are those of the event before it."""

    prefix: str
    value: Literal["seq", "line", "stamp", "at", "now"]
    offset: int = 0
    suffix: str = ""


SEQ = Spliced("", "seq")
LINE = Spliced("", "line")


class Append:
    """Guards, events and other writes within one operator, in the order in which they are added."""

    def __init__(self, store: Store, operator: str, retry: Retry | None = None) -> None:
        self.keys = Keys(operator)
        self._store = store
        self._retry = retry
        self._repeats = retry
        self._sealed: tuple[list[str], bytes, str] | None = None
        self._seen: set[Hashable] = set()
        self._places = {self.keys.clock: 1, self.keys.house: 2}
        self._steps: list[tuple[object, ...]] = []
        self._causes: dict[int, Exception | Event] = {}
        self._streams: dict[str, bool] = {}
        # First, so that a repeat is never refused because of its own twin.
        if retry:
            self._step("absent", self.keys.retry(retry.key_hash))

    def is_new(self, what: Hashable) -> bool:
        """For steps that many events of one append share."""
        is_new = what not in self._seen
        self._seen.add(what)
        return is_new

    def expect_unused(self, retry: Retry) -> None:
        """For one of several requests. `remember` then means this one."""
        self._retry = retry
        self._step("absent", self.keys.retry(retry.key_hash))

    def expect(self, key: str, field: str, value: str, otherwise: Exception | None = None) -> None:
        """An absent field counts as empty."""
        self._step("expect", key, field, value, cause=otherwise)

    def expect_incarnation(self, run_id: str) -> None:
        self._step("incarnation", self.keys.clock, run_id)

    def expect_before(self, deadline: int, otherwise: Exception | None = None) -> None:
        """By the store's clock, as the events' `at` will be."""
        self._step("before", self.keys.clock, str(deadline), cause=otherwise)

    def expect_size(self, stream: str, size: int, otherwise: Refusal) -> None:
        self._step("size", self.keys.stream(stream), str(size), cause=otherwise)

    def end_hold(self) -> None:
        """As the first step."""
        self._step("end_hold", self.keys.house)

    def expect_sum(self, terms: Sequence[tuple[str, str, int]], most: int, otherwise: Refusal) -> None:
        """Each term is a hash, its field and a sign."""
        placed = [(self._place(key), field, sign) for key, field, sign in terms]
        self._step("sum", self.keys.clock, str(most), placed, cause=otherwise)

    def expect_fewer(self, sorted_set: str, most: int, otherwise: Refusal) -> None:
        self._step("fewer", sorted_set, str(most), cause=otherwise)

    def add(self, key: str, field: str, change: int, most: int, otherwise: Refusal) -> None:
        self._step("add", key, field, str(change), str(most), cause=otherwise)

    def event(self, stream: str, event: Event, pending_change: int = 0) -> None:
        """`pending_change` keeps room in the account for the most that a bet could pay, or frees it."""
        account: tuple[object, ...] = ()
        if moved := movement(event):
            place = self._place(self.keys.accounts(moved.player_id))
            account = (place, moved.currency, str(moved.change), str(pending_change))
        data = canonical.encode(event).decode()
        self._step("event", self.keys.stream(stream), event.type, data, *account, cause=event)
        self._streams.setdefault(stream, False)

    def write(self, command: str, key: str, *arguments: str | Spliced) -> None:
        self._steps.append((command, self._place(key), *arguments))

    def remember(self, ttl_seconds: int | None = None) -> None:
        """Tie the retry key, if there is one, to the event before."""
        if self._retry:
            expiry = ("EX", str(ttl_seconds)) if ttl_seconds else ()
            used = Spliced(f"{self._retry.request_hash}:", "seq")
            self.write("SET", self.keys.retry(self._retry.key_hash), used, *expiry)

    def remember_until(self, at: int) -> None:
        """For an append without events. A repeat gets this time in place of a `seq`."""
        if self._retry:
            self.write(
                "SET",
                self.keys.retry(self._retry.key_hash),
                f"{self._retry.request_hash}:{at}",
                "PXAT",
                str(at),
            )

    def hurry(self, stream: str) -> None:
        """Have a worker take up this stream at once."""
        self._streams[stream] = True

    def seal(self) -> tuple[list[str], bytes, str]:
        """The script's keys and arguments. They are fixed from here on, so another thread can commit."""
        if self._sealed:
            return self._sealed
        for stream, hurried in self._streams.items():
            self.write(
                "ZADD", self.keys.marks, "LT", "0" if hurried else Spliced("", "now", UNHURRIED_MS), stream
            )
            self.write("HINCRBY", self.keys.mark_counts, stream, "1")
        pinned = self._store.pinned_incarnation(self.keys.operator)
        self._sealed = (list(self._places), msgspec.json.encode(self._steps), pinned)
        return self._sealed

    def commit(self) -> list[bytes]:
        """The lines written, which are fsynced. Raises `Repeat`, `Conflict` or a `Refusal` if none were."""
        refused_step, result = self._store.run("append", *self.seal())
        if not refused_step:
            return list(result)
        if refused_step < 0:
            admit(self._store, self.keys.operator)
            return self.commit()
        if self._repeats and refused_step == 1:
            raise Repeat(first_use(self._repeats, result))
        cause = self._causes.get(refused_step, Conflict())
        raise _money_refusal(cause, result) if isinstance(cause, Event) else cause

    def _place(self, key: str) -> int:
        return self._places.setdefault(key, len(self._places) + 1)

    def _step(self, name: str, key: str, *arguments: object, cause: Exception | Event | None = None) -> None:
        self._steps.append((name, self._place(key), *arguments))
        if cause is not None:
            self._causes[len(self._steps)] = cause


def commit_each(store: Store, appends: Sequence[Append]) -> list[list[bytes]]:
    """In one round trip. For each, the lines written; none if it was refused."""
    return [
        [] if refused else lines
        for refused, lines in store.run_each("append", [each.seal() for each in appends])
    ]


def _money_refusal(event: Event, reason: bytes) -> Refusal:
    field = "wagers" if hasattr(event, "wagers") else "amount"
    if reason == b"funds":
        return Refusal(Code.INSUFFICIENT_FUNDS, "the player's balance does not cover this", field)
    return Refusal(Code.BALANCE_TOO_LARGE, f"this could take the player's balance past {MAX_INTEGER}", field)
