"""Buckets, against stand-ins on loopback that fail as S3 and proxies do, and hand out a role's credentials."""

import io
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sabot.app.service import open_store
from sabot.app.settings import Settings
from sabot.errors import Unusable
from sabot.store.backends import s3
from sabot.store.backends.folder import ArchiveError, NotInArchive
from sabot.store.backends.login import Login
from tests.support.peers import serving

KEYS, FILE = Login("access", "secret"), (200, "application/octet-stream", b"content")
PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def refusal(status, code, kind="application/xml"):
    return status, kind, f"<Error><Code>{code}</Code></Error>".encode()


def credentials(token, expires=FUTURE):
    given = {"AccessKeyId": "role", "SecretAccessKey": "s", "Token": token, "Expiration": expires}
    return 200, "application/json", json.dumps(given).encode()


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.asked.append((self.command, self.path, self.headers, body))
        status, kind, content = self.server.replies.pop(0)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = answer

    def log_message(self, *_):
        pass


def scripted(*replies):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Scripted)
    server.replies, server.asked = list(replies), []
    return serving(server)


@pytest.fixture(autouse=True)
def _no_platform_and_no_waiting(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "SABOT_ARCHIVE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(s3, "RETRIES", s3.RETRIES.new(backoff_factor=0, backoff_jitter=0))


def test_a_busy_or_failing_bucket_is_asked_again_with_the_whole_file():
    busy = [refusal(503, "SlowDown"), refusal(500, "InternalError"), (502, "text/html", b"<html>")]
    with scripted(*busy, FILE, refusal(429, "SlowDown"), FILE, *[busy[0]] * 6) as server:
        bucket = s3.Bucket(f"{server.url}/bucket", KEYS)
        bucket.put("a", io.BytesIO(b"content"))
        assert [body for *_, body in server.asked] == [b"content"] * 4
        assert bucket.get("a") == b"content"
        with pytest.raises(ArchiveError, match="refused a: SlowDown"):
            bucket.get("a")
        assert server.replies == []


@pytest.mark.parametrize(
    "reply",
    [
        (200, "text/html", b"<html><body>Sign in</body></html>"),
        (404, "text/html; charset=latin-1", b"<p>Ikke \xe5 finne"),
        (403, "application/xml", b"Forbidden"),
        (400, "application/xml", b"<Error><Code>cut sh"),
        (302, "text/plain", b""),
    ],
)
def test_a_reply_that_is_not_s3_s_is_never_a_file_an_empty_list_or_a_missing_file(reply):
    with scripted(*[reply] * 3) as server:
        bucket = s3.Bucket(f"{server.url}/bucket", KEYS)
        for call in (bucket.get, bucket.names, lambda name: bucket.put(name, io.BytesIO(b"x"))):
            with pytest.raises(ArchiveError, match=r"answered .* not with S3's XML"):
                call("a")


def test_a_missing_file_is_known_in_either_type_of_xml():
    with scripted(refusal(404, "NoSuchKey"), refusal(404, "NoSuchKey", "text/xml; charset=utf-8")) as server:
        for _ in range(2):
            with pytest.raises(NotInArchive):
                s3.Bucket(f"{server.url}/bucket", KEYS).get("a")


@pytest.mark.parametrize(
    ("given", "region", "used"),
    [
        ("s3.eu-north-1.amazonaws.com", "eu-north-1", "bucket.s3.eu-north-1.amazonaws.com"),
        ("s3-eu-west-1.amazonaws.com", "eu-west-1", "bucket.s3.eu-west-1.amazonaws.com"),
        ("s3.example", "us-east-1", "s3.example"),
    ],
)
def test_a_regional_address_is_kept(given, region, used):
    """Only the address is worked out. Nothing is sent."""
    variables = {
        "SABOT_ARCHIVE_ACCESS_KEY": "a",
        "SABOT_ARCHIVE_SECRET_KEY": "s",
        "SABOT_REDIS_URL": "redis://x",
    }
    base = s3.Bucket(
        f"https://{given}/bucket", Settings.from_environment(**variables).archive_login
    )._client._base_url
    assert (base.region, base.build(method="GET", region=base.region, bucket_name="bucket").netloc) == (
        region,
        used,
    )


def archive_at(server, **variables):
    given = {f"SABOT_ARCHIVE_{name.upper()}": value for name, value in variables.items()}
    settings = Settings.from_environment(
        SABOT_REDIS_URL="redis://127.0.0.1", SABOT_ARCHIVE=f"{server.url}/bucket", **given
    )
    return open_store(settings).archive


def tokens_sent(server):
    return [headers["X-Amz-Security-Token"] for _, _, headers, _ in server.asked]


def test_a_session_token_is_sent_and_a_role_is_never_assumed_unasked():
    with scripted(FILE) as server:
        archive_at(server, access_key="a", secret_key="s", session_token="temporary").get("a")
        assert tokens_sent(server) == ["temporary"]
        with pytest.raises(Unusable, match="a bucket needs"):
            archive_at(server)
        with pytest.raises(Unusable, match="not both"):
            archive_at(server, access_key="a", secret_key="s", role_url=server.url)


def test_an_instance_s_role_is_renewed_when_it_expires():
    steps = [(200, "text/plain", b"pass"), (200, "text/plain", b"sabot")]
    with (
        scripted(*steps, credentials("old", PAST), *steps, credentials("new")) as roles,
        scripted(*[FILE] * 3) as server,
    ):
        archive = archive_at(server, role_url=roles.url)
        assert [archive.get("a") for _ in range(3)] == [b"content"] * 3
    assert tokens_sent(server) == ["old", "new", "new"]
    assert roles.asked[2][1] == "/latest/meta-data/iam/security-credentials/sabot"


def test_a_container_s_role_is_asked_for_only_at_the_address_that_was_set(monkeypatch):
    with scripted(credentials("task")) as roles, scripted(FILE) as server:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/credentials/7")
        archive_at(server, role_url=roles.url).get("a")
        assert (tokens_sent(server), roles.asked[0][1]) == (["task"], "/v2/credentials/7")
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", server.url)
        with pytest.raises(Unusable, match="must be the one in"):
            archive_at(server, role_url=roles.url)


def test_a_service_account_s_role_works_and_no_error_shows_its_token(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("private-jwt")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::1:role/sabot")
    granted = (
        "<Response><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>role</AccessKeyId>"
        f"<SecretAccessKey>s</SecretAccessKey><SessionToken>pod</SessionToken><Expiration>{FUTURE}</Expiration>"
        "</Credentials></AssumeRoleWithWebIdentityResult></Response>"
    )
    replies = [
        refusal(403, "AccessDenied"),
        (307, "text/plain", b""),
        FILE,
        (200, "text/xml", granted.encode()),
    ]
    with scripted(*replies) as roles, scripted(FILE) as server:
        archive = archive_at(server, role_url=roles.url)
        for cause in ("answered 403", "answered 307", "cannot be read"):
            with pytest.raises(ArchiveError, match=cause) as raised:
                archive.get("a")
            assert "private-jwt" not in str(raised.value) and raised.value.__context__ is None
        archive.get("a")
    assert tokens_sent(server) == ["pod"] and "private-jwt" in roles.asked[-1][1]
