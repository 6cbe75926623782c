"""Seats that are held only while their players watch the table. If this is lost, the seats are simply kept."""

from collections.abc import Collection

from sabot.store.connection import Store
from sabot.store.keyspace import Keys


def hold_seat(store: Store, operator: str, table_id: str, player_id: str, seconds: int | None) -> None:
    """Without `seconds`, the seat is kept until the player leaves."""
    key, redis = Keys(operator).seat_holds(table_id), store.of(operator)
    if seconds:
        redis.hset(key, player_id, f"{seconds} {store.now_ms(operator) + seconds * 1000}")
    else:
        redis.hdel(key, player_id)


def _read(store: Store, operator: str, table_id: str, players: Collection[str]) -> dict[str, tuple[int, ...]]:
    stored = store.of(operator).hmget(Keys(operator).seat_holds(table_id), list(players)) if players else []
    return {
        player: tuple(map(int, each.split())) for player, each in zip(players, stored, strict=True) if each
    }


def renew_holds(store: Store, operator: str, table_id: str, players: Collection[str]) -> None:
    """A hold is written again only when a tenth of it has passed, because each write is fsynced."""
    for player_id, (seconds, until) in _read(store, operator, table_id, players).items():
        if until - store.now_ms(operator) < seconds * 900:
            hold_seat(store, operator, table_id, player_id, seconds)


def lapsed_holds(store: Store, operator: str, table_id: str, players: Collection[str], now: int) -> list[str]:
    return [
        player for player, (_, until) in _read(store, operator, table_id, players).items() if until <= now
    ]
