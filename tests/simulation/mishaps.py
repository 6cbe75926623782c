"""What goes wrong around one operator's appends. The script and the server are always the real ones."""

from contextlib import contextmanager

import redis

# One throw of the dice decides. Each mishap has the range from the number before it to its own.
_OVERTAKEN, _REQUEST_LOST, _REPLY_LOST = 0.15, 0.25, 0.4


class Mishaps:
    def __init__(self, play):
        self._play, self._run, self._is_calm, self._is_overlapping = play, play.service.store.run, True, False
        play.service.store.run = self._unreliable_run
        # Pairs such as ("rebuild", "settlement"), each waiting for an append of its kind.
        self.planned = []
        # Runs before every append, also while it is calm.
        self.before_append = lambda: None

    def calm(self):
        return self._set_calm(True)

    def troubled(self):
        return self._set_calm(False)

    @contextmanager
    def _set_calm(self, is_calm):
        was_calm, self._is_calm = self._is_calm, is_calm
        try:
            yield
        finally:
            self._is_calm = was_calm

    def _unreliable_run(self, script, keys, *arguments):
        if script == "append":
            self.before_append()
        if script != "append" or self._is_calm:
            return self._run(script, keys, *arguments)
        kind, luck = _kind_of(arguments), self._play.dice.random()
        self._play.deployment.inspect(self._play, kind)
        if self._is_due("rebuild", kind):
            self._play.deployment.rebuild(self._play.operator)
        elif self._is_due("restart", kind):
            return self._run_with_restart(kind, lambda: self._run(script, keys, *arguments))
        elif luck < _OVERTAKEN:
            self._overtake()
        elif luck < _REPLY_LOST:
            if luck >= _REQUEST_LOST:
                self._run(script, keys, *arguments)
            self._play.note("lost")
            raise redis.ConnectionError
        return self._run(script, keys, *arguments)

    def _is_due(self, mishap, kind):
        # Not always the first append: a command or a settlement can have several.
        if self._is_overlapping or (mishap, kind) not in self.planned or self._play.dice.random() < 0.4:
            return False
        self.planned.remove((mishap, kind))
        self._play.note(f"{mishap} in a {kind}")
        return True

    def _run_with_restart(self, kind, run):
        """Redis dies after the append and before its reply, or restarts between the reads and the append."""
        # A job must end here. If it went on, the time that Redis took would decide how much it settles.
        if kind == "settlement" or self._play.dice.random() < 0.5:
            run()
            self._play.deployment.restart()
            raise redis.ConnectionError
        self._play.deployment.restart()
        return run()

    def _overtake(self):
        if not self._is_overlapping:
            self._is_overlapping = True
            self._play.note("overtaken")
            for table in self._play.tables:
                self._play.job(table)
            self._is_overlapping = False


def _kind_of(arguments):
    """By the types of the events, which are a stored format."""
    text = str(arguments)
    if "bet_settled" in text or "round_settled" in text:
        return "settlement"
    return "transfer" if "transfer_closed" in text else "command"
