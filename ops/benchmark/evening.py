"""The largest crowd that holds at one timed table."""

import asyncio
import sys
import uuid
from statistics import median

from ops.benchmark.crowd import BETTING_SECONDS, PAUSE_SECONDS, Crowd
from ops.benchmark.wire import HOST, Client, SlowWallet, now_ms, run, sleep_until
from sabot.store.derived.rounds import Rounds
from sabot.table.events import BetSettled

LIMITS = {"min": 100, "max": 10**8, "max_loss": 10**10}
COUPS_IN_A_SHOE = 80
BET_P99_MS, SHOWN_P99_MS, PAID_MS, WALLET_PAID_MS = 400, 500, 2000, 5000


def with_the_ledger(rig):
    return _measure(rig, "evening", 0.6, rig.operator())


def with_a_wallet(rig):
    return _measure(rig, "wallet_evening", 0.3, rig.operator(), paid_at={})


def _measure(rig, name, target, api, paid_at=None):
    floor = median(rig.floor() for _ in range(3))
    step = int(target * floor / rig.scale.crowd_steps) + 1
    best = run(_Evening(rig, api, paid_at).largest_crowd(step))
    return {f"{name}_{key}": value for key, value in best.items()} | {
        f"{name}_vs_floor": best["players"] / floor
    }


def _p99(values, expected):
    """A value that never came counts as endless."""
    at = int(0.99 * expected)
    return round(sorted(values)[at]) if at < len(values) else float("inf")


class _Evening:
    def __init__(self, rig, api, paid_at):
        self._rig, self._paid_at = rig, paid_at
        self._admin = Client(rig.up.port, api.keys["admin"])
        self._crowd = Crowd(rig.up.port, self._admin, "t", is_remote=paid_at is not None)
        self._rounds = Rounds(rig.up.service.store, api.name, "t")

    async def largest_crowd(self, step):
        """Start at the target. Go up to twice the target while the crowd holds, or else down until one holds."""
        if self._paid_at is not None:
            wallet = await asyncio.get_running_loop().create_server(
                lambda: SlowWallet(self._paid_at), HOST, 0, backlog=1024
            )
            await self._admin.ok("/wallet", {"url": f"http://{HOST}:{wallet.sockets[0].getsockname()[1]}"})
        best, tried, steps = {"players": 0}, set(), self._rig.scale.crowd_steps
        await self._crowd.enrol((most := 2 * steps) * step)
        await self._open_table(0 if self._paid_at is not None else COUPS_IN_A_SHOE * steps * step)
        # The first crowd's first round is not measured. Those who join later are measured at once.
        self._crowd.resize(steps * step, seconds=6)
        await self._play_round()
        while 0 < steps <= most and steps not in tried:
            self._crowd.resize(steps * step, seconds=6)
            tried.add(steps)
            for _ in range(self._rig.scale.crowd_rounds):
                figures = await self._judge(await self._play_round(), steps * step)
                print("evening:", figures, file=sys.stderr, flush=True)
                if not (holds := figures.pop("holds")):
                    break
            best, steps = (figures, steps + 1) if holds else (best, steps - 1)
        self._crowd.resize(0)
        await self._admin.ok("/tables/t/close", {})
        return best

    async def _open_table(self, history):
        """Each round of the history is a shoe of its own, so the crowd's shoe follows a large one."""
        terms = {
            "id": "t",
            "currency": "EUR",
            "limits": LIMITS,
            "rules": {"shuffle_every_coup": bool(history)},
        }
        await self._admin.ok(
            "/tables", terms | {"betting_seconds": BETTING_SECONDS, "pause_seconds": PAUSE_SECONDS}
        )
        if not history:
            return
        await self._admin.ok("/players/stand-in/deposits", {"currency": "EUR", "amount": 10**10})

        async def fill():
            nonlocal history
            while history > 0:
                number = (await self._open_round())["round"]
                bets = [
                    {"player_id": "stand-in", "wagers": {"banker": 100}, "key": uuid.uuid4().hex}
                    for _ in range(500)
                ]
                reply = await self._admin.ok(f"/tables/t/rounds/{number}/bets/batch", {"bets": bets})
                history -= sum(each["status"] == 201 for each in reply["results"])

        await asyncio.gather(*(fill() for _ in range(3)))
        await self._admin.ok("/tables/t/rules", {"rules": {"shuffle_every_coup": False}})
        await self._admin.ok("/tables/t/client-seeds", {"seed": "so that proofs need the shoe's seeds"})
        await self._play_round()

    async def _open_round(self):
        while not (round_ := (await self._admin.ok("/tables/t"))["round"]) or round_["status"] != "open":
            await asyncio.sleep(0.25)
        return round_

    async def _play_round(self):
        """Return the number of the open or next round, once its pause is over."""
        round_ = await self._open_round()
        await sleep_until(round_["closes_at"] + PAUSE_SECONDS * 1000 + 200)
        return round_["round"]

    async def _judge(self, number, players):
        seen, span = self._crowd.rounds[number], self._rounds.require_span(number)
        dealt_at, stream = self._rounds.stream.record(span.closed).at, self._rounds.stream
        settled = [
            each
            for each in stream.search([BetSettled], span.closed, stream.size())
            if each.event.round == number
        ]
        paid = [
            each.at if self._paid_at is None else self._paid_at.get(each.event.bet, now_ms())
            for each in settled
        ]
        figures = {
            "players": players,
            "unplaced": players - len(seen.bet_ms) + seen.refused,
            "bet_p99_ms": _p99(seen.bet_ms, players),
            "shown_p99_ms": _p99([at - dealt_at for at in seen.shown_at], players),
            "paid_max_ms": round(max(paid) - dealt_at)
            if len(paid) == len(seen.bet_ms) - seen.refused
            else float("inf"),
        }
        most = {"unplaced": 0, "bet_p99_ms": BET_P99_MS, "shown_p99_ms": SHOWN_P99_MS}
        most["paid_max_ms"] = PAID_MS if self._paid_at is None else WALLET_PAID_MS
        return figures | {"holds": all(figures[name] <= limit for name, limit in most.items())}
