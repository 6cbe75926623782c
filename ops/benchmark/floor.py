"""The floor: a bare Flask route that does one XADD, on Sabot's own server settings."""

import os
import sys

from flask import Flask

from sabot.api.server import server_for
from sabot.store.topology import open_redis


def create_app():
    app, redis = Flask(__name__), open_redis(os.environ["SABOT_REDIS_URL"])

    @app.post("/")
    def add():
        redis.xadd("floor", {"line": "x" * 250})
        return "", 201

    return app


if __name__ == "__main__":
    server_for("ops.benchmark.floor:create_app", "127.0.0.1", int(sys.argv[1]), 2).serve()
