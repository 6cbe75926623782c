"""Plays through a misbehaving reference wallet while Sabot's own processes are killed.

    ops/drill wallet [BETS] [--protocol caleta|hub88] [--valkyrie] [--faults CHANCE]

Afterwards the wallet's books must equal the log's, transaction by transaction and to the cent.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from sabot.app.money.wallet_outbox import REPEATS_MS
from sabot.house.wallet import transaction_id
from sabot.remote.dialects import PROTOCOLS
from sabot.remote.wallet import TIMEOUT_SECONDS
from sabot.store.keyspace import Keys
from sabot.walletkit.server import FAULTS
from tests.support import peers
from tests.support.api import insist
from tests.support.peers import UNITS
from tests.support.processes import Up
from tests.support.waiting import until

PLAYERS, OPENING_CENTS = [f"p{n}" for n in range(32)], 10**7


def keep_betting(api, player, acknowledged, wanted):
    dice = random.Random(player)
    while len(acknowledged) < wanted:
        number, key = insist(lambda: api.get("/tables/t")).json["round"]["round"], str(dice.random())
        wagers = {dice.choice(["player", "banker", "tie"]): dice.randint(1, 999)}
        reply = insist(lambda n=number, w=wagers, k=key: api.bet(n, player, w, key=k, wallet_token="token"))
        if reply.status == 201:
            acknowledged.append(reply.json["bet"])
            if dice.random() < 0.03:
                insist(lambda bet=reply.json["bet"]: api.post(f"/bets/{bet}/cancel"))


def keep_killing(up, stop, kills):
    dice = random.Random(1)
    while not stop.wait(dice.uniform(2, 5)):
        victim = dice.choice(["sabot serve", "sabot_workers", "-server", "everything"])
        if victim == "everything":
            up.process.kill()
            up.start()
        elif child := up.child(victim):
            with suppress(psutil.Error):
                child.kill()
        kills[victim] += 1


def discrepancies(api, books, acknowledged):
    placed = {event["data"]["bet"]: event["data"] for event in api.events("bet_placed")}
    ended = {
        e["data"]["bet"]: e["data"].get("payout", e["data"].get("refund"))
        for e in api.events()
        if e["type"] in ("bet_settled", "bet_cancelled")
    }
    yield from (f"acknowledged bet {bet} is not in the log" for bet in acknowledged if bet not in placed)
    yield from (f"bet {bet} was placed but never acknowledged" for bet in placed.keys() - set(acknowledged))
    cents = dict.fromkeys(books.balances, OPENING_CENTS)
    for bet, data in placed.items():
        cents[data["player_id"]] += ended.get(bet, 0) - sum(data["wagers"].values())
    yield from (
        f"{player} has {books.balances[player]}, not {due * UNITS}"
        for player, due in cents.items()
        if books.balances[player] != due * UNITS
    )
    for debit in (
        each.replace("-", "") for each, content in books.transactions.items() if content["call"] == "bet"
    ):
        endings = [call for call in ("win", "rollback") if transaction_id(debit, call) in books.transactions]
        if len(endings) != 1 or (endings == ["win"] and debit not in placed):
            yield f"debit {debit} ended in {endings}"
    yield from (finding.message for finding in api.audit().findings)


def is_all_sent(up, api):
    """Only rollbacks are left, and the wallet has acknowledged each."""
    states = set(up.redis.hvals(Keys(api.name).debit_states))
    return states <= {b"rollback"} and not insist(lambda: api.get("/wallet/transfers")).json["transfers"]


def main(wanted, protocol, valkyrie, chance):
    reference = peers.wallet(cents=OPENING_CENTS, seed=1, protocol=protocol, valkyrie=valkyrie)
    with tempfile.TemporaryDirectory() as folder, reference as wallet:
        up, acknowledged, kills, stop = Up(Path(folder) / "data"), [], Counter(), threading.Event()
        try:
            peers.connect(api := up.operator(), wallet)
            api.table(betting_seconds=2, pause_seconds=0)
            until(lambda: api.get("/tables/t").ok()["round"])
            wallet.faults = dict.fromkeys(FAULTS, chance)
            with ThreadPoolExecutor(len(PLAYERS) + 1) as pool:
                killer = pool.submit(keep_killing, up, stop, kills)
                try:
                    list(pool.map(lambda player: keep_betting(api, player, acknowledged, wanted), PLAYERS))
                finally:
                    stop.set()
                killer.result()
            insist(lambda: api.post("/tables/t/close"))
            until(lambda: is_all_sent(up, api), seconds=120, every=0.5)
            # Give the last late debit time to land, and its rollback time for the first repeat.
            wallet.faults = {}
            time.sleep(REPEATS_MS[0] / 1000 + TIMEOUT_SECONDS + 1)
            until(lambda: is_all_sent(up, api), seconds=120, every=0.5)
            found = list(discrepancies(api, wallet.books, acknowledged))
        finally:
            up.process.kill()
    applied = Counter(content["call"] for content in wallet.books.transactions.values())
    print(
        *found,
        f"faults {dict(wallet.injected)}",
        f"kills {dict(kills)}",
        f"at the wallet {dict(applied)}",
        sep="\n",
    )
    print(f"{len(acknowledged)} bets acknowledged, {len(found)} discrepancies")
    return bool(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("ops/drill wallet")
    parser.add_argument("wanted", metavar="BETS", type=int, nargs="?", default=2000)
    parser.add_argument("--protocol", choices=PROTOCOLS)
    parser.add_argument("--valkyrie", action="store_true", help="give the wallet Valkyrie's habits")
    parser.add_argument("--faults", dest="chance", type=float, default=0.015, help="the chance of each fault")
    sys.exit(main(**vars(parser.parse_args())))
