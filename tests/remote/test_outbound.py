import datetime
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_network

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding

from sabot.remote import outbound
from sabot.remote.wallet import load_private_key, new_private_key
from tests.support.peers import serving

LOOPBACK = [ip_network("127.0.0.0/8"), ip_network("::1")]


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{self.headers['Host']}{self.path}".encode())


def certificate_for(host, path):
    key, now = load_private_key(pem := new_private_key()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={host}"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False).sign(
        key, hashes.SHA256()
    )
    path.write_bytes(pem + certificate.public_bytes(Encoding.PEM))
    return path


def test_https_needs_a_trusted_certificate_for_the_url_s_own_host(tmp_path, monkeypatch, request):
    server, context = HTTPServer(("127.0.0.1", 0), Echo), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate := certificate_for("localhost", tmp_path / "server.pem"))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    request.addfinalizer(outbound._tls.cache_clear)

    def post(host):
        outbound._tls.cache_clear()
        return outbound.post(f"https://{host}:{server.server_port}/hook?a=1", b"{}", {}, 10, LOOPBACK)

    with serving(server):
        with pytest.raises(outbound.Unreachable, match="CertVerification"):
            post("localhost")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert post("localhost") == (200, f"localhost:{server.server_port}/hook?a=1".encode())
        with pytest.raises(outbound.Unreachable, match="CertVerification"):
            post("127.0.0.1")


def test_an_answer_that_drips_for_ever_is_given_up_on():
    done = threading.Event()

    def drip(listener):
        with suppress(OSError), listener.accept()[0] as connection:
            while not done.wait(0.02):
                connection.sendall(b"H")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=[listener], daemon=True).start()
        with pytest.raises(outbound.Unreachable):
            outbound.post(f"http://127.0.0.1:{listener.getsockname()[1]}/", b"{}", {}, 0.3, LOOPBACK)
        done.set()
