"""`sabot up` with its defaults, the floor on the same Redis, and players with money."""

import json
import re
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

from sabot.stack.ports import claim_port
from tests.support.api import Operator
from tests.support.desk import Desk
from tests.support.paths import ROOT
from tests.support.processes import BIN, Process, Up, environment
from tests.support.waiting import until

HERE, PLAYERS, CONNECTIONS = Path(__file__).parent, 1000, 32


class Rig(ExitStack):
    def __init__(self, folder, scale, **variables):
        super().__init__()
        folder.mkdir(exist_ok=True)
        self.scale, self.up, port = scale, Up(folder / "data", **variables), claim_port("127.0.0.1", 0)
        self.callback(self.up.process.kill)
        command = [sys.executable, "-m", "ops.benchmark.floor", port]
        self.callback(Process(command, folder / "floor.log", PYTHONPATH=ROOT, **self.up.variables).kill)
        self._floor = Operator("", f"http://127.0.0.1:{port}", {"admin": ""}, "")
        self._operators = []
        self.api = self.operator()
        self.desk = Desk(self.up.service, self.api.name, self.api.keys)
        for number in range(PLAYERS):
            self.desk.deposit(f"p{number}", 10**9)
        until(self._floor_answers)

    def operator(self):
        """A new one, whose admin key has no rate to speak of. Its log is audited at the end."""
        self._operators.append(api := self.up.operator())
        api.keys["admin"] = api.post("/keys", {"role": "admin", "rate": 10**6}).ok()["key"]
        return api

    def _floor_answers(self):
        with suppress(OSError):
            return self._floor.post("//").status == 201

    def _load(self, url, size, paths):
        options = [
            "--threads",
            1,
            "--connections",
            CONNECTIONS,
            "--duration",
            self.scale.seconds,
            "--timeout",
            10,
        ]
        given = [self.api.keys["admin"], uuid.uuid4().hex, size, PLAYERS, *paths]
        command = ["wrk", *options, "--script", HERE / "load.lua", url, "--", *given]
        output = subprocess.check_output(list(map(str, command)), text=True)
        return float(re.search(r"accepted a second: (\S+)", output)[1])

    def floor(self):
        rate = self._load(self._floor.url, 0, ["/"])
        self.up.redis.unlink("floor")
        return rate

    def bets(self, tables, size=1):
        """Accepted a second. Their rounds are then paid, so that the next measurement finds the workers idle."""
        rounds = {table: self.api.open(table) for table in tables}
        rate = self._load(self.up.url, size, [f"/v1/tables/{t}/rounds/{n}/bets" for t, n in rounds.items()])
        self.finish(rounds)
        return rate

    def finish(self, rounds):
        for table, number in rounds.items():
            self.api.deal(number, table)
        for table, number in rounds.items():
            until(
                lambda t=table, n=number: self.api.get(f"/tables/{t}/rounds/{n}").ok()["totals"] is not None,
                300,
            )
        until(lambda: not self.up.redis.zcard(f"sabot:{{{self.api.name}}}:marks"), 300)

    def audit(self):
        command = [BIN / "sabot", "verify", self.up.url, "--key", self.api.verifier_key, "--json"]
        keys = (environment(SABOT_API_KEY=each.keys["auditor"]) for each in self._operators)
        results = [
            json.loads(subprocess.run(command, env=key, stdout=subprocess.PIPE).stdout) for key in keys
        ]
        verdict = next((each["verdict"] for each in results if each["verdict"] != "pass"), "pass")
        return {"audit": verdict, "audited_events": sum(each["checked"]["events"] for each in results)}
