"""The manifests, and what a pod gives a process: variables for each Service, and secrets on a read-only mount."""

import re
import subprocess

import kubernetes_validate
import pytest
import yaml
from kubernetes_validate.utils import ValidationError

from sabot import __version__
from sabot.app.settings import Settings
from sabot.cli.commands.serve import serve
from sabot.errors import Unusable
from sabot.remote.client import Client
from sabot.stack.ports import claim_port
from tests.support.api import Operator
from tests.support.paths import ROOT
from tests.support.processes import BIN, Process, environment, sabot
from tests.support.waiting import until

MANIFESTS = {
    (each["kind"], each["metadata"]["name"]): each
    for path in (ROOT / "ops/kubernetes").iterdir()
    for each in yaml.safe_load_all(path.read_text())
}
TEMPLATES = {
    name: each["spec"].get("jobTemplate", each)["spec"]["template"]
    for (kind, name), each in MANIFESTS.items()
    if kind in ("Deployment", "CronJob")
}


def links(service, address="10.96.0.7", port=80):
    """What the kubelet's `FromServices` makes of a Service with one port, named `http-api`."""
    prefix = service.upper().replace("-", "_")
    url = f"tcp://[{address}]:{port}" if ":" in address else f"tcp://{address}:{port}"
    endings = {"SERVICE_HOST": address, "SERVICE_PORT": port, "SERVICE_PORT_HTTP_API": port, "PORT": url}
    for ending, value in {"": url, "_PROTO": "tcp", "_PORT": port, "_ADDR": address}.items():
        endings[f"PORT_{port}_TCP{ending}"] = value
    return {f"{prefix}_{ending}": str(value) for ending, value in endings.items()}


LINKS = links("sabot") | links("sabot-api", "fd00:10:96::a") | links("sabot-redis", port=6379)


@pytest.mark.parametrize("version", ["1.27", "1.37"])
def test_the_manifests_fit_the_schemas(version):
    for manifest in MANIFESTS.values():
        kubernetes_validate.validate(manifest, version, strict=True)
    budget = MANIFESTS["PodDisruptionBudget", "sabot-api"]
    with pytest.raises(ValidationError, match="maxUnavailible"):
        kubernetes_validate.validate(budget | {"spec": {"maxUnavailible": 1}}, version, strict=True)


def test_the_manifests_fit_each_other_and_the_image():
    dockerfile = (ROOT / "ops/docker/Dockerfile").read_text()
    for template in TEMPLATES.values():
        (container,), security = template["spec"]["containers"], template["spec"]["securityContext"]
        assert container["image"] == f"sabot:{__version__}"
        assert f"USER {security['runAsUser']}:{security['fsGroup']}" in dockerfile
        assert template["spec"]["volumes"][0]["secret"]["defaultMode"] == 0o440
        folder = container["volumeMounts"][0]["mountPath"]
        assert MANIFESTS["ConfigMap", "sabot"]["data"]["SABOT_SECRETS_FILE"] == f"{folder}/secrets.json"
    for name in ("sabot-api", "sabot-worker"):
        for kind in ("Deployment", "PodDisruptionBudget"):
            assert (
                MANIFESTS[kind, name]["spec"]["selector"]["matchLabels"]
                == TEMPLATES[name]["metadata"]["labels"]
            )
    assert MANIFESTS["Service", "sabot"]["spec"]["selector"] == TEMPLATES["sabot-api"]["metadata"]["labels"]


def test_the_pods_commands_run_among_the_variables_of_services(server, tmp_path, request):
    port = claim_port("127.0.0.1", 0)
    here = {"SABOT_SECRETS_FILE": "secrets.json", "SABOT_ARCHIVE": "archive", "BACKUP_TO": "backups"}
    given = MANIFESTS["ConfigMap", "sabot"]["data"]
    assert set(here) < set(given)
    variables = (
        LINKS
        | given
        | {name: tmp_path / path for name, path in here.items()}
        | {"SABOT_REDIS_URL": server.url}
    )
    api, worker, backup = (
        TEMPLATES[f"sabot-{name}"]["spec"]["containers"][0] for name in ("api", "worker", "backup")
    )
    assert sabot("init", env=variables).returncode == 0
    for program, *arguments in ([*api["command"], "--port", port, "--processes", 1], worker["command"]):
        request.addfinalizer(Process([BIN / program, *arguments], tmp_path / "log", **variables).kill)
    until(Client(url := f"http://127.0.0.1:{port}").is_ready, 60)
    until(lambda: "sabot-worker: working" in (tmp_path / "log").read_text(), 60)
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        Operator("", url, {"admin": ""}, "").get("/" + api[probe]["httpGet"]["path"]).ok(200)
    expanded = [
        re.sub(r"\$\((\w+)\)", lambda name: str(variables[name[1]]), word) for word in backup["command"]
    ]
    assert (result := sabot(*expanded[1:], env=variables)).returncode == 0, result.stderr


def test_a_service_does_not_choose_the_port(monkeypatch):
    (declared,) = TEMPLATES["sabot-api"]["spec"]["containers"][0]["ports"]
    for value, port in ((LINKS["SABOT_PORT"], declared["containerPort"]), ("9000", 9000)):
        monkeypatch.setenv("SABOT_PORT", value)
        assert serve.make_context("serve", []).params["port"] == port


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SABOT_REDIS_PORT", "6379"),
        ("SABOT_SERVICE_HOST", "example.com"),
        ("SABOT_PROT", "tcp://10.0.0.1:80"),
    ],
)
def test_a_misspelt_setting_is_still_refused_among_them(name, value):
    with pytest.raises(Unusable, match=f"{name} is not a setting"):
        Settings.from_environment(SABOT_REDIS_URL="redis://127.0.0.1:1", **LINKS | {name: value})


# Mounts $1 on itself read-only, seen only by this process, and runs the rest without the right to read every file.
READ_ONLY = (
    *("unshare", "--user", "--map-root-user", "--mount", "sh", "-c"),
    'mount --bind "$1" "$1" && mount -o remount,bind,ro "$1" && shift && exec setpriv --bounding-set=-all "$@"',
    "sh",
)


def test_secrets_on_a_read_only_mount_are_used_or_get_advice_that_can_be_followed(deployed, tmp_path):
    (mount := tmp_path / "mount").mkdir()
    if subprocess.run(["env", *READ_ONLY, mount, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no private mount")
    (mount / "..2026_01_01").mkdir()
    (mount / "..data").symlink_to("..2026_01_01")
    (mount / "secrets.json").symlink_to("..data/secrets.json")
    file = deployed.secrets_file.rename(mount / "..2026_01_01/secrets.json")
    variables = {"SABOT_REDIS_URL": deployed.redis_url, "SABOT_SECRETS_FILE": mount / "secrets.json"}

    def complaint(mode, *arguments):
        file.chmod(mode)
        command = [*READ_ONLY, mount, BIN / "sabot", *arguments]
        result = subprocess.run(command, env=environment(**variables), capture_output=True, text=True)
        assert result.returncode == (2 if result.stderr else 0) and "chmod" not in result.stderr
        return result.stderr

    assert complaint(0o440, "operator", "create", "acme") == ""
    assert "in a folder that can be written" in complaint(0o440, "rotate", "master-secret")
    assert re.search("may not read.*fsGroup", complaint(0o000, "init"))
    assert re.search("open to every user.*defaultMode: 0440", complaint(0o644, "init"))
    assert "run `chmod 600`" in sabot("init", env=variables).stderr
