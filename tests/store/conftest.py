import shutil
import subprocess
from contextlib import suppress

import pytest

from sabot.stack.ports import claim_port
from tests.support.processes import Process
from tests.support.waiting import until


@pytest.fixture
def bucket(tmp_path):
    """The address of one on rclone's S3 server."""
    if (
        not shutil.which("rclone")
        or subprocess.run(["rclone", "serve", "s3", "-h"], capture_output=True).returncode
    ):
        pytest.skip("needs rclone 1.65 or later, which ops/test installs with micromamba")
    (tmp_path / "s3" / "sabot").mkdir(parents=True)
    address = f"127.0.0.1:{claim_port('127.0.0.1', 0)}"
    command = ["rclone", "serve", "s3", tmp_path / "s3", "--addr", address, "--auth-key", "access,secret-key"]
    server = Process([*command, "--config", ""], tmp_path / "s3.log")
    with suppress(AssertionError):
        until(lambda: address in server.log.read_text())
    yield f"http://{address}/sabot/some/prefix"
    server.kill()
