"""Upgrades from release 0.1.0 to this checkout in mid-play, and leaves the old processes running.

    ops/drill upgrade [BETS] [--cluster]

BETS is how many bets each busy operator takes in each of the three stages: on the old version, on the new one, and
after a restart of Redis, or a failover on a Cluster. One old worker is paused across the upgrade. Nothing may be lost,
and once an operator has its fence, no old process may change anything of it.
"""

import argparse
import json
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ops.drills._installing import install_commit
from ops.drills._play import Play
from ops.drills.wallet import OPENING_CENTS, discrepancies, is_all_sent
from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from sabot.store.connection import Store
from sabot.store.formats import FENCE, FORMAT
from sabot.store.keyspace import Keys
from tests.support import peers
from tests.support.api import Operator, insist, standard_payout
from tests.support.casino import SHORT_SHOES
from tests.support.cluster import Cluster
from tests.support.dumps import dump
from tests.support.processes import BIN, Process, RedisServer, environment
from tests.support.waiting import until

RELEASE = "41bd29e"
OPERATORS = ("ledger", "remote", "quiet")
PLAYERS = 6
# Longer than any pause between an old worker's tasks.
WATCH_SECONDS = 7
# Keys that hold no data. An old worker takes the lock for archiving before it finds the fence.
_EMPTY = ("archiving", "barrier")
OLD_COMMANDS = (
    "sabot serve --port 0",
    "sabot-worker",
    "sabot init",
    "sabot rebuild",
    "sabot promote",
    "sabot operator create late",
    "sabot operator admin-key ledger",
    "sabot rotate master-secret",
    "sabot backup late",
)


class Version:
    """The programs of one version of Sabot, on the drill's store."""

    def __init__(self, name, programs, folder, variables, cleanup):
        self.port = claim_port("127.0.0.1", 0)
        self.url, self.log = f"http://127.0.0.1:{self.port}", folder / f"{name}.log"
        self._programs, self._folder, self._variables, self._cleanup = programs, folder, variables, cleanup

    def run(self, line, check=True):
        program, *arguments = line.split()
        command, variables = [self._programs / program, *arguments], environment(**self._variables)
        result = subprocess.run(
            command, cwd=self._folder, env=variables, capture_output=True, text=True, timeout=120
        )
        assert not (check and result.returncode), result.stderr
        return result

    def start(self, program, *arguments):
        process = Process([self._programs / program, *arguments], self.log, **self._variables)
        self._cleanup.callback(process.kill)
        return process

    def serve(self, *command):
        process = self.start("sabot", *command or ["serve"], "--port", self.port, "--processes", 1)
        until(Client(self.url).is_ready, 120)
        return process


class RemotePlay:
    """Play through a wallet that can be told to hold back its answers."""

    def __init__(self, api, wallet):
        self.apis, self.acknowledged, self._wallet = [api], [], wallet
        self._refused, self._apply, self._is_prompt = (), wallet.apply, threading.Event()
        wallet.apply = self._answer
        self._is_prompt.set()
        peers.connect(api, wallet)
        api.table(betting_seconds=2, pause_seconds=0, rules=SHORT_SHOES)
        until(lambda: api.get("/tables/t").ok()["round"], 60)

    def _answer(self, call, request):
        if call in self._refused:
            return {"request_uuid": request["request_uuid"], "status": "RS_ERROR_UNKNOWN"}
        reply = self._apply(call, request)
        self._is_prompt.wait(60)
        return reply

    def refuse_credits(self):
        self._refused = ("win", "rollback")

    def take_stakes_in_silence(self):
        self._is_prompt.clear()

    def mend_the_wallet(self):
        self._refused = ()
        self._is_prompt.set()

    @contextmanager
    def going(self):
        stop = threading.Event()
        with ThreadPoolExecutor(PLAYERS) as pool:
            load = [pool.submit(self._keep_betting, f"p{n}", stop) for n in range(PLAYERS)]
            try:
                yield
            finally:
                stop.set()
                self.mend_the_wallet()
        for each in load:
            each.result()

    def _keep_betting(self, player, stop):
        dice = random.Random(player)
        while not stop.is_set():
            number = insist(lambda: dice.choice(self.apis).get("/tables/t")).json["round"]["round"]
            bet = (number, player, {dice.choice(["player", "banker", "tie"]): dice.randint(1, 999)})
            key = str(dice.random())
            reply = insist(lambda b=bet, k=key: dice.choice(self.apis).bet(*b, key=k, wallet_token="token"))
            if reply.status == 201:
                self.acknowledged.append(reply.json["bet"])


class Drill:
    def __init__(self, folder, cleanup, bets, on_cluster):
        self.folder, self.bets, self.counts = folder, bets, {}
        old_programs = install_commit(folder / "release", RELEASE)
        self.server = cleanup.enter_context(closing(RedisServer()))
        self.cluster = Cluster(folder, cleanup) if on_cluster else None
        url = self.cluster.variables["SABOT_REDIS_URL"] if on_cluster else self.server.url
        self.topology = Store(url).topology
        self.wallet = cleanup.enter_context(peers.wallet(cents=OPENING_CENTS))
        variables = {
            "SABOT_REDIS_URL": url,
            "SABOT_QUEUE_URL": self.server.url,
            "SABOT_SECRETS_FILE": folder / "secrets.json",
            "SABOT_ARCHIVE": folder / "archive",
            "SABOT_ARCHIVE_EVENTS": 256,
            "SABOT_ALLOWED_NETWORKS": "127.0.0.1/32",
        }
        self.old = Version("old", old_programs, folder, variables, cleanup)
        self.new = Version("new", BIN, folder, variables, cleanup)
        self.old_up = Version("old-up", old_programs, folder, {}, cleanup)
        self.new_up = Version("new-up", BIN, folder, {}, cleanup)

    def run(self):
        """Yields each loss or fault."""
        self.old.run("sabot init")
        self.created = {
            name: json.loads(self.old.run(f"sabot operator create {name} --json").stdout)
            for name in OPERATORS
        }
        old_processes = [self.old.serve(), self.old.start("sabot-worker"), self.old.start("sabot-worker")]
        self.ledger = Play([self.api(self.old, "ledger")], PLAYERS)
        self.remote = RemotePlay(self.api(self.old, "remote"), self.wallet)
        waiting = leave_a_round_open(self.api(self.old, "quiet"))
        with self.ledger.going(), self.remote.going():
            self.await_bets()
            until(self.archive_files, 300, 0.5)
            new_processes = self.upgrade(paused=old_processes[-1])
            yield from finish_the_round(self.api(self.new, "quiet"), waiting)
            self.await_bets()
            yield from self.refusals_of_old_commands()
            for process in new_processes:
                process.kill()
            yield from self.changes_by_old_processes()
            self.new.serve(), self.new.start("sabot-worker")
            self.await_bets()
        yield from self.losses()
        yield from self.audits_on_the_server()
        self.new.run("sabot rebuild")
        yield from self.audits_on_the_server()
        yield from self.answers_of_the_old_api()
        if any(process.popen.poll() is not None for process in old_processes):
            yield "an old process ended, so the drill shows less than it should"
        yield from self.upgrade_a_data_folder()

    def api(self, version, name):
        created = self.created[name]
        return Operator(name, version.url, {"admin": created["admin_key"]}, created["verifier_key"])

    def await_bets(self):
        for play, before in [(play, len(play.acknowledged)) for play in (self.ledger, self.remote)]:
            until(lambda play=play, before=before: len(play.acknowledged) >= before + self.bets, 600, 0.2)

    def archive_files(self):
        return len(list((self.folder / "archive/log").rglob("*.gz")))

    @property
    def redis(self):
        """The server of the operator with the wallet."""
        return self.topology.holder("remote").redis

    def replace_redis(self):
        if not self.cluster:
            return self.server.restart()
        primary, replica = self.cluster.holders("remote")
        primary.kill()
        until(lambda: replica in self.cluster.primaries(), 60)
        primary.start()
        return self.cluster.await_health()

    def debits(self):
        return Counter(state.split()[0].decode() for state in self.redis.hvals(Keys("remote").debit_states))

    def is_fenced(self, operator):
        return self.topology.holder(operator).redis.hget(Keys(operator).house, "held") == FENCE.encode()

    def upgrade(self, paused):
        """Start the new version while the wallet is owed wins and rollbacks, and is silent about some stakes."""
        self.remote.refuse_credits()
        until(lambda: self.debits()["win"], 120)
        self.remote.take_stakes_in_silence()
        until(lambda: self.debits()["rollback"], 120)
        paused.popen.send_signal(signal.SIGSTOP)
        api = self.new.serve()
        until(lambda: self.debits()["requested"], 120)
        for play in (self.remote, self.ledger):
            new = self.api(self.new, play.apis[0].name)
            insist(lambda new=new: new.get("/tables")).ok()
            # As behind a load balancer, half of the requests still reach the old API.
            play.apis.insert(0, new)
        self.ledger.warehouse.api = self.ledger.apis[0]
        self.counts["debits at the upgrade"] = dict(self.debits())
        self.counts["archive files at the upgrade"] = self.archive_files()
        self.counts["bets on the old version"] = len(self.ledger.acknowledged) + len(self.remote.acknowledged)
        worker = self.new.start("sabot-worker")
        self.remote.mend_the_wallet()
        # No request has been made for this operator, so it is the worker that must put up its fence.
        until(lambda: self.is_fenced("quiet"), 120)
        paused.popen.send_signal(signal.SIGCONT)
        return api, worker

    def refusals_of_old_commands(self):
        for line in OLD_COMMANDS:
            result = self.old.run(line, check=False)
            if result.returncode != 2 or FORMAT not in result.stderr:
                yield f"the old `{line}` was not refused: {result.stdout}{result.stderr}"

    def answers_of_the_old_api(self):
        for name in OPERATORS:
            reply = self.api(self.old, name).get("/tables")
            if reply.status != 503 or FORMAT not in reply.json["detail"]:
                yield f"the old API answers {name} with {reply.content}"

    def changes_by_old_processes(self):
        """Leave the store to the old processes, with players at the door and work due, and restart Redis under them."""

        def state():
            dumps = (dump(node.redis, "sabot:*") for node in self.topology.primaries())
            keys = {
                key: value for each in dumps for key, value in each.items() if Keys.kind_of(key) not in _EMPTY
            }
            return keys | {"the wallet's books": len(self.wallet.books.transactions)}

        # Calls of the new processes may still be on their way to the wallet.
        time.sleep(1)
        before = state()
        for interrupt in (lambda: None, self.replace_redis):
            interrupt()
            time.sleep(WATCH_SECONDS)
            yield from self.answers_of_the_old_api()
        after = state()
        expired = {
            key for key in before.keys() - after.keys() if Keys.kind_of(key) not in {*Keys.DERIVED, "log"}
        }
        self.counts["keys watched"] = len(after)
        changed = (
            key for key in (before.keys() | after.keys()) - expired if before.get(key) != after.get(key)
        )
        yield from (f"an old process changed {key}" for key in sorted(changed))

    def losses(self):
        yield from self.ledger.losses()
        api = self.remote.apis[0]
        api.settled(insist(lambda: api.post("/tables/t/close")).ok()["round"]["round"])
        until(lambda: is_all_sent(self, api), 300, 0.5)
        yield from discrepancies(api, self.wallet.books, self.remote.acknowledged)

    def audits_on_the_server(self):
        """Compare the derived keys, which two versions have written, with the log."""
        for api in (self.api(self.new, name) for name in OPERATORS):
            path = f"/audits/{api.post('/audits', {}).ok()['audit']}"
            until(
                lambda api=api, path=path: api.get(path).ok()["status"] not in ("queued", "running"), 300, 0.5
            )
            if (done := api.get(path).ok())["verdict"] != "pass":
                yield f"the audit of {api.name} on the server: {done['result'] and done['result']['findings']}"

    def upgrade_a_data_folder(self):
        def api_of(version):
            given = json.loads((self.folder / "data/credentials.json").read_text())
            return Operator("default", version.url, {"admin": given["admin_key"]}, given["verifier_key"])

        def stop(process):
            process.popen.terminate()
            process.popen.wait(60)

        up = self.old_up.serve("up", "--data", self.folder / "data")
        waiting = leave_a_round_open(api_of(self.old_up))
        stop(up)
        up = self.new_up.serve("up", "--data", self.folder / "data")
        yield from finish_the_round(api_of(self.new_up), waiting, has_restarted=True)
        stop(up)
        if FORMAT not in self.old_up.run("sabot up --data data --port 0", check=False).stderr:
            yield "the old `sabot up` was not refused on the upgraded folder"


def bet_once(api):
    return insist(lambda: api.bet(1, "ann", {"banker": 1000}, key="once")).ok()


def leave_a_round_open(api):
    api.table()
    api.deposit("ann", 1000).ok()
    api.open()
    return bet_once(api)


def finish_the_round(api, placed, has_restarted=False):
    """After a restart of Redis the round is dealt unasked. Otherwise it must still be open."""
    if bet_once(api) != placed:
        yield f"{api.name}: a bet's retry got another answer after the upgrade"
    if not has_restarted:
        if (status := api.get("/tables/t/rounds/1").ok()["status"]) != "open":
            yield f"{api.name}: the upgrade left an open round {status}"
        api.deal(1)
    due = standard_payout(api.settled(1)["winner"], "banker", 1000)
    if api.balance("ann") != due:
        yield f"{api.name}: ann has {api.balance('ann')}, not {due}"
    yield from (finding.message for finding in api.audit().findings)


def main(bets, on_cluster):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        drill = Drill(Path(folder), cleanup, bets, on_cluster)
        try:
            found = list(drill.run())
        except Exception:
            for log in sorted(Path(folder).glob("*.log")):
                print(f"--- {log.name}\n{log.read_text()[-3000:]}", file=sys.stderr)
            raise
    acknowledged = len(drill.ledger.acknowledged) + len(drill.remote.acknowledged)
    print(*found, *(f"{name}: {count}" for name, count in drill.counts.items()), sep="\n")
    print(f"{acknowledged} bets acknowledged, {len(found)} losses or faults")
    return bool(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("ops/drill upgrade")
    parser.add_argument("bets", metavar="BETS", type=int, nargs="?", default=150)
    parser.add_argument("--cluster", dest="on_cluster", action="store_true")
    sys.exit(main(**vars(parser.parse_args())))
