"""`sabot witness serve` against C2SP tlog-witness, with a log that shares no code with Sabot."""

import hashlib
import json
import time
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import urllib3
from nacl.signing import SigningKey, VerifyKey

from sabot.log.cosignatures import ML_DSA_44, WitnessKey
from sabot.log.notes import Note
from sabot.witness.server import MAX_BODY_BYTES, WINDOW_SECONDS
from tests.support.processes import sabot
from tests.support.witness import RunningWitness

_numbers = count()


def root(leaves):
    if len(leaves) < 2:
        return hashlib.sha256(b"\0" + leaves[0] if leaves else b"").digest()
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + root(leaves[:half]) + root(leaves[half:])).digest()


def proof(old, leaves, is_whole=True):
    """RFC 6962, section 2.1.2."""
    if old == len(leaves):
        return [] if is_whole else [root(leaves)]
    half = 1 << (len(leaves) - 1).bit_length() - 1
    if old <= half:
        return [*proof(old, leaves[:half], is_whole), root(leaves[half:])]
    return [*proof(old - half, leaves[half:], False), root(leaves[:half])]


class Log:
    def __init__(self, origin=None):
        self.origin, self._private = origin or f"example.org/log {next(_numbers)}", SigningKey.generate()
        material = b"\x01" + bytes(self._private.verify_key)
        self._id = hashlib.sha256(b"example.org\n" + material).digest()[:4]
        self.key = f"example.org+{self._id.hex()}+{b64encode(material).decode()}"

    @staticmethod
    def leaves(size, history=b"true"):
        return [history + bytes([each]) for each in range(size)]

    def text(self, size, history=b"true"):
        return f"{self.origin}\n{size}\n{b64encode(root(self.leaves(size, history))).decode()}\n"

    def line(self, text):
        return f"— example.org {b64encode(self._id + self._private.sign(text.encode()).signature).decode()}\n"

    def request(self, old, size, history=b"true", nodes=None, text=None):
        if nodes is None:
            nodes = proof(old, self.leaves(size, history)) if 0 < old <= size else []
        text = text or self.text(size, history)
        return "\n".join(
            [f"old {old}", *(b64encode(each).decode() for each in nodes), "", text, self.line(text)]
        )


@pytest.fixture(scope="module")
def witness(tmp_path_factory):
    running = RunningWitness(tmp_path_factory.mktemp("witness") / "data", "--name", "regulator.example/one")
    yield running
    running.process.kill()


@pytest.fixture
def log(witness):
    witness.add((made := Log()).origin, made.key)
    return made


@pytest.fixture
def own_witness(tmp_path):
    started = []

    def start(log, *options):
        started.append(RunningWitness(tmp_path / "data", "--log", f"{log.origin} {log.key}", *options))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()


def test_a_cosignature_is_as_the_specification_gives_it_and_is_served_to_monitors(witness, log):
    assert witness.latest(log.origin).status == 404
    name, key_id, material = witness.key.split("+", 2)
    assert (name, key_id) == (
        "regulator.example/one",
        hashlib.sha256(f"{name}\n".encode() + b64decode(material)).hexdigest()[:8],
    )
    for old, size in ((0, 0), (0, 1), (1, 4), (4, 7), (7, 7), (7, 200)):
        text, began = log.text(size) + "an extension line\n", int(time.time())
        reply = witness.post(log.request(old, size, text=text) + Log().line(text))
        dash, signer, encoded = reply.data.decode().removesuffix("\n").split(" ")
        raw = b64decode(encoded, validate=True)
        assert (reply.status, dash, signer, raw[:4].hex(), b64decode(material)[0]) == (
            200,
            "—",
            name,
            key_id,
            4,
        )
        seconds = int.from_bytes(raw[4:12])
        assert began <= seconds <= time.time()
        VerifyKey(b64decode(material)[1:]).verify(
            f"cosignature/v1\ntime {seconds}\n{text}".encode(), raw[12:]
        )
        assert witness.latest(log.origin).data == f"{text}\n{log.line(text)}".encode() + reply.data


def test_each_bad_request_gets_its_status_and_changes_nothing(witness, log):
    stranger, node = Log(log.origin), [bytes(32)]
    assert witness.post(log.request(0, 0, text=log.text(1).replace("\n1\n", "\n0\n"))).status == 422
    assert witness.post(log.request(0, 5, nodes=node)).status == 422
    assert witness.post(log.request(0, 5)).status == 200
    held, good = witness.latest(log.origin).data, log.request(5, 9)
    for status, body in (
        (404, Log().request(0, 1)),
        (403, stranger.request(5, 9)),
        (403, good + log.line("another text\n")),
        (400, log.request(10, 9)),
        (409, log.request(0, 9)),
        (409, log.request(6, 9)),
        (422, log.request(5, 9, nodes=[])),
        (422, log.request(5, 9, b"false")),
        (422, log.request(5, 5, b"false")),
        (422, log.request(5, 5, nodes=node)),
        (400, log.request(5, 9, nodes=node * 64)),
        (400, good.replace("old 5", "old 05")),
        (400, good.replace("\n", "\r\n")),
        (400, good.removesuffix("\n")),
        (400, b"\xff" + good.encode()),
        (400, ""),
        (413, good + "x" * MAX_BODY_BYTES),
    ):
        reply = witness.post(body)
        assert reply.status == status, (body[:400], reply.data)
        if status == 409:
            assert (reply.data, reply.headers["Content-Type"]) == (b"5\n", "text/x.tlog.size")
    assert urllib3.request("GET", f"{witness.url}/add-checkpoint").status == 405
    assert witness.latest(log.origin).data == held
    assert witness.post(good).status == 200


def test_a_rotated_key_is_trusted_once_added_and_no_longer_once_removed(witness, log):
    witness.post(log.request(0, 2))
    witness.add(log.origin, (rotated := Log(log.origin)).key)
    assert witness.run("remove", log.origin, "--key", log.key).returncode == 0
    assert [witness.post(each.request(2, 3)).status for each in (log, rotated)] == [403, 200]


def test_of_racing_requests_to_two_processes_one_is_cosigned_and_a_kill_loses_nothing(own_witness):
    both = [own_witness(log := Log()) for _ in range(2)]
    requests = [(both[size % 2], size) for size in range(1, 41)]
    with ThreadPoolExecutor(20) as pool:
        replies = list(
            pool.map(lambda each: each[0].post(log.request(0, each[1], b"%d" % each[1])), requests)
        )
    (size,) = [size for (_, size), reply in zip(requests, replies, strict=True) if reply.status == 200]
    assert {reply.data for reply in replies if reply.status != 200} == {b"%d\n" % size}
    for each in both:
        each.process.kill()
    both[0].start()
    assert both[0].key == both[1].key
    assert both[0].post(log.request(0, 50)).data == b"%d\n" % size


def test_inconsistent_requests_are_kept_as_evidence_and_a_lost_place_is_not(own_witness, tmp_path):
    witness = own_witness(log := Log())
    for body in (log.request(0, 5), log.request(0, 9), Log(log.origin).request(5, 5, b"false")):
        witness.post(body)
    assert witness.run("evidence").returncode == 0
    for body in (log.request(0, 5, b"false"), log.request(5, 9, b"false"), log.request(0, 3)) * 2:
        witness.post(body)
    result = witness.run("evidence", "--json", "--out", tmp_path / "out")
    kept = [(each["kind"], each["size"]) for each in json.loads(result.stdout)["evidence"]]
    assert (result.returncode, kept) == (1, [("fork", 5), ("bad_proof", 9), ("smaller", 3)])
    written = {Note.parse(path.read_text()).text for path in (tmp_path / "out").iterdir()}
    assert written == {log.text(5), log.text(5, b"false"), log.text(9, b"false"), log.text(3)}


def test_a_key_whose_store_is_gone_starts_only_when_told_and_a_flood_is_refused(own_witness):
    witness = own_witness(log := Log(), "--ml-dsa")
    line = witness.post(log.request(0, 2)).data.decode()
    assert (key := WitnessKey.parse(witness.key)).algorithm == ML_DSA_44
    assert key.cosignature(Note.parse(f"{log.text(2)}\n{line}"))
    witness.process.kill()
    for path in witness.data.glob("witness.sqlite3*"):
        path.unlink()
    refused = sabot("witness", "serve", "--data", witness.data, "--port", 0)
    assert (refused.returncode, "could cosign a rewritten history" in refused.stderr) == (2, True)
    witness.start("--state-lost", "--rate", "1")
    statuses = [witness.post("").status for _ in range(2 * WINDOW_SECONDS + 1)]
    assert (statuses[0], 429 in statuses, witness.key) == (400, True, str(key))
