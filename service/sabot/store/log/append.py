"""Builds the steps of an atomic append, and runs them through append.lua."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
from redis import ResponseError

from sabot import canonical
from sabot.errors import Code, RebuildNeeded, Refusal, Unusable
from sabot.event import Event
from sabot.house.accounts import movement
from sabot.house.idempotency import Idempotency
from sabot.ids import MAX_INTEGER
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import admit
from sabot.store.log.idempotency import first_use

# Redis serves nobody else during an append, so more bets than this are placed or paid in several.
BETS_PER_APPEND = 200

_NOT_ADMITTED, _FAILED = -1, -2


class Conflict(Exception):
    """The state that the append was decided on has changed. Nothing was written: load and decide again."""


class Repeat(Exception):
    """This request has been carried out already, as the event at `seq`."""

    def __init__(self, seq: int) -> None:
        self.seq = seq


class Spliced(NamedTuple):
    """A placeholder that append.lua fills in. `seq`, `line` and `stamp` refer to the last event before it."""

    prefix: str
    value: Literal["seq", "line", "stamp", "at"]
    offset: int = 0
    suffix: str = ""


SEQ = Spliced("", "seq")
LINE = Spliced("", "line")

# What a refused step means to the caller.
_Cause = Exception | Event | Idempotency | None


class Append:
    """An atomic list of guards, events and other writes for one operator. Steps run in the order they are added.

    `generation` is the operator's generation when the caller read its inputs. The append is refused if there has
    been a rebuild since. Pass None only if the append depends on nothing that was read.
    """

    def __init__(
        self,
        store: Store,
        operator: str,
        generation: str | None,
        idempotency: Idempotency | None = None,
        mode: Literal["", "admitting", "trial"] = "",
    ) -> None:
        self.keys = keys = Keys(operator)
        self._store = store
        self._mode = mode
        self._pinned = store.pinned_incarnation(operator)
        first_keys = (keys.clock, keys.house, keys.marks, keys.mark_counts, keys.expected)
        anchor_keys = (keys.anchored, keys.unanchored, keys.anchors_due)
        self._places = {
            key: place for place, key in enumerate((*first_keys, *anchor_keys, keys.own_tables), 1)
        }
        self._parts: list[tuple[bool, list[tuple[object, ...]]]] = []
        self._causes: list[dict[int, _Cause]] = []
        self.begin_part(idempotency)
        if generation is not None:
            rebuilt = Refusal(Code.OPERATOR_FROZEN, f"operator {operator} was rebuilt meanwhile; try again")
            self.expect(keys.house, "generation", generation, rebuilt)

    def begin_part(self, idempotency: Idempotency | None = None, is_shared: bool = False) -> int:
        """Start a new part, which is written or refused independently of earlier parts. Returns the part's index.

        A shared part contains guards for all parts up to the next shared part.
        """
        self._idempotency, self._steps = idempotency, list[tuple[object, ...]]()
        self._parts.append((is_shared, self._steps))
        self._causes.append({})
        # Check the idempotency key first, so that a repeated request is never refused because of its own earlier
        # effect.
        if idempotency:
            self._step("absent", self.keys.idempotency(idempotency.key_hash), cause=idempotency)
        return len(self._parts) - 1

    def refuse(self, refusal: Refusal) -> None:
        """Refuse the part with `refusal`, provided that the guards before this step pass."""
        self._step("refuse", self.keys.clock, cause=refusal)

    def expect(
        self, key: str, field: str, value: str, otherwise: Exception | None = None, if_absent: str = ""
    ) -> None:
        self._step("expect", key, field, value, if_absent, cause=otherwise)

    def expect_incarnation(self, run_id: str) -> None:
        self._step("incarnation", self.keys.clock, run_id)

    def expect_before(self, deadline: int, otherwise: Exception | None = None) -> None:
        """Require that the deadline has not been reached on the store's clock, which also gives events their `at`."""
        self._step("before", self.keys.clock, str(deadline), cause=otherwise)

    def expect_size(self, stream: str, size: int, otherwise: Exception) -> None:
        self._step("size", self.keys.stream(stream), str(size), cause=otherwise)

    def expect_shorter(self, stream: str, size: int) -> None:
        self._step("shorter", self.keys.stream(stream), str(size))

    def expect_sum(self, terms: Sequence[tuple[str, str, int]], most: int, otherwise: Refusal) -> None:
        """Require that a sum is at most `most`. Each term is a hash, a field and a sign."""
        placed = [(self._place(key), field, sign) for key, field, sign in terms]
        self._step("sum", self.keys.clock, str(most), placed, cause=otherwise)

    def expect_fewer(self, sorted_set: str, most: int, otherwise: Refusal) -> None:
        self._step("fewer", sorted_set, str(most), cause=otherwise)

    def add(self, key: str, field: str, change: int, most: int, otherwise: Refusal | None) -> None:
        self._step("add", key, field, str(change), str(most), cause=otherwise)

    def event(self, stream: str, event: Event, reserved: int = 0) -> None:
        """Add an event, and move its money.

        `reserved` reserves room in the account for the most that a bet could pay. A negative value frees that room.
        """
        account: tuple[object, ...] = ()
        if moved := movement(event):
            place = self._place(self.keys.accounts(moved.player_id))
            account = (place, moved.currency, str(moved.change), str(reserved))
        data = canonical.encode(event).decode()
        self._step("event", self.keys.stream(stream), event.type, data, *account, cause=event)

    def write(self, command: str, key: str, *arguments: str | Spliced) -> None:
        self._steps.append((command, self._place(key), *arguments))

    def drop(self, key: str, field: str, value: str) -> None:
        """Delete a field, unless it no longer has this value."""
        self._step("drop", key, field, value)

    def remember(self, ttl_seconds: int | None = None) -> None:
        """Store the part's idempotency key, if it has one, with the `seq` of the last event added."""
        if self._idempotency:
            expiry = ("EX", str(ttl_seconds)) if ttl_seconds else ()
            used = Spliced(f"{self._idempotency.request_hash}:", "seq")
            self.write("SET", self.keys.idempotency(self._idempotency.key_hash), used, *expiry)

    def remember_until(self, at: int) -> None:
        """Store the idempotency key of an append without events until `at`. A repeat gets `at` as its `seq`."""
        if self._idempotency:
            used = f"{self._idempotency.request_hash}:{at}"
            self.write("SET", self.keys.idempotency(self._idempotency.key_hash), used, "PXAT", str(at))

    def hurry(self, stream: str) -> None:
        """Mark the stream as due now, so that a worker handles it without the usual delay."""
        self._step("hurry", self.keys.stream(stream))

    def anchor_at_once(self) -> None:
        """If the operator has witnesses, anchor this append without the usual delay."""
        self._step("anchor_at_once", self.keys.clock)

    def commit(self) -> list[bytes]:
        """Run an append of one part. Returns the lines written, or raises `Repeat`, `Conflict` or a `Refusal`."""
        (outcome,) = self.commit_parts()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def commit_parts(self) -> list[list[bytes] | Exception]:
        """Run the append. Returns for each part its lines, which are fsynced, or the exception that refused it."""
        program = msgspec.json.encode(self._parts)
        while (
            results := self._store.run("append", list(self._places), program, self._pinned, self._mode)
        ) == _NOT_ADMITTED:
            if admit(self._store, self.keys.operator) is None:
                raise Unusable(f"there is no operator {self.keys.operator}")
        return [
            self._error(step, causes.get(step), result) if step else result
            for (step, result), causes in zip(results, self._causes, strict=True)
        ]

    def _error(self, step: int, cause: _Cause, reason: bytes) -> Exception:
        if step == _FAILED:
            return ResponseError(reason.decode())
        if reason.startswith(b"lost "):
            return RebuildNeeded(self.keys.operator, reason.decode().partition("}:")[2])
        if isinstance(cause, Idempotency):
            try:
                return Repeat(first_use(cause, reason))
            except Refusal as reused:
                return reused
        return _money_refusal(cause, reason) if isinstance(cause, Event) else cause or Conflict()

    def _place(self, key: str) -> int:
        return self._places.setdefault(key, len(self._places) + 1)

    def _step(self, name: str, key: str, *arguments: object, cause: _Cause = None) -> None:
        self._steps.append((name, self._place(key), *arguments))
        self._causes[-1][len(self._steps)] = cause


def _money_refusal(event: Event, reason: bytes) -> Refusal:
    field = "wagers" if hasattr(event, "wagers") else "amount"
    if reason == b"funds":
        return Refusal(Code.INSUFFICIENT_FUNDS, "the player's balance does not cover this", field)
    return Refusal(Code.BALANCE_TOO_LARGE, f"this could take the player's balance past {MAX_INTEGER}", field)
