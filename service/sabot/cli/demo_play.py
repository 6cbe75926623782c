"""Fourteen players bet through one shoe, over HTTP."""

import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sabot.errors import Unusable
from sabot.remote.client import Client

PLAYERS = [f"player-{seat}" for seat in range(1, 15)]
TABLE = "/v1/tables/demo"

_SPOTS, _WEIGHTS = ("banker", "player", "tie"), (5, 4, 1)
# More than the largest stake in every round of a shoe.
_DEPOSIT = 1_000_000


def play_shoe(client: Client) -> Iterator[dict[str, Any]]:
    """Yields each round as it is dealt, and returns once the last is settled."""
    client.post("/v1/tables", {"id": "demo", "currency": "EUR", "limits": {"min": 100, "max": 50_000}})
    for player in PLAYERS:
        client.post(f"/v1/players/{player}/deposits", {"currency": "EUR", "amount": _DEPOSIT}, "deposit")
        client.post(f"{TABLE}/client-seeds", {"seed": f"{player} says {random.getrandbits(64)}"})
    with ThreadPoolExecutor(4) as pool:
        while True:
            path = f"{TABLE}/rounds/{client.post(f'{TABLE}/rounds')['round']}"
            for placed in [pool.submit(_bet, client, path, player) for player in PLAYERS]:
                placed.result()
            yield client.post(f"{path}/deal")
            if client.get(TABLE)["live_shoe"] is None:
                break
    if not any(client.get(f"{path}?wait=settled")["status"] == "settled" for _ in range(12)):
        raise Unusable("the workers did not settle the last round within a minute")


def _bet(client: Client, round_path: str, player: str) -> None:
    wagers = {random.choices(_SPOTS, _WEIGHTS)[0]: 50 * random.randint(2, 100)}
    client.post(f"{round_path}/bets", {"player_id": player, "wagers": wagers}, round_path)
