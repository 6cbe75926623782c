"""Process logging: one JSON object on each line of stderr."""

import logging
import re
import sys
import threading
from contextvars import ContextVar
from datetime import UTC, datetime
from types import TracebackType

import msgspec

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
# Logs the start and stop of a process, whatever the log level is.
lifecycle = logging.getLogger("sabot.process")

# Text to redact: a library's error can quote a URL's password, or the arguments of a Redis command.
_QUOTED = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=Command # )\d+ \(.*?\)(?= of pipeline)", re.S)


class _JsonLines(logging.Formatter):
    def __init__(self, process: str) -> None:
        super().__init__()
        self._process = process

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": self._process,
            "pid": record.process,
            "logger": record.name,
            "message": _printable(record.getMessage()),
            "request_id": request_id.get(),
            "exception": _printable(self.formatException(record.exc_info)) if record.exc_info else None,
            **getattr(record, "fields", {}),
        }
        return msgspec.json.encode({name: each for name, each in line.items() if each is not None}).decode()


def _printable(text: str) -> str:
    return _QUOTED.sub("...", text).encode(errors="backslashreplace").decode()


def log_as_json(process: str, level: str) -> None:
    """Set up logging for this process, unless it is set up already."""
    if logging.getLogger().handlers:
        return
    least, handler = logging.getLevelNamesMapping()[level.upper()], logging.StreamHandler()
    handler.setFormatter(_JsonLines(process))
    handler.addFilter(lambda record: record.levelno >= least or record.name == lifecycle.name)
    # Libraries log only warnings and errors, because their lower levels quote URLs and arguments.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("sabot").setLevel(least)
    lifecycle.setLevel(logging.INFO)
    logging.captureWarnings(True)
    sys.excepthook = _uncaught
    threading.excepthook = lambda it: _uncaught(it.exc_type, it.exc_value, it.exc_traceback)


def _uncaught(kind: type[BaseException], error: BaseException | None, _: TracebackType | None) -> None:
    if kind is not SystemExit:
        lifecycle.error("an error was not caught", exc_info=error)
