"""Stands between Sabot and Redis, and now and then hangs up instead of passing a reply on."""

import random
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingUnixStreamServer


class _Relay(BaseRequestHandler):
    def handle(self):
        proxy = self.server
        with suppress(OSError), socket.socket(socket.AF_UNIX) as redis:
            redis.connect(proxy.target())
            while True:
                for source in select.select([self.request, redis], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    if source is redis and random.random() < proxy.chance:
                        proxy.dropped += 1
                        return
                    (self.request if source is redis else redis).sendall(data)


class DroppingProxy(ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, path, target):
        super().__init__(str(path), _Relay)
        self.url, self.target, self.chance, self.dropped = f"unix://{path}", target, 0, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()
