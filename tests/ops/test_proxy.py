"""ops/proxy/nginx.conf on a real nginx. Only its addresses, folders and user are changed."""

import getpass
import json
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest

from sabot.api.server.connections import IDLE_SECONDS
from sabot.stack.ports import claim_port
from tests.support.paths import ROOT
from tests.support.processes import Process, Up
from tests.support.waiting import until

SHIPPED = (ROOT / "ops/proxy/nginx.conf").read_text()
CLIENT = "127.0.0.7"

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("nginx", "curl", "openssl"))), reason="needs nginx, which ops/test installs"
)


class Nginx:
    def __init__(self, folder, *api_ports):
        self.folder, self.port, text = folder, claim_port("127.0.0.1", 0), SHIPPED
        for shipped, ours in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "server 127.0.0.1:8416;": "".join(f"server 127.0.0.1:{each};" for each in api_ports),
            "www-data": getpass.getuser(),
            "worker_processes auto": "worker_processes 1",
            # These folders are built into Debian's nginx, which would make them in /var/lib.
            "\nhttp {": "\nhttp { fastcgi_temp_path body; uwsgi_temp_path body; scgi_temp_path body;",
            **dict.fromkeys(("/var/log/nginx/", "/var/lib/nginx/", "/run/"), f"{folder}/"),
        }.items():
            assert shipped in text
            text = text.replace(shipped, ours)
        (folder / "nginx.conf").write_text(text)
        certify = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout sabot.key -out sabot.crt"
            " -subj /CN=sabot -addext subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
        options = ["-p", folder, "-c", folder / "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
        self.process = Process(["nginx", *options], folder / "output")
        until(lambda: (folder / "nginx.pid").exists() or self.process.popen.poll() is not None)
        assert self.process.popen.poll() is None, self.process.log.read_text()

    def command(self, path, *options):
        trust = ["--cacert", self.folder / "sabot.crt", "--noproxy", "*", "--interface", CLIENT]
        url = f"https://127.0.0.1:{self.port}{path}"
        return ["curl", "-q", "-sSiN", "--http2", "--max-time", "60", *trust, *options, url]

    def call(self, path, key=None, body=None, *headers):
        """The status, the head and the body of a reply that came over HTTP/2."""
        options = [] if body is None else ["-d", json.dumps(body), "-H", "Content-Type: application/json"]
        for header in (*headers, *([f"Authorization: Bearer {key}"] if key else [])):
            options += ["-H", header]
        for _ in range(5):
            reply = subprocess.run(self.command(path, *options), capture_output=True, text=True, check=True)
            head, _, content = reply.stdout.partition("\n\n")
            if '"code":"overloaded"' not in content:
                break
        assert head.startswith("HTTP/2 "), head
        return int(head.split()[1]), head, content

    def logged(self, path, count=1):
        def lines():
            found = map(json.loads, (self.folder / "access.log").read_text().splitlines())
            return len(found := [each for each in found if each["path"] == path]) >= count and found

        return until(lines)

    def all_logs(self):
        return "".join((self.folder / name).read_text() for name in ("access.log", "error.log", "output"))


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    data = tmp_path_factory.mktemp("behind") / "data"
    up = Up(data, "--processes", "1", "--workers", "0", SABOT_TRUSTED_PROXIES="127.0.0.1")
    yield up
    up.process.kill()


@pytest.fixture
def start(tmp_path, request):
    def start(*api_ports):
        request.addfinalizer((nginx := Nginx(tmp_path, *api_ports)).process.kill)
        return nginx

    return start


def test_a_bet_shows_in_the_live_feed_and_no_credential_is_logged(up, start):
    nginx, api = start(up.port), up.operator()
    api.table()
    api.deposit("ann", 1000).ok()
    api.open()
    token = api.session("ann").keys["admin"]
    feed = Process(nginx.command(f"/v1/tables/t/feed?token={token}"), nginx.folder / "feed")
    try:
        until(lambda: "retry: 1000" in feed.log.read_text())
        bet = {"player_id": "ann", "wagers": {"banker": 100}}
        status, _, placed = nginx.call("/v1/tables/t/rounds/1/bets", token, bet, "Idempotency-Key: one")
        assert (status, api.balance("ann")) == (201, 900)
        until(lambda: json.loads(placed)["bet"] in feed.log.read_text())
        assert feed.log.read_text().startswith("HTTP/2 200") and feed.popen.poll() is None
    finally:
        feed.kill()
    nginx.call(f"/v1/keys/{api.keys['admin']}/revoke", api.keys["admin"], {})
    nginx.call("/open_game?token=wallet-secret")
    for path in ("/v1/tables/t/feed", "-", "/open_game"):
        nginx.logged(path)
    assert not any(secret in nginx.all_logs() for secret in (token, api.keys["admin"], "wallet-secret"))


def test_the_api_learns_the_true_address_and_scheme_over_one_kept_connection(up, start):
    def to_api():
        sockets = (each for process in nginx.process.family() for each in process.net_connections())
        return [
            each.laddr
            for each in sockets
            if each.raddr and each.status == psutil.CONN_ESTABLISHED and each.raddr.port == up.port
        ]

    nginx, api = start(up.port), up.operator()
    api.table()
    forged = ("X-Forwarded-For: 192.0.2.1", "X-Forwarded-Proto: http")
    assert nginx.call("/v1/me", api.keys["auditor"], None, *forged)[0] == 200
    (kept,) = to_api()
    assert [
        each["last_used_from"] for each in api.get("/keys").ok()["keys"] if each["role"] == "auditor"
    ] == [CLIENT]
    _, _, session = nginx.call(
        "/v1/sessions", api.keys["admin"], {"player_id": "ann", "currency": "EUR", "table": "t"}, *forged
    )
    assert f'"https://127.0.0.1:{nginx.port}/table#' in session
    assert to_api() == [kept]
    assert int(re.search(r"keepalive_timeout (\d+)s", SHIPPED)[1]) < IDLE_SECONDS


def test_only_the_running_edition_of_the_page_s_files_is_kept(up, start):
    nginx = start(up.port)
    _, head, page = nginx.call("/table")
    assert "cache-control: no-cache" in head
    current, edition = re.search(r'src="(static/editions/(\w+)/table/main.js)"', page).groups()
    source = (ROOT / "service/sabot/web/static/table/main.js").read_text()
    for path, second in ((f"/{current}", "HIT"), (f"/{current}".replace(edition, "0" * 16), "MISS")):
        assert [nginx.call(path)[2] for _ in range(2)] == [source, source]
        assert [each["cache"] for each in nginx.logged(path, 2)][-1] == second


@contextmanager
def hanging_up(heard):
    """An API that dies with each request, before it answers."""

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    heard.append(connection.recv(65536).split()[0].decode())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(("body", "tries"), [({}, ["POST"]), (None, ["GET", "GET"])])
def test_only_a_read_is_sent_to_a_second_api_and_its_failure_logs_no_token(start, body, tries):
    with hanging_up(heard := []) as one, hanging_up(heard) as two:
        nginx = start(one, two)
        assert (nginx.call("/v1/me?token=my-secret", None, body)[0], heard) == (502, tries)
    assert nginx.logged("/v1/me")[0]["api_status"].startswith("502")
    assert "my-secret" not in nginx.all_logs()
