"""Writes a sample store with the damage that lost keys once led to: `python tests/golden/make_damaged.py FOLDER`.

It must be run on the code of commit 41bd29e, because later code may refuse to do this damage. Put that checkout's
root, `service` and `workers` on PYTHONPATH. Each case is an operator, and each plays at table `t` in EUR.
"""

import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from msgspec.structs import replace

from sabot.app import bets, house, placing, settlement, tables, wallets
from sabot.app.deployment import identity_of
from sabot.app.keyring import read_keyring
from sabot.app.operators import create_operator
from sabot.app.seats import change_seating
from sabot.app.service import Service
from sabot.app.transfers import advance_transfer
from sabot.house.keys import ROLES, make_key
from sabot.house.protection import PlayerLimits
from sabot.store.deployment import write_identity
from sabot.store.keyspace import Keys
from sabot.store.outbox import Outbox
from sabot.table import seats
from sabot.table.limits import Limits
from sabot_workers.jobs import catch_up_stream
from tests.golden.make import settings_for
from tests.support import peers
from tests.support.desk import Desk
from tests.support.dumps import dump
from tests.support.processes import RedisServer

# Banker wins the first three rounds of this seed's shoe.
SEED = "s5"
PLAYERS = ("ann", "bo", "cy")
BETS = {"ann": {"banker": 1000}, "bo": {"player": 500}, "cy": {"banker": 200}}


def keys_of(operator):
    return {role: make_key(operator, bytes([n]) * 32) for n, role in enumerate(ROLES)}


def funded_table(desk, **settings):
    desk.table(sandbox_seed=SEED, **settings)
    for player in PLAYERS:
        desk.deposit(player, 10_000, key=f"deposit {player}")


def bet_round(desk, token=None):
    """Opens a round with `BETS`, whose retry keys are like `1 ann`. Returns its number, and the bets' ids by player."""
    number, ids = desk.open(), {}
    for player, wagers in BETS.items():
        request = placing.BetRequest("t", number, player, wagers, None, token)
        ids[player] = desk.do(placing.place_bet, request, f"{number} {player}").bet
    return number, ids


def play_round(desk, token=None, lose_bet_of=None):
    number, ids = bet_round(desk, token)
    assert desk.deal(number).coup.winner == "banker"
    if lose_bet_of:
        assert desk.store.of(desk.operator).hdel(Keys(desk.operator).bets, ids[lose_bet_of])
    desk.work()


def dropped(desk):
    """Round 1 is settled without paying ann's win. Round 2 is settled normally."""
    funded_table(desk)
    play_round(desk, lose_bet_of="ann")
    play_round(desk)


def dropped_wallet(desk):
    """As `dropped`. The wallet has got every other result, and is gone."""
    with peers.wallet(cents=10_000) as wallet:
        desk.do(
            wallets.configure,
            {"url": wallet.url, "signature_header": "X-Auth-Signature", "send_losses": True},
            None,
        )
        desk = Desk(desk.service, desk.operator, desk.keys)
        desk.table(sandbox_seed=SEED)
        for player in ("ann", None):
            play_round(desk, "token", lose_bet_of=player)
            for transfer in list(Outbox(desk.store, desk.operator).owed(None)):
                advance_transfer(desk.service, desk.operator, transfer.debit.bet)
        assert wallet.books.balances == {
            "ann": 9950 * peers.UNITS,
            "bo": 9000 * peers.UNITS,
            "cy": 10_380 * peers.UNITS,
        }


def settled_twice(desk):
    """The table forgets how far it is settled, so round 1 gets a second `round_settled`."""
    funded_table(desk)
    play_round(desk)
    assert desk.store.of(desk.operator).hdel(Keys(desk.operator).table("t"), "settled")
    desk.work()


def forked(desk):
    """ann's account is lost between two deposits, so the second starts it again from zero."""
    desk.deposit("ann", 1000, key="first")
    assert desk.store.of(desk.operator).delete(Keys(desk.operator).accounts("ann"))
    desk.deposit("ann", 300, key="second")


def still_open(desk):
    """No damage. Round 1 is settled, round 2 is settled but for cy's bet, and in round 3 cy has cancelled."""
    funded_table(desk, limits=Limits(max=2000, max_loss=5000), seats=3)
    for player in PLAYERS:
        desk.do(change_seating, "t", lambda seating, player=player: seats.sit(seating, player, None), None)
    limits = {"EUR": PlayerLimits(stake={"day": 4000})}
    desk.do(house.change_protection, "ann", lambda before: replace(before, limits=limits), "asked", None)
    play_round(desk)
    assert desk.deal(bet_round(desk)[0]).coup.winner == "banker"
    # A job that is out of time stops after one append. Small appends save the sample 200 bets.
    with patch.object(settlement, "BETS_PER_APPEND", 2):
        assert not settlement.settle_table(desk.service, desk.operator, "t", time.monotonic() - 1)
    desk.do(bets.cancel_bet, bet_round(desk)[1]["cy"], None)
    desk.do(tables.add_client_seed, "t", "lucky", None, None)


CASES = {
    "dropped": dropped,
    "dropped-wallet": dropped_wallet,
    "settled-twice": settled_twice,
    "forked": forked,
    "open": still_open,
}


def main(folder):
    with closing(RedisServer()) as server, tempfile.TemporaryDirectory() as scratch:
        service = Service(settings := settings_for(server, Path(scratch)))
        write_identity(service.store, identity_of(read_keyring(settings.secrets_file)), replace=False)
        for operator, case in CASES.items():
            create_operator(service.store, operator, keys_of(operator), sandbox=True)
            case(Desk(service, operator, keys_of(operator)))
            for stream in ("cashier", "house"):
                catch_up_stream(service, operator, stream)
        folder.mkdir()
        (folder / "store.json").write_text(json.dumps(dump(server.client), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
