"""Holds the server to its OpenAPI document: schemathesis probes it, and a generated client plays a round."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import BIN, Up, environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# The feed never ends, the two calls that take a URL would look up whatever host was made up, and rotating the
# caller's own key would end the run.
LEFT_OUT = "watch_table|add_webhook|configure_wallet|rotate_key"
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
            document, key = f"{up.url}/openapi.json", api.keys["admin"]
            generate = [
                "openapi-python-client",
                "generate",
                "--url",
                document,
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
        finally:
            up.process.kill()
    print(f"{failed.count(0)} of 3 steps passed")
    return any(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
