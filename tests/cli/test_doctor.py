"""`sabot doctor`, the settings, and a Redis behind TLS and a password."""

import datetime
import json
from contextlib import ExitStack
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sabot.app.settings import Settings
from sabot.errors import Unusable
from sabot.stack.ports import claim_port
from sabot.store.unlogged.deployment import set_restore_stage
from tests.support.cluster import TcpServer
from tests.support.dumps import dump
from tests.support.processes import BIN, Process, sabot
from tests.support.waiting import until

PASSWORD = "correct-horse-battery"


def ills(env):
    result = sabot("doctor", "--json", env=env)
    checks = json.loads(result.stdout)["checks"]
    assert PASSWORD not in result.stdout + result.stderr
    assert result.returncode == any(each["level"] == "fault" for each in checks)
    return " ".join(f"{each['level']}: {each['advice']}" for each in checks if each["advice"])


def certificate(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "tls.pem").write_bytes(signed.public_bytes(pem) + key.private_bytes(pem, *plain))
    return folder / "tls.pem"


def test_doctor_leads_from_nothing_to_a_sound_deployment_over_tls(tmp_path):
    pem, port = certificate(tmp_path), claim_port("127.0.0.1", 0)
    tls = {"tls-port": port, "tls-cert-file": pem, "tls-key-file": pem, "tls-ca-cert-file": pem}
    url = f"rediss://:{PASSWORD}@127.0.0.1:{port}?ssl_certfile={pem}"
    env = {"SABOT_SECRETS_FILE": tmp_path / "secrets.json"}
    with ExitStack() as cleanup:
        cleanup.callback((server := TcpServer(tmp_path / "redis", PASSWORD, **tls)).kill)
        assert "set SABOT_REDIS_URL" in ills(env)
        assert "certificate verify failed" in ills(env | {"SABOT_REDIS_URL": url})
        env["SABOT_REDIS_URL"] = url = f"{url}&ssl_ca_certs={pem}"
        assert "invalid username-password" in ills(env | {"SABOT_REDIS_URL": url.replace(":correct", ":x")})
        found = ills(env)
        assert all(each in found for each in ("run `sabot init`", "Start sabot-worker", "Set SABOT_ARCHIVE"))

        env["SABOT_ARCHIVE"] = tmp_path / "archive"
        assert (
            sabot("init", env=env).returncode == sabot("operator", "create", "acme", env=env).returncode == 0
        )
        cleanup.callback(Process([BIN / "sabot-worker"], tmp_path / "worker.log", **env).kill)
        until((tmp_path / "archive" / "checkpoints" / "acme").exists)
        assert ills(env) == ""
        server.client.config_set("requirepass", "")
        found = ills(env | {"SABOT_REDIS_URL": f"redis://127.0.0.1:{server.port}", "SABOT_REPLICAS": 1})
        assert all(each in found for each in ("without a password", "has 0 replicas"))


def test_doctor_only_looks(desk, deployed, server, tmp_path):
    desk.table()
    # Each of these is put right by the first process that starts, and must not be by the doctor.
    server.restart()
    set_restore_stage(desk.store, "awaiting secrets")
    (archive := tmp_path / "archive").mkdir()
    before = dump(server.client)
    found = ills(
        {"SABOT_REDIS_URL": server.url, "SABOT_SECRETS_FILE": deployed.secrets_file, "SABOT_ARCHIVE": archive}
    )
    assert "not in use yet" in found
    assert (dump(server.client), list(archive.iterdir())) == (before, [])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"SABOT_ARCHIV": "x"}, "SABOT_ARCHIV is not a setting; the nearest is SABOT_ARCHIVE"),
        ({"SABOT_REPLICAS": "-1"}, "SABOT_REPLICAS must be a whole number from 0 to 9"),
        ({"SABOT_ARCHIVE_EVENTS": "1000"}, "a power of two"),
        ({"SABOT_ARCHIVE": "s3://bucket"}, "SABOT_ARCHIVE must be a folder, or a bucket such as"),
        ({"SABOT_ARCHIVE": "https://key:hunter2@s3.example/bucket"}, "SABOT_ARCHIVE must be"),
        ({"SABOT_ARCHIVE": "https://s3.example/bucket"}, "needs SABOT_ARCHIVE_ACCESS_KEY"),
        ({"SABOT_METRICS_TOKEN": "hunter2"}, "16 to 256"),
        ({"SABOT_LOG_LEVEL": "loud"}, "info, warning or error"),
        ({"SABOT_PUBLIC_URL": "casino.example"}, "an address such as"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(variables, message):
    with pytest.raises(Unusable, match=message) as raised:
        Settings.from_environment(SABOT_REDIS_URL="redis://127.0.0.1:1", **variables)
    assert "hunter2" not in str(raised.value)
