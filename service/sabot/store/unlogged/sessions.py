"""Player sessions, stored under the hash of their token until they expire, and the marks that end them early.

Processes cache sessions, so deleting one would end nothing. A session has two marks instead: its own and its
player's. It has ended once either mark exists with another value than it had when the session was made.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import msgspec

from sabot.house.idempotency import Idempotency
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append, Repeat

# How long launches and endings are remembered. It must exceed the life of any session.
MEMORY_MS = 30 * 86_400_000

_MOST_ANNOUNCED = 10_000


class Session(msgspec.Struct, frozen=True):
    player_id: str
    currency: str
    expires_at: int
    # The API key that created the session. Revoking that key ends the session. Empty for a signed call to
    # /api/game.
    key_id: str
    sealed_token: str | None
    read_only: bool = False
    # Set if the session is only for this table.
    table: str | None = None
    # Set if the session is only for this bet. `table` and `round` are then the bet's.
    bet: str | None = None
    round: int | None = None
    # The name of its own mark. The sessions of one launch share a name. Any other has the hash of its token.
    name: str = ""
    player_mark: str = ""
    started_at: int | None = None
    # For the table page.
    lang: str | None = None
    lobby_url: str | None = None
    # In free play: the real operator whose game this is.
    host: str | None = None

    def marks(self, operator: str) -> tuple[tuple[str, str], ...]:
        """The key of each mark, with the value that it had when the session was made."""
        own = Keys(operator).ended_session(self.name)
        return (own, ""), (_player_key(operator, self.player_id), self.player_mark)


class Launch(NamedTuple):
    """What is remembered of the first launch with a wallet token."""

    at: int
    player_mark: str


def _player_key(operator: str, player_id: str) -> str:
    return Keys(operator).ended_session(f"player:{player_id}")


def _announcements_key(operator: str) -> str:
    return Keys(operator).ended_session("latest")


def save_session(
    store: Store, operator: str, token_hash: str, session: Session, idempotency: Idempotency | None
) -> None:
    append = Append(store, operator, None, idempotency)
    encoded = msgspec.json.encode(session).decode()
    append.write("SET", append.keys.session(token_hash), encoded, "PXAT", str(session.expires_at))
    append.remember_until(session.expires_at)
    append.commit()


def find_session(store: Store, operator: str, token_hash: str) -> Session | None:
    stored = store.of(operator).get(Keys(operator).session(token_hash))
    if not stored:
        return None
    session = msgspec.json.decode(stored, type=Session)
    return msgspec.structs.replace(session, name=session.name or token_hash)


def read_player_mark(store: Store, operator: str, player_id: str) -> str:
    return (store.of(operator).hget(_player_key(operator, player_id), "mark") or b"").decode()


def have_ended(store: Store, operator: str, sessions: Sequence[Session]) -> list[bool]:
    reading, marks = store.of(operator).pipeline(transaction=False), [it.marks(operator) for it in sessions]
    for key, _ in (mark for each in marks for mark in each):
        reading.hget(key, "mark")
    found = iter(reading.execute())
    return [any_changed(each, list(islice(found, len(each)))) for each in marks]


def any_changed(marks: Sequence[tuple[str, str]], found: Sequence[bytes | None]) -> bool:
    return any(now not in (None, then.encode()) for (_, then), now in zip(marks, found, strict=True))


def end_sessions(
    store: Store, operator: str, player_id: str, name: str | None, idempotency: Idempotency | None
) -> None:
    """End the player's sessions of this name, or without a name all of them."""
    append, now = Append(store, operator, None, idempotency), store.now_ms(operator)
    key = append.keys.ended_session(name) if name else _player_key(operator, player_id)
    append.write("HSET", key, "mark", secrets.token_hex(8))
    append.write("PEXPIREAT", key, str(now + MEMORY_MS))
    append.remember_until(now + 86_400_000)
    with suppress(Repeat):
        append.commit()
    announcing, latest = store.of(operator).pipeline(), _announcements_key(operator)
    announcing.xadd(latest, {"player_id": player_id}, maxlen=_MOST_ANNOUNCED)
    announcing.pexpire(latest, 3_600_000).execute()


def players_with_endings(store: Store, operator: str, after: str) -> tuple[set[str], str]:
    """The players who have had a session ended since the position `after`, and the next position. Start at "0"."""
    entries = store.of(operator).xrange(_announcements_key(operator), f"({after}")
    return {each[b"player_id"].decode() for _, each in entries}, entries[-1][0].decode() if entries else after


def recall_launch(store: Store, operator: str, name: str) -> Launch | None:
    """Recalling a launch renews its memory, so a call that keeps being replayed never counts as new."""
    stored = store.of(operator).getex(Keys(operator).signed_call(name), px=MEMORY_MS)
    return msgspec.json.decode(stored, type=Launch) if stored else None


def remember_launch(store: Store, operator: str, name: str, launch: Launch) -> None:
    store.of(operator).set(
        Keys(operator).signed_call(name), msgspec.json.encode(launch), px=MEMORY_MS, nx=True
    )


def count_seed(store: Store, operator: str, commitment: str, player_id: str) -> int:
    key = Keys(operator).seeds_given(commitment)
    return int(store.of(operator).pipeline().hincrby(key, player_id).expire(key, 7 * 86_400).execute()[0])


def count_today(store: Store, operator: str, what: str) -> int:
    """Add one to a count that starts again each day in UTC, and return it."""
    key = Keys(operator).counts(store.now_ms(operator) // 86_400_000)
    return int(store.of(operator).pipeline().hincrby(key, what).expire(key, 86_400).execute()[0])
