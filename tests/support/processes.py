"""Real processes, each started here and ended by its id."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import redis

from sabot.app.operators.operators import create_operator, new_keys
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.remote.client import Client
from sabot.stack.folder import DataFolder
from sabot.stack.ports import claim_port
from sabot.stack.redis_server import find_server, server_command
from tests.support.api import Operator
from tests.support.waiting import until

ORIGIN = "https://casino.example"
BIN = Path(sys.executable).parent


def environment(**variables):
    kept = {k: v for k, v in os.environ.items() if not k.startswith("SABOT_") or k == "SABOT_REDIS_SERVER"}
    return kept | {name: str(value) for name, value in variables.items()}


def sabot(*arguments, env=None, program="sabot", **options):
    command = [BIN / program, *map(str, arguments)]
    result = subprocess.run(
        command, env=environment(**env or {}), capture_output=True, text=True, timeout=100, **options
    )
    assert "Traceback" not in result.stderr and "internal error" not in result.stderr, result.stderr
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Process:
    def __init__(self, command, log, **variables):
        self.log = log
        with log.open("ab") as output:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                env=environment(**variables),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def family(self):
        me = psutil.Process(self.popen.pid)
        return [me, *me.children(recursive=True)]

    def kill(self):
        """kill -9 of it and all that it started."""
        if self.popen.poll() is None:
            family = self.family()
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.popen.wait()
            until(lambda: not any(map(is_alive, family)))


class RedisServer:
    def __init__(self, *settings, **variables):
        self.folder = Path(tempfile.mkdtemp(prefix="sabot-", dir="/tmp"))
        self.url = f"unix://{self.folder}/redis.sock"
        self.client = redis.Redis.from_url(self.url, protocol=2)
        self._settings, self._variables = settings, variables
        self.start()

    def start(self):
        command = server_command(find_server(), self.folder, self.folder / "redis.sock")
        self.process = Process([*command, *self._settings], self.folder / "output", **self._variables)
        until(self._answers)

    def _answers(self):
        with suppress(redis.RedisError):
            return self.client.ping()

    def restart(self):
        self.process.kill()
        self.start()

    def close(self):
        self.process.kill()
        shutil.rmtree(self.folder)


class Up:
    """`sabot up`, as its user runs it."""

    def __init__(self, data, *options, **variables):
        self._given = {"SABOT_ALLOWED_NETWORKS": "127.0.0.1/32", "SABOT_ALLOWED_ORIGINS": ORIGIN, **variables}
        self.data, self.port, self._options = data, claim_port("127.0.0.1", 0), options
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = data.parent / f"{data.name}.log"
        # So that no table of a test's can make it ask a public relay.
        self._given.setdefault("SABOT_BEACON_RELAYS", f"{self.url}/no-relay")
        # Every test's bad credentials come from one address.
        self._given.setdefault("SABOT_FAILED_SIGN_INS", 0)
        self._operators = 0
        self.start()

    def start(self, *options):
        command = [BIN / "sabot", "up", "--data", self.data, "--port", self.port, *self._options, *options]
        starts = self._starts()
        self.process = Process(command, self.log, **self._given)
        until(lambda: self.process.popen.poll() is not None or self._starts() > starts, 60)
        assert Client(self.url).is_ready(), self.log.read_text()
        credentials = self.data / "credentials.json"
        self.credentials = json.loads(credentials.read_text()) if credentials.exists() else None
        self.variables = DataFolder(self.data).variables() | {k: str(v) for k, v in self._given.items()}
        self.service = Service(Settings.from_environment(**self.variables))
        self.redis = self.service.store.redis

    def _starts(self):
        return self.log.read_text().count("Sabot is serving") if self.log.exists() else 0

    def operator(self, sandbox=False):
        """A new tenant, so that tests which share a stack share nothing else."""
        self._operators += 1
        name = f"operator-{self._operators}"
        create_operator(self.service.store, name, keys := new_keys(name), sandbox)
        return Operator(name, self.url, keys, self.credentials["verifier_key"])

    def child(self, word):
        for child in psutil.Process(self.process.popen.pid).children():
            with suppress(psutil.Error):
                if word in " ".join(child.cmdline()) and is_alive(child):
                    return child
        return None

    def worker(self):
        return Process([BIN / "sabot-worker"], self.log, **self.variables)
