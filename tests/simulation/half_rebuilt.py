"""Lets a job read while a rebuild has deleted the derived keys and not yet written them again.

    job      reads ... | reads ...  | appends
    rebuild            | deletes    | writes

The rebuild has a thread of its own, but only one of the two runs at a time, so the order is always the same.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import redis
from redis.client import Pipeline

from tests.support.waiting import until


def work_while_half_rebuilt(play, table, reads_before):
    """Returns whether there was a rebuild. If the job makes fewer reads before its append, there is none."""
    desk, reads, rebuild = play.desk(), 0, _PausedRebuild(play)

    def before_command():
        nonlocal reads
        reads += 1
        if reads == reads_before + 1:
            rebuild.begin()

    def before_append():
        rebuild.finish()
        if not rebuild.has_begun:
            # The job ends here, so that the round is still unsettled for the next one.
            raise redis.ConnectionError

    with play.mishaps.calm(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(play.mishaps, "before_append", before_append)
        with _watching_commands(before_command, rebuild.pause):
            # A worker logs any failure and tries again later. What counts is that nothing wrong is appended.
            with suppress(Exception):
                desk.work(table)
            rebuild.finish()
    assert rebuild.has_paused == rebuild.has_begun, "the rebuild sent no UNLINK"
    return rebuild.has_begun


class _PausedRebuild:
    def __init__(self, play):
        self._play, self._running, self._may_go_on = play, None, threading.Event()
        self.has_begun = self.has_paused = False

    def begin(self):
        """Returns once the keys are deleted."""
        self.has_begun, pool = True, ThreadPoolExecutor(1)
        self._running = pool.submit(self._play.deployment.rebuild, self._play.operator)
        pool.shutdown(wait=False)
        until(lambda: self.has_paused or self._running.done(), every=0.002)

    def pause(self):
        self.has_paused = True
        self._may_go_on.wait()

    def finish(self):
        self._may_go_on.set()
        if self._running:
            self._running.result()


@contextmanager
def _watching_commands(before_own_command, after_unlink):
    """Hooks redis-py itself, because the rebuild makes a client of its own."""
    send, send_pipeline, own = redis.Redis.execute_command, Pipeline.execute, threading.current_thread()

    def watched(commands, run):
        if threading.current_thread() is own:
            before_own_command()
        reply = run()
        if "UNLINK" in commands and threading.current_thread() is not own:
            after_unlink()
        return reply

    def command(client, *words, **options):
        return watched(words[:1], lambda: send(client, *words, **options))

    def pipeline(client, *arguments, **options):
        commands = [words[0] for words, _ in client.command_stack]
        return watched(commands, lambda: send_pipeline(client, *arguments, **options))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(redis.Redis, "execute_command", command)
        patch.setattr(Pipeline, "execute", pipeline)
        yield
