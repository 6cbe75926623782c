"""A drand relay on loopback, for a chain with a key of its own."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from py_arkworks_bls12381 import G2Point, Scalar

from sabot.game.beacon import Chain, message_point, randomness_of
from tests.support.peers import serving

_SECRET = 20_261_225
CHAIN = Chain((G2Point() * Scalar(_SECRET)).to_compressed_bytes().hex(), 1_700_000_000, 1, 1)


def signature(beacon_round, secret=_SECRET):
    return (message_point(beacon_round) * Scalar(secret)).to_compressed_bytes().hex()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        beacon_round, mood = int(self.path.removeprefix("/chain/public/")), self.server.mood
        self.server.asked.append(beacon_round)
        signed = signature(beacon_round - (mood == "stale"), *[1] * (mood == "forging"))
        beacon = {"round": beacon_round, "randomness": randomness_of(signed), "signature": signed}
        is_due = time.time() * 1000 >= CHAIN.due_at(beacon_round)
        self.send_response(503 if mood == "down" else 200 if is_due else 425)
        self.end_headers()
        self.wfile.write(json.dumps(beacon).encode() if is_due and mood != "babbling" else b"<html>")

    def log_message(self, *_):
        pass


def relay(mood="honest"):
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.mood, server.asked, server.chain_url = mood, [], f"http://127.0.0.1:{server.server_port}/chain"
    return serving(server)
