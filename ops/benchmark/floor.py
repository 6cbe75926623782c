"""The floor: a bare Flask route that does one XADD, on granian, which serves it faster than Sabot's own server."""

import os
import sys

from flask import Flask
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer

from sabot.store.node import Node


def create_app():
    app, redis = Flask(__name__), Node(os.environ["SABOT_REDIS_URL"]).redis

    @app.post("/")
    def add():
        redis.xadd("floor", {"line": "x" * 250})
        return "", 201

    return app


if __name__ == "__main__":
    MPServer(
        "ops.benchmark.floor:create_app",
        factory=True,
        interface=Interfaces.WSGI,
        port=int(sys.argv[1]),
        workers=2,
        blocking_threads=64,
        websockets=False,
        log_level=LogLevels.error,
    ).serve()
