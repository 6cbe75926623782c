"""Players and a dealer who insist, as an integrator should, and the count of what became of their money."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from tests.support.api import insist, standard_payout
from tests.support.waiting import until
from tests.support.warehouse import Warehouse

TABLES, DEPOSIT = ("by-hand", "timed"), 10**9


class Play:
    """Of one operator, through any of several API processes."""

    def __init__(self, apis, players):
        self.apis, self.players, self.acknowledged = apis, [f"p{n}" for n in range(players)], {}
        api, self.warehouse = apis[0], Warehouse(apis[0])
        api.table("by-hand")
        api.table("timed", betting_seconds=1, pause_seconds=0)
        for player in self.players:
            api.deposit(player, DEPOSIT).ok()
        api.open("by-hand")
        until(lambda: api.get("/tables/timed").ok()["round"])

    def clients(self):
        """Each runs on a thread, until the event that it is given is set."""
        betting = (partial(keep_betting, self.apis, each, self.acknowledged, 0) for each in self.players)
        return [*betting, partial(keep_dealing, self.apis, 0.2)]

    @contextmanager
    def going(self):
        stop, clients = threading.Event(), self.clients()
        with ThreadPoolExecutor(len(clients)) as pool:
            load = [pool.submit(client, stop) for client in clients]
            try:
                yield
            finally:
                stop.set()
        for each in load:
            each.result()

    def await_a_settlement(self):
        """That of the round which is in play now."""
        api = self.apis[0]
        number = insist(lambda: api.get("/tables/by-hand")).json["round"]["round"]
        until(
            lambda: (
                insist(lambda: api.get(f"/tables/by-hand/rounds/{number}")).json.get("totals") is not None
            ),
            60,
        )
        self.warehouse.catch_up()

    def await_bets(self, more):
        enough = len(self.acknowledged) + more
        until(lambda: len(self.acknowledged) >= enough, 60)

    def losses(self):
        """Ends the play."""
        api = self.apis[0]
        for table in TABLES:
            api.settled(insist(lambda t=table: api.post(f"/tables/{t}/close")).ok()["round"]["round"], table)
        fed, taken = (
            Counter(row["bet"] for row in self.warehouse.catch_up()),
            Counter(iter(self.acknowledged)),
        )
        misfed = [f"bet {bet}: {fed[bet]} in the warehouse" for bet in (fed - taken) + (taken - fed)]
        return [*losses(api, self.players, self.acknowledged), *misfed]


def keep_betting(apis, player, acknowledged, pause_seconds, stop):
    dice = random.Random(player)
    while not stop.wait(pause_seconds):
        table, key = dice.choice(TABLES), str(dice.random())
        number = insist(lambda t=table: dice.choice(apis).get(f"/tables/{t}")).json["round"]["round"]
        wagers = {dice.choice(["player", "banker", "tie"]): dice.randint(1, 999)}
        reply = insist(
            lambda n=number, w=wagers, t=table, k=key: dice.choice(apis).bet(n, player, w, table=t, key=k)
        )
        if reply.status == 201:
            acknowledged[reply.json["bet"]] = (table, number, player, wagers)


def keep_dealing(apis, pause_seconds, stop):
    dice = random.Random(0)
    while not stop.wait(pause_seconds):
        number = insist(lambda: dice.choice(apis).get("/tables/by-hand")).json["round"]["round"]
        verb, body = ("void", {"reason": "drill"}) if dice.random() < 0.1 else ("deal", None)
        insist(lambda n=number, v=verb, b=body: dice.choice(apis).post(f"/tables/by-hand/rounds/{n}/{v}", b))
        insist(lambda: dice.choice(apis).post("/tables/by-hand/rounds"))


def is_a_lost_bet(loss):
    return loss.startswith("bet_placed") and loss.endswith(": 0 in the log")


def losses(api, players, acknowledged):
    events = {table: api.events(stream=f"tables/{table}") for table in TABLES}
    counts = Counter(
        (e["type"], e["data"]["bet"]) for each in events.values() for e in each if "bet" in e["data"]
    )
    expected = Counter((kind, bet) for bet in acknowledged for kind in ("bet_placed", "bet_settled"))
    yield from (
        f"{kind} {bet}: {counts[kind, bet]} in the log"
        for kind, bet in (counts - expected) + (expected - counts)
    )
    winners = {
        (t, e["data"]["round"]): e["data"]["winner"]
        for t in TABLES
        for e in events[t]
        if e["type"] == "round_resolved"
    }
    due = dict.fromkeys(players, DEPOSIT)
    for table, number, player, wagers in acknowledged.values():
        ((spot, stake),), winner = wagers.items(), winners.get((table, number))
        due[player] += standard_payout(winner, spot, stake) - stake if winner else 0
    yield from (
        f"{player} has {api.balance(player)}, not {cents}"
        for player, cents in due.items()
        if api.balance(player) != cents
    )
    yield from (finding.message for finding in api.audit().findings)
