"""A real process whose clock is not the machine's, by libfaketime."""

import os
from pathlib import Path

import pytest

LIBRARY = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


class FakeClock:
    """Start a process with `variables`. Its steady clock is left alone, as in a real step."""

    def __init__(self, file, seconds=0):
        if not LIBRARY:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("libfaketime is not installed")
        self._file = file
        self.variables = {
            # With libc's allocator first, because the jemalloc of Debian's Redis deadlocks with libfaketime.
            "LD_PRELOAD": f"{LIBRARY} libc.so.6",
            "FAKETIME_TIMESTAMP_FILE": file,
            "FAKETIME_NO_CACHE": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
        }
        self.set(seconds)

    def set(self, seconds):
        """Put the clock so far ahead of the machine's."""
        (draft := self._file.with_suffix(".new")).write_text(f"{seconds:+}\n")
        draft.replace(self._file)
