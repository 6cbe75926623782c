"""A keep-alive server on loopback that answers each request with the next step of its `script`, and then with `OK`."""

import select
import socket
import ssl
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.peers import serving


def OK(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")


def hang_up(after=b""):
    def step(handler):
        handler.wfile.write(after)
        handler.close_connection = True

    return step


def drip(start):
    """Until the caller hangs up."""

    def step(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"H")
            time.sleep(0.02)

    return step


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append((self.path, self.headers, body))
        (self.server.script.pop(0) if self.server.script else OK)(self)

    do_GET = do_POST


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    connections = 0

    def process_request(self, *arguments):
        self.connections += 1
        super().process_request(*arguments)


def scripted(certificate=None):
    server = _Server(("127.0.0.1", 0), _Handler)
    server.script, server.received = [], []
    if certificate:
        (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    return serving(server)


class _Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.received.append((self.path, self.headers["Proxy-Authorization"]))
        if self.path != f"127.0.0.1:{self.server.open_port}":
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
            return
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.open_port)) as far:
            self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[source].sendall(data)


def tunnelling(open_port):
    """An HTTP proxy that reaches one port on loopback."""
    server = _Server(("127.0.0.1", 0), _Tunnel)
    server.open_port, server.received = open_port, []
    return serving(server)
