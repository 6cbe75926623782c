"""Player sessions, stored under the hash of their token until they expire.

Never delete a session early. A bet that is authenticated from the cache checks only the session's expiry and its
API key, so it would not notice.
"""

import msgspec

from sabot.house.idempotency import Idempotency
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append


class Session(msgspec.Struct, frozen=True):
    player_id: str
    currency: str
    expires_at: int
    # The API key that created the session. Revoking that key ends the session. Empty for a signed call to
    # /api/game.
    key_id: str
    sealed_token: str | None
    read_only: bool = False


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
    return msgspec.json.decode(stored, type=Session) if stored else None


def count_seed(store: Store, operator: str, commitment: str, player_id: str) -> int:
    key = Keys(operator).seeds_given(commitment)
    return int(store.of(operator).pipeline().hincrby(key, player_id).expire(key, 7 * 86_400).execute()[0])
