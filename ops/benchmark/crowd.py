"""Players at one timed table.

Each makes the table page's requests to the API, which tests/web/test_table.py lists. The page's files are not fetched.
"""

import asyncio
import json
import random
from collections import defaultdict

from ops.benchmark.wire import Client, now_ms, sleep_until

BETTING_SECONDS, PAUSE_SECONDS = 15, 5


class Round:
    def __init__(self):
        self.bet_ms, self.refused, self.shown_at = [], 0, []


class Crowd:
    def __init__(self, port, admin, table, is_remote):
        self._port, self._admin, self._path, self._is_remote = port, admin, f"/tables/{table}", is_remote
        self._tokens, self._players, self._decoded = [], [], {}
        self.rounds = defaultdict(Round)

    async def enrol(self, count):
        """Give each player money, a daily limit and a session."""

        async def one(name):
            async with turns:
                if not self._is_remote:
                    await self._admin.ok(f"/players/{name}/deposits", {"currency": "EUR", "amount": 10**7})
                await self._admin.ok(f"/players/{name}/limits", {"currency": "EUR", "stake": {"day": 10**7}})
                session = {"player_id": name, "currency": "EUR", "seconds": 3600}
                wanted = session | {"wallet_token": name} if self._is_remote else session
                return name, (await self._admin.ok("/sessions", wanted))["token"]

        turns = asyncio.Semaphore(8)
        self._tokens += await asyncio.gather(*(one(f"guest{n}") for n in range(len(self._tokens), count)))

    def resize(self, count, seconds=0):
        """Newcomers arrive evenly over so many seconds."""
        while len(self._players) > count:
            self._players.pop().cancel()
        for name, token in self._tokens[len(self._players) : count]:
            self._players.append(asyncio.create_task(self._play(name, token, random.uniform(0, seconds))))

    async def _play(self, name, token, delay):
        client, rest, planned, shown = Client(self._port, token), b"", set(), set()

        def on_piece(piece):
            nonlocal rest
            *frames, rest = (rest + piece).split(b"\n\n")
            for frame in frames:
                if frame.startswith((b"event: table\n", b"event: coup\n")):
                    on_frame(self._decode(frame))
                elif frame.startswith(b"event: balances\n"):
                    tasks.create_task(catch_up())

        def on_frame(frame):
            if frame["type"] == "coup":
                if (number := frame["data"]["round"]) not in shown:
                    shown.add(number)
                    self.rounds[number].shown_at.append(now_ms())
            elif (
                (round_ := frame["data"]["round"])
                and round_["status"] == "open"
                and round_["round"] not in planned
            ):
                planned.add(round_["round"])
                tasks.create_task(self._bet(client, name, round_["round"], round_["closes_at"]))

        async def catch_up():
            if self._is_remote:
                tasks.create_task(client.insist(f"/players/{name}/balances"))
            await client.ok(f"/players/{name}/bets?from={int(now_ms()) - 86_400_000}&limit=1000")

        await asyncio.sleep(delay)
        try:
            async with asyncio.TaskGroup() as tasks:
                await asyncio.gather(client.ok("/currencies"), client.ok("/session"))
                while True:
                    await client.send(f"/v1{self._path}/view", on_piece=on_piece)
                    rest = b""
                    await asyncio.sleep(random.uniform(0.5, 1.5))
        finally:
            client.close()

    def _decode(self, frame):
        """Every player gets the same public frames, so each is decoded once."""
        if frame not in self._decoded:
            self._decoded[frame] = json.loads(frame.partition(b"data: ")[2])
        return self._decoded[frame]

    async def _bet(self, client, name, number, closes_at):
        before_close = random.uniform(300, 3000) if random.random() < 0.8 else random.uniform(3000, 14_000)
        await sleep_until(due := max(closes_at - before_close, now_ms()))
        wagers = {random.choice(["player", "banker"]): 1000} | ({"tie": 100} if random.random() < 0.2 else {})
        body = {"player_id": name, "currency": "EUR", "wagers": wagers}
        status, _ = await client.insist(f"{self._path}/rounds/{number}/bets", body)
        # From when the bet was due, so that a late generator cannot hide a wait.
        self.rounds[number].bet_ms.append(now_ms() - due)
        self.rounds[number].refused += status != 201
