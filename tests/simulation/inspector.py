"""Downloads each operator's whole log at many instants of a run, as `GET /v1/export` gives it."""

from collections import Counter, defaultdict

from sabot.app.history.operator_zip import export_operator
from tests.simulation.play import passing_failures

# Odd numbers, so that the exports fall in step with no pattern of the play.
_EVERY = {"step": 17, "command": 29, "settlement": 23, "transfer": 7}


class Inspector:
    def __init__(self):
        # By operator: each zip, oldest first.
        self.exports = defaultdict(list)
        self._seen = Counter()

    def pass_by(self, play, moment):
        """`moment` is "step", between two steps, or the kind of the append that is about to be made."""
        self._seen[play.operator, moment] += 1
        if self._seen[play.operator, moment] % _EVERY[moment] == 1:
            self.export(play)

    def export(self, play):
        with passing_failures(), play.mishaps.calm():
            self.exports[play.operator].append(b"".join(play.desk().do(export_operator)))
