import json
import subprocess
import sys

import pytest

from sabot.errors import Unusable
from sabot.remote.client import Client, Refused
from tests.support.scripted import OK, drip, hang_up, scripted


@pytest.fixture
def peer():
    with scripted() as server:
        yield server


def test_calls_share_a_connection(peer):
    client = Client(f"{peer.url}/sabot/v1/", "key")
    assert client.get("/v1/tables", limit=1) == client.post("/v1/bets", {"a": "é"}, "once") == {}
    (got, _, _), (posted, headers, body) = peer.received
    assert (peer.connections, got, posted) == (1, "/sabot/v1/tables?limit=1", "/sabot/v1/bets")
    assert json.loads(body) == {"a": "é"}
    names = ("Authorization", "Idempotency-Key", "Content-Type", "User-Agent")
    assert [headers[name] for name in names] == ["Bearer key", "once", "application/json", "sabot"]


def test_a_get_is_sent_again_when_the_server_hangs_up_but_a_post_is_not(peer):
    peer.script, client = [hang_up(), OK, hang_up()], Client(peer.url)
    assert client.get("/") == {}
    with pytest.raises(Unusable, match="POST / got no whole answer"):
        client.post("/")
    assert len(peer.received) == 3


@pytest.mark.parametrize(
    "rest", [b"Content-Length: 9\r\n\r\n{}", b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n"]
)
def test_an_answer_that_is_cut_short_is_unusable(peer, rest):
    peer.script = [hang_up(b"HTTP/1.1 200 OK\r\n" + rest)]
    with pytest.raises(Unusable, match="no whole answer"):
        Client(peer.url).get("/")


@pytest.mark.parametrize("reply", [b"302 Found\r\nLocation: /elsewhere", b"503 Busy\r\nRetry-After: 1"])
def test_a_redirect_or_a_refusal_is_final(peer, reply):
    peer.script = [hang_up(b"HTTP/1.1 " + reply + b"\r\n\r\n")]
    with pytest.raises(Refused, match=reply[:3].decode()):
        Client(peer.url).get("/")
    assert len(peer.received) == 1


def test_a_line_is_given_before_the_answer_ends(peer):
    peer.script, client = [drip(b"HTTP/1.1 200 OK\r\n\r\nfirst\n")], Client(peer.url)
    assert next(client.lines("/")) == b"first"
    assert client.get("/") == {}


@pytest.mark.parametrize(
    "url",
    ["localhost", "http://", "http://u@localhost", "http://localhost?a", "http://[", "http://localhost:x"],
)
def test_a_malformed_url_is_refused(url):
    with pytest.raises(Unusable, match="URL looks like"):
        Client(url)


def test_the_verify_command_starts_without_urllib3():
    code = "import sys, sabot.cli.commands.verify; print('urllib3' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
