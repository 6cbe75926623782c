import datetime
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network
from threading import Barrier

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding

from sabot.remote import outbound
from sabot.remote.wallet import load_private_key, new_private_key
from tests.support import peers
from tests.support.scripted import OK, drip, hang_up, scripted, tunnelling

LOOPBACK = [ip_network("127.0.0.0/8"), ip_network("::1")]


@pytest.fixture(autouse=True)
def nothing_kept():
    """A later server may get the same port."""
    yield
    outbound._kept_pool.cache_clear()
    outbound._tls.cache_clear()


@pytest.fixture(params=["http", "https"])
def peer(request, tmp_path, monkeypatch):
    certificate = certificate_for("localhost", tmp_path / "server.pem") if request.param == "https" else None
    if certificate:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    outbound._tls.cache_clear()
    with scripted(certificate) as server:
        server.url = f"{request.param}://localhost:{server.server_port}"
        yield server


def post(url, seconds=10, allowed=LOOPBACK):
    return outbound.post(url, b"{}", {}, seconds, allowed)[:2]


def name_resolves_to(monkeypatch, *addresses):
    """For the name `wallet.test`. Returns the list of its lookups."""
    real, lookups = socket.getaddrinfo, []

    def look_up(host, *rest, **options):
        if host != "wallet.test":
            return real(host, *rest, **options)
        lookups.append(host)
        return [found for each in addresses for found in real(each, *rest, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return lookups


def certificate_for(host, path):
    key, now = load_private_key(pem := new_private_key()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={host}"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False).sign(
        key, hashes.SHA256()
    )
    path.write_bytes(pem + certificate.public_bytes(Encoding.PEM))
    return path


def test_https_needs_a_trusted_certificate_for_the_url_s_own_host(tmp_path, monkeypatch):
    with scripted(certificate := certificate_for("localhost", tmp_path / "server.pem")) as server:
        with pytest.raises(outbound.Unreachable, match="CertVerification"):
            post(f"https://localhost:{server.server_port}")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        outbound._tls.cache_clear()
        assert post(f"https://localhost:{server.server_port}") == (200, b"{}")
        with pytest.raises(outbound.Unreachable, match="CertVerification"):
            post(f"https://127.0.0.1:{server.server_port}")


def test_calls_share_a_connection_and_name_their_host_and_sender(peer, monkeypatch):
    with scripted() as proxy:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, proxy.url)
        assert post(f"{peer.url}/hook?a=1") == outbound.get(peer.url, 10, LOOPBACK) == (200, b"{}")
    host = f"localhost:{peer.server_port}"
    assert [(path, headers["Host"], headers["User-Agent"]) for path, headers, _ in peer.received] == [
        ("/hook?a=1", host, "sabot"),
        ("/", host, "sabot"),
    ]
    assert (peer.connections, proxy.connections) == (1, 0)


def test_a_call_is_sent_again_if_its_kept_connection_is_closed_under_it(peer):
    peer.script = [OK, hang_up()]
    assert post(peer.url) == post(peer.url) == (200, b"{}")
    assert (peer.connections, [body for *_, body in peer.received]) == (2, [b"{}"] * 3)


def test_the_second_attempt_takes_no_other_kept_connection_and_is_the_last(peer):
    together = Barrier(3)
    peer.script = [lambda handler: (together.wait(10), OK(handler))] * 3 + [hang_up()] * 2
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(post, [peer.url] * 3))
    with pytest.raises(outbound.Unreachable):
        post(peer.url)
    assert (peer.connections, len(peer.received)) == (4, 5)


@pytest.mark.parametrize("script", [[hang_up()], [OK, hang_up(b"H")]], ids=["new", "reply begun"])
def test_no_other_failure_is_sent_again(peer, script):
    peer.script = list(script)
    with pytest.raises(outbound.Unreachable):
        for _ in script:
            post(peer.url)
    assert len(peer.received) == len(script)


def test_no_call_is_lost_to_a_peer_that_silently_closes_after_every_reply(peer):
    peer.script = [hang_up(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")] * 300
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(post, [peer.url] * 300)) == [(200, b"{}")] * 300
    assert len(peer.received) == 300


@pytest.mark.parametrize("before", [[], [OK], [OK, hang_up()]], ids=["new", "kept", "sent again"])
@pytest.mark.parametrize(
    "start", [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"], ids=["head", "body"]
)
def test_an_answer_that_drips_is_cut_off_at_the_deadline(peer, before, start):
    peer.script = [*before, drip(start)]
    if before:
        post(peer.url)
    began = time.monotonic()
    with pytest.raises(outbound.Unreachable, match="Timeout"):
        post(peer.url, 0.5)
    assert 0.5 <= time.monotonic() - began < 3
    assert post(peer.url) == (200, b"{}")


def test_a_tls_handshake_that_gets_no_answer_is_cut_off():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(outbound.Unreachable, match="Timeout"),
    ):
        post(f"https://127.0.0.1:{silent.getsockname()[1]}", 0.3)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (b"200 OK\r\nContent-Length: 70000\r\n\r\n" + b"x" * 65536, (200, b"x" * 65536)),
        (b"103 Early Hints\r\n\r\n", (103, b"")),
    ],
    ids=["too long", "interim"],
)
def test_a_connection_with_more_to_come_is_not_kept(peer, reply, expected):
    peer.script = [lambda handler: handler.wfile.write(b"HTTP/1.1 " + reply)]
    assert (post(peer.url), post(peer.url), peer.connections) == (expected, (200, b"{}"), 2)


def test_a_redirect_is_not_followed(peer):
    peer.script = [hang_up(b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\n\r\n")]
    assert (post(peer.url), len(peer.received)) == ((307, b""), 1)


def test_a_malformed_reply_does_not_put_the_url_in_the_log(peer, caplog):
    peer.script = [hang_up(b"HTTP/1.1 200 OK\r\nno colon\r\n\r\n")]
    assert post(f"{peer.url}/hook?secret") == (200, b"")
    assert "secret" not in caplog.text


def test_a_kept_connection_is_not_lent_to_a_caller_who_may_not_reach_it(peer):
    post(peer.url)
    with pytest.raises(outbound.Unreachable, match="private"):
        post(peer.url, allowed=[])
    assert len(peer.received) == 1


def test_every_address_is_tried_and_only_a_new_connection_looks_the_name_up(monkeypatch):
    with scripted() as server, socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        lookups, connect = name_resolves_to(monkeypatch, "127.0.0.1", "127.0.0.1"), socket.create_connection
        # macOS has only one loopback address, so the first attempt is sent to a port that refuses it.
        first = [refusing.getsockname()]
        monkeypatch.setattr(
            socket, "create_connection", lambda to, wait: connect(first.pop() if first else to, wait)
        )
        assert [post(f"http://wallet.test:{server.server_port}")[0] for _ in range(3)] == [200] * 3
    assert (first, len(lookups)) == ([], 1)


def test_an_old_connection_is_replaced_and_its_host_checked_again(monkeypatch):
    monkeypatch.setattr(outbound, "MAX_CONNECTION_SECONDS", 0)
    with scripted() as server:
        lookups = name_resolves_to(monkeypatch, "127.0.0.1")
        assert [post(f"http://wallet.test:{server.server_port}")[0] for _ in range(2)] == [200] * 2
    assert (server.connections, len(lookups)) == (2, 2)


def test_the_reference_wallet_keeps_connections_until_it_is_closed(monkeypatch):
    lookups = name_resolves_to(monkeypatch, "127.0.0.1")
    with peers.wallet() as wallet:
        url = f"http://wallet.test:{wallet.server_port}/wallet"
        statuses = [post(f"{url}/{call}")[0] for call in ("bet", "bet", "unknown", "bet")]
        assert (statuses, len(lookups)) == ([200, 200, 400, 200], 2)
    with pytest.raises(outbound.Unreachable):
        post(f"{url}/bet")


def test_a_proxy_is_given_only_checked_addresses(peer):
    with tunnelling(peer.server_port) as proxy:
        through = proxy.url.replace("//", "//me:p%40ss@")
        for _ in range(2):
            reply = outbound.post(peer.url, b"{}", {}, 10, LOOPBACK, through)
            assert (reply.status, reply.headers["content-length"]) == (200, "2")
        with pytest.raises(outbound.Unreachable, match="private"):
            outbound.post(peer.url, b"{}", {}, 10, [], through)
        assert proxy.received == [(f"127.0.0.1:{peer.server_port}", "Basic bWU6cEBzcw==")]
        proxy.open_port = None
        with pytest.raises(outbound.Unreachable, match="ProxyRefused"):
            outbound.post(peer.url, b"{}", {}, 10, LOOPBACK, proxy.url)
    assert ["Proxy-Authorization" in headers for _, headers, _ in peer.received] == [False, False]
