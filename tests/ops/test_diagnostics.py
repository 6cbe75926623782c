import json
import subprocess
import sys

SCRIPT = """
import logging, sys, threading
import redis
from sabot.app.diagnostics import log_as_json

log_as_json("worker", "error")
logging.getLogger("sabot.worker").warning("below the level")
logging.getLogger("other").error("no answer from %s\\nat all", sys.argv[2])
threading.Thread(target=redis.from_url(sys.argv[1]).pipeline(False).incrby("key", sys.argv[3]).execute).start()
"""


def test_an_uncaught_error_is_one_line_that_quotes_no_password_and_no_command(server):
    command = [sys.executable, "-c", SCRIPT, server.url, "redis://:hunter2@store/0", "a-seed"]
    written = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    said, crashed = map(json.loads, written.splitlines())
    assert said["message"] == "no answer from redis://...@store/0\nat all"
    assert "not an integer" in crashed["exception"]
    assert "a-seed" not in written
