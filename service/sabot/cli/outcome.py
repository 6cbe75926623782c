"""Output and exit status of commands. Users see no traceback, and control characters are escaped."""

import io
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import click
import msgspec

from sabot.errors import Refusal, Unusable

DISCREPANCY = 1
UNUSABLE = 2
INTERRUPTED = 130

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def say(*lines: str, err: bool = False) -> None:
    """Print each argument as one line, with its control characters escaped."""
    for line in lines:
        shown = (
            line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        )
        click.echo(shown, err=err)


def say_json(value: object) -> None:
    click.echo(msgspec.json.encode(value))


def say_result(as_json: bool, value: object, *lines: str) -> None:
    """Print a command's result: `value` with --json, and otherwise `lines`."""
    if as_json:
        say_json(value)
    else:
        say(*lines)


def run(command: click.Command, name: str) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command.main(prog_name=name, standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = UNUSABLE
    except click.Abort:
        status = INTERRUPTED
    except SystemExit:
        # click exits with 1 when the reader of a pipe goes away, which would read as a discrepancy.
        status = UNUSABLE
    except Exception as error:
        say(f"{name}: {_explain(error)}", err=True)
        status = UNUSABLE
    sys.exit(status or 0)


def _explain(error: Exception) -> str:
    if isinstance(error, Unusable | Refusal):
        return str(error)
    if isinstance(error, OSError):
        return f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error)
    # Recognise these errors by module name, so that the offline commands need not import redis.
    if type(error).__module__ == "sabot.store.backends.folder":
        return str(error)
    if type(error).__module__.startswith("redis."):
        return f"cannot use Redis: {error}"
    return f"internal error: {type(error).__name__}: {error}"


def interrupt_once() -> None:
    """Make the first stop signal raise `KeyboardInterrupt`. Ignore later ones, so that clean-up can finish."""
    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    # nohup asks for SIGHUP to be ignored.
    wanted = [each for each in stopping if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN]

    def interrupt(_number: int, _frame: FrameType | None) -> None:
        for each in wanted:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in wanted:
        signal.signal(each, interrupt)
