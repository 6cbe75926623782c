"""Child processes that are restarted when they die, and that never outlive their supervisor."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

STOP_SECONDS = 8

_MAX_BACKOFF_SECONDS = 5.0
_STEADY_SECONDS = 10
# A watchdog that runs in each child's process group. Its standard input is a pipe that only the supervisor holds
# open, so it reads end-of-file when the supervisor dies for any reason. It then kills the whole group: the child
# and the child's descendants.
_LIFELINE = ("/bin/sh", "-c", "read _; kill -s KILL 0")


@dataclass(eq=False)
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] | None = field(default=None, repr=False)
    keep_open: Sequence[int] = ()
    before_start: Callable[[], None] = lambda: None
    _process: subprocess.Popen[bytes] | None = None
    _lifeline: subprocess.Popen[bytes] | None = None
    _started_at = _restart_at = _backoff = 0.0

    @property
    def has_exited(self) -> bool:
        return self._process is None or self._process.poll() is not None

    def start(self) -> None:
        self.before_start()
        # A separate process group does not receive Ctrl-C, so the supervisor decides the order of stopping.
        self._lifeline = subprocess.Popen(_LIFELINE, stdin=subprocess.PIPE, process_group=0)
        self._process = subprocess.Popen(
            self.command,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=2,
            pass_fds=self.keep_open,
            process_group=self._lifeline.pid,
        )
        self._started_at = time.monotonic()

    def revive(self) -> str | None:
        """Restart the child if it has died, with exponential backoff. Returns a message when a death is first seen."""
        now = time.monotonic()
        if self._process is None:
            if now >= self._restart_at:
                self.start()
            return None
        if (status := self._process.poll()) is None:
            return None
        self.reap()
        steady = now - self._started_at > _STEADY_SECONDS
        self._backoff = 0.1 if steady else min(max(0.1, self._backoff * 2), _MAX_BACKOFF_SECONDS)
        self._restart_at = now + self._backoff
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"{self.name} {how}; starting it again"

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def reap(self, deadline: float = 0) -> None:
        """Wait until `deadline` for the child to exit, then kill whatever is left of its process group."""
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0, deadline - time.monotonic()))
        if self._lifeline:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._lifeline.pid, signal.SIGKILL)
            self._lifeline.communicate()
        if self._process:
            self._process.wait()
        self._process = self._lifeline = None


def stop_together(children: Sequence[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.reap(deadline)
