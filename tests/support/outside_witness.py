"""A witness that follows C2SP tlog-witness and RFC 9162 strictly, and shares no code with Sabot."""

import hashlib
import threading
import time
from base64 import b64decode, b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from tests.support.peers import serving


def _node(left, right):
    return hashlib.sha256(b"\x01" + left + right).digest()


def extends(old, old_root, size, root, proof):
    """RFC 9162, section 2.1.4.2."""
    if old in (0, size):
        return not proof and (old == 0 or old_root == root)
    path = proof if old & (old - 1) else [old_root, *proof]
    first, second = old - 1, size - 1
    while first & 1:
        first, second = first >> 1, second >> 1
    before = after = path[0] if proof else b""
    for node in path[1:]:
        if not second:
            return False
        if first & 1 or first == second:
            before, after = _node(node, before), _node(node, after)
            while first and not first & 1:
                first, second = first >> 1, second >> 1
        else:
            after = _node(after, node)
        first, second = first >> 1, second >> 1
    return (before, after, second) == (old_root, root, 0)


def _has_signed(key, text, lines):
    name, key_id, material = key.split("+", 2)
    for line in lines:
        dash, signer, encoded = line.split(" ")
        if (dash, signer, (raw := b64decode(encoded))[:4].hex()) == ("—", name, key_id):
            try:
                return bool(VerifyKey(b64decode(material)[1:]).verify(text.encode(), raw[4:]))
            except BadSignatureError:
                return False
    return False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.hold.wait()
        with self.server.lock:
            is_call = self.path == "/prefix/add-checkpoint"
            status, text = self.server.fault or (self.server.add(body) if is_call else (404, ""))
            self.server.answers.append(status)
        self._answer(status, text)

    def do_GET(self):
        held = {
            f"/prefix/{hashlib.sha256(origin.encode()).hexdigest()}/checkpoint": note
            for origin, (_, _, note) in self.server.latest.items()
        }
        self._answer(*self.server.fault or ((200, held[self.path]) if self.path in held else (404, "")))

    def _answer(self, status, text):
        self.wfile.write(
            b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, len(raw := text.encode()), raw)
        )

    def log_message(self, *_):
        pass


class _Witness(ThreadingHTTPServer):
    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name, self._private, self.lock = name, SigningKey.generate(), threading.Lock()
        material = b"\x04" + bytes(self._private.verify_key)
        self._id = hashlib.sha256(f"{name}\n".encode() + material).digest()[:4]
        self.key = f"{name}+{self._id.hex()}+{b64encode(material).decode()}"
        self.setting = f"http://127.0.0.1:{self.server_port}/prefix {self.key}"
        # Keys and the last size, root and note by origin; every status that it gave; and an answer to give instead.
        self.logs, self.latest, self.answers, self.fault = {}, {}, [], None
        # While `hold` is cleared, it takes requests and does not answer. Its clock is `ahead` seconds fast.
        self.hold, self.ahead = threading.Event(), 0
        self.hold.set()

    def handle_error(self, *_):
        """A caller may hang up."""

    def add(self, body):
        head, text, signatures = body.split("\n\n")
        (old_line, *proof), (origin, size, root) = head.split("\n"), text.split("\n")
        old, size, root, text = int(old_line.removeprefix("old ")), int(size), b64decode(root), f"{text}\n"
        held, held_root, _ = self.latest.get(origin, (0, b"", ""))
        if origin not in self.logs:
            return 404, ""
        if not any(_has_signed(key, text, signatures.splitlines()) for key in self.logs[origin]):
            return 403, ""
        if old > size or old_line != f"old {old}" or not body.endswith("\n"):
            return 400, ""
        if old != held:
            return 409, f"{held}\n"
        if not extends(old, held_root, size, root, [b64decode(each, validate=True) for each in proof]):
            return 422, ""
        signed = self._private.sign(
            f"cosignature/v1\ntime {(now := int(time.time()) + self.ahead)}\n{text}".encode()
        ).signature
        line = f"— {self.name} {b64encode(self._id + now.to_bytes(8) + signed).decode()}\n"
        self.latest[origin] = size, root, f"{text}\n{signatures}{line}"
        # A client must pass over the lines of keys that it does not know.
        return 200, f"— {self.name} {b64encode(bytes(76)).decode()}\n{line}"


def outside_witness(name="outside.example/w"):
    return serving(_Witness(name))
