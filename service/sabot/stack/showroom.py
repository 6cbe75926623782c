"""`sabot up --demo`: an operator of its own, with a timed table, play money and automatic players."""

import random
import secrets
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from sabot.app.operators.authentication import keyless_caller
from sabot.app.operators.credentials import list_keys, revoke_key
from sabot.app.operators.operators import COMMAND_LINE, create_operator, issue_admin_key
from sabot.app.service import Service
from sabot.app.tables.administration import change_status
from sabot.errors import Refusal, Unusable
from sabot.files import write_durably
from sabot.remote.client import Client, Refused
from sabot.stack.folder import DataFolder
from sabot.store.unlogged.deployment import read_epoch
from sabot.table.administration import pause

TABLE, CURRENCY, GUEST = "demo", "FUN", "guest"

_ROBOTS = [f"robot-{number}" for number in range(1, 5)]
_PURSE = 1_000_000
_SETTINGS = {
    "id": TABLE,
    "name": "Punto Banco",
    "currency": CURRENCY,
    "betting_seconds": 12,
    "pause_seconds": 5,
    "rules": {"side_bets": ["player_pair", "banker_pair", "perfect_pair", "lucky_6"]},
    "limits": {"min": 100, "max": 200_000},
}


class Links(NamedTuple):
    table: str
    console: str


def close_showroom(folder: DataFolder, service: Service) -> None:
    """Revoke the keys of an earlier demo and pause its table.

    Call before the API listens, so that old links never work, even if that demo crashed.
    """
    if not folder.demo_operator.exists():
        return
    operator = folder.demo_operator.read_text().strip()
    with suppress(Refusal):
        caller = keyless_caller(service.store, operator, COMMAND_LINE)
        for key in list_keys(service, caller):
            revoke_key(service, caller, key.key_id, None)
        change_status(service, caller, TABLE, pause, None, None)


def open_showroom(folder: DataFolder, service: Service, url: str) -> Links:
    if not folder.demo_operator.exists():
        write_durably(folder.demo_operator, f"demo-{secrets.token_hex(4)}\n".encode())
    operator = folder.demo_operator.read_text().strip()
    if read_epoch(service.store, operator) is None:
        create_operator(service.store, operator, {})
    client = Client(url, issue_admin_key(service.store, operator))
    if CURRENCY not in client.get("/v1/currencies")["currencies"]:
        client.post("/v1/currencies", {"currency": CURRENCY, "exponent": 2})
    if client.get("/v1/tables")["tables"]:
        client.post(f"/v1/tables/{TABLE}/resume")
    else:
        client.post("/v1/tables", _SETTINGS)
    for player in (GUEST, *_ROBOTS):
        _top_up(client, player)
    threading.Thread(target=_play, args=[client], daemon=True).start()
    session = {"player_id": GUEST, "currency": CURRENCY, "seconds": 86_400, "table": TABLE}
    auditor_key = client.post("/v1/keys", {"role": "auditor"})["key"]
    return Links(client.post("/v1/sessions", session)["url"], f"{url}/console#key={auditor_key}")


def _top_up(client: Client, player: str) -> None:
    if (lacking := _PURSE - client.get(f"/v1/players/{player}/balances")["balances"].get(CURRENCY, 0)) > 0:
        deposit = {"currency": CURRENCY, "amount": lacking}
        client.post(f"/v1/players/{player}/deposits", deposit, secrets.token_hex(16))


def _play(client: Client) -> None:
    played = 0
    while True:
        time.sleep(1)
        with suppress(Unusable):
            round_ = client.get(f"/v1/tables/{TABLE}")["round"]
            if round_ and round_["status"] == "open" and round_["round"] > played:
                played = round_["round"]
                for robot in _ROBOTS:
                    _bet(client, robot, played)


def _bet(client: Client, robot: str, number: int) -> None:
    (spot,) = random.choices(("banker", "player", "tie", "player_pair"), (9, 8, 2, 1))
    bet = {"player_id": robot, "wagers": {spot: 100 * random.randint(1, 50)}}
    try:
        client.post(f"/v1/tables/{TABLE}/rounds/{number}/bets", bet, str(number))
    except Refused:
        _top_up(client, robot)
