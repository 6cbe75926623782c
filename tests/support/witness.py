"""`sabot witness serve`, as its user runs it."""

import json

import urllib3

from sabot.log.monitoring import origin_hash
from tests.support.processes import BIN, Process, sabot
from tests.support.waiting import until


class RunningWitness:
    def __init__(self, data, *options):
        self.data, self.port = data, 0
        self.start(*options)

    def start(self, *options):
        """A restart keeps the port."""
        (log := self.data.parent / f"{self.data.name}-{id(self)}.log").write_text("")
        command = [BIN / "sabot", "witness", "serve", "--data", self.data, "--port", self.port, "--json"]
        self.process = Process([*command, *options], log)
        until(lambda: log.read_text().endswith("\n"), 60)
        assert log.read_text().startswith("{"), log.read_text()
        self.url, self.key = json.loads(log.read_text()).values()
        self.port, self.setting = self.url.rpartition(":")[2], f"{self.url} {self.key}"

    def run(self, *arguments):
        return sabot("witness", *arguments, "--data", self.data)

    def add(self, origin, key):
        assert self.run("add", origin, "--key", key).returncode == 0

    def post(self, body):
        body = body.encode() if isinstance(body, str) else body
        return urllib3.request("POST", f"{self.url}/add-checkpoint", body=body, retries=False)

    def latest(self, origin):
        return urllib3.request("GET", f"{self.url}/{origin_hash(origin)}/checkpoint", retries=False)
