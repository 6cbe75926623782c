"""Holds the server to its OpenAPI document: schemathesis probes it, and a generated client plays two rounds.

One round is with Sabot's own cashier, and one with a remote wallet.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sabot.remote.wallet import load_public_key
from tests.support.peers import wallet
from tests.support.processes import BIN, Up, environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# The feed and the view never end, the two calls that take a URL would look up whatever host was made up, and rotating
# the caller's own key would end the run.
LEFT_OUT = "watch_table|view_table|add_webhook|configure_wallet|rotate_key"
PLAY = """
import sys
from sabot_client import AuthenticatedClient, models as m
from sabot_client.api.administration import open_table
from sabot_client.api.bets import place_bet, read_bet
from sabot_client.api.cashier import deposit
from sabot_client.api.rounds import deal_round, open_round

client = AuthenticatedClient(sys.argv[1], token=sys.stdin.read())
open_table.sync(client=client, body=m.NewTable(id="generated", currency="EUR"))
deposit.sync("ann", client=client, body=m.Transfer(currency="EUR", amount=1000), idempotency_key="in")
number = open_round.sync("generated", client=client, body=m.Nothing()).round_
body = m.NewBet.from_dict({"player_id": "ann", "wagers": {"player": 100, "banker": 100}})
bet = place_bet.sync("generated", number, client=client, body=body, idempotency_key="bet").bet
dealt = deal_round.sync("generated", number, client=client, body=m.Deal(), wait=m.DealRoundWait.SETTLED)
paid = read_bet.sync(bet, client=client).payout
print("the generated client played a round:", dealt.winner, "won, and the bet paid", paid)
sys.exit(paid not in (195, 200))
"""
PLAY_WITH_WALLET = """
import sys
from sabot_client import AuthenticatedClient, models as m
from sabot_client.api.administration import open_table
from sabot_client.api.bets import place_bet
from sabot_client.api.cashier import read_balances
from sabot_client.api.log import list_table_events
from sabot_client.api.rounds import deal_round, open_round
from sabot_client.api.wallet import configure_wallet, list_transfers
from tests.support.waiting import until

client = AuthenticatedClient(sys.argv[1], token=input())
settings = configure_wallet.sync(client=client, body=m.WalletSettings(url=sys.argv[2]))
print(settings.public_key.replace("\\n", "|"), flush=True)
input()  # The wallet now has the key.

def balance():
    return read_balances.sync("bo", client=client, wallet_token="token-of-bo").balances["EUR"]

open_table.sync(client=client, body=m.NewTable(id="generated", currency="EUR"))
number = open_round.sync("generated", client=client, body=m.Nothing()).round_
before = balance()
body = m.NewBet.from_dict(
    {"player_id": "bo", "wagers": {"player": 100, "banker": 100, "tie": 10}, "wallet_token": "token-of-bo"}
)
assert place_bet.sync("generated", number, client=client, body=body, idempotency_key="bet").balance == before - 210
deal_round.sync("generated", number, client=client, body=m.Deal(), wait=m.DealRoundWait.SETTLED)
[settled] = list_table_events.sync("generated", client=client, type_="bet_settled").events
assert isinstance(settled.data, m.LoggedBetSettled) and settled.data.payout in (195, 200, 290)
until(lambda: list_transfers.sync(client=client).transfers == [])
assert balance() == before - 210 + settled.data.payout
print(f"the generated client played with a remote wallet: its balance went from {before} to {balance()}")
"""


def play_with_wallet(up, options):
    """Returns the exit status of the generated client."""
    options = options | {"env": options["env"] | {"PYTHONPATH": str(Path(__file__).parents[2])}}
    with wallet() as server:
        command = [sys.executable, "-c", PLAY_WITH_WALLET, up.url, server.url]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as client:
            print(up.operator().keys["admin"], file=client.stdin, flush=True)
            if public_key := client.stdout.readline().replace("|", "\n"):
                server.key = load_public_key(public_key.encode())
                print(client.communicate("\n")[0], end="")
    return client.returncode


def main(examples="30"):
    with tempfile.TemporaryDirectory() as folder:
        up, options = (
            Up(Path(folder) / "data"),
            {"cwd": folder, "env": environment(PATH=f"{BIN}:{os.environ['PATH']}"), "text": True},
        )
        try:
            api = up.operator()
            api.table(seats=3)
            api.deposit("ann", 1000)
            api.deal(api.open())
            (Path(folder) / "schemathesis.toml").write_text(
                '[parameters]\n"path.table" = "t"\n"path.round" = 1\n"path.player_id" = "ann"\n'
            )
            # The generator skips a reply whose media type it does not know, unless it is told to take it as a file.
            files = dict.fromkeys(
                ("application/x-ndjson", "application/zip", "*/*"), "application/octet-stream"
            )
            (Path(folder) / "generator.json").write_text(json.dumps({"content_type_overrides": files}))
            document, key = f"{up.url}/openapi.json", api.keys["admin"]
            generate = [
                "openapi-python-client",
                "generate",
                "--url",
                document,
                "--fail-on-warning",
                "--config",
                "generator.json",
                "--meta",
                "none",
                "--output-path",
                "sabot_client",
            ]
            probe = [
                "schemathesis",
                "run",
                document,
                "-H",
                f"Authorization: Bearer {key}",
                "--checks",
                CHECKS,
                "--seed",
                "1",
            ]
            probe += [
                "--max-examples",
                examples,
                "--exclude-operation-id-regex",
                LEFT_OUT,
                "--suppress-health-check",
                "all",
            ]
            runs = [(generate, ""), ([sys.executable, "-c", PLAY, up.url], key), (probe, "")]
            failed = [subprocess.run(command, input=given, **options).returncode for command, given in runs]
            failed.append(play_with_wallet(up, options))
        finally:
            up.process.kill()
    print(f"{failed.count(0)} of {len(failed)} steps passed")
    return any(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
