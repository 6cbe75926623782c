"""A player at their own table, over HTTP."""

import io
import zipfile
from urllib.parse import parse_qs, urlsplit

from tests.support.api import audit
from tests.support.waiting import until


def table_in(link):
    return parse_qs(urlsplit(link).fragment)["table"][0]


def play_alone(player, table, player_id, wagers=None):
    """Plays one round, and returns the bet once it is paid."""
    if (opened := player.post(f"/tables/{table}/rounds")).status != 201:
        assert opened.refusal == (409, "client_seed_needed")
        player.post(f"/tables/{table}/client-seeds", {"seed": "mine"}).ok()
        opened = player.post(f"/tables/{table}/rounds")
    number = opened.ok()["round"]
    bet = player.bet(number, player_id, wagers or {"banker": 100}, table=table).ok()["bet"]
    player.post(f"/tables/{table}/rounds/{number}/deal?wait=settled").ok()
    return until(
        lambda: (found := player.get(f"/bets/{bet}").ok())["status"] == "settled" and found, every=0.1
    )


def whole_audit(api):
    """Of the operator's zip, which also has the own tables."""
    with zipfile.ZipFile(io.BytesIO(api.get("/export").content)) as files:
        return audit(
            api.verifier_key, *(files.read(name) for name in files.namelist() if name != "refusals.json")
        )
