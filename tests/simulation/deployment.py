"""What the operators of one run share: a Redis server, an archive, a beacon relay and a witness."""

from contextlib import closing, contextmanager, nullcontext
from ipaddress import ip_network
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from sabot.app.recovery.deployment import initialise
from sabot.app.recovery.rebuild import rebuild
from sabot.app.service import open_store
from sabot.app.settings import Settings
from sabot.store.server_clock import ClockInDoubt
from sabot_workers.clock_watch import ClockWatch
from tests.support import faketime
from tests.support.desk import witness_settings
from tests.support.outside_witness import outside_witness
from tests.support.processes import RedisServer
from tests.support.relay import relay


class Deployment:
    def __init__(self, server, settings, witness, inspector, clock):
        self._clock = clock
        self.server, self.settings, self.witness, self._inspector = server, settings, witness, inspector
        self.plays = []
        # For each restart: by operator and table, how many shoes and rounds there had been.
        self.restarts = []

    def inspect(self, play, moment):
        if self._inspector:
            self._inspector.pass_by(play, moment)

    def restart(self):
        """kill -9, and start again from the files."""
        self.restarts.append({play.operator: play.shoes_and_rounds() for play in self.plays})
        self.server.restart()

    def step_clock(self):
        """An hour ahead while each operator tries a deposit, and back. A worker then logs both steps."""
        if not self._clock:
            return
        watch = ClockWatch(open_store(self.settings))
        watch.look()
        self._clock.set(3600)
        for play in self.plays:
            with pytest.raises(ClockInDoubt):
                play.desk().deposit("ann", 1)
        watch.look()
        self._clock.set(0)
        watch.look()
        watch.write_logs()

    def rebuild(self, operator=None):
        """Without an operator, all of them."""
        assert list(rebuild(self.settings, operator)), "the rebuild found no operator"


@contextmanager
def deployed(inspector=None):
    with (
        TemporaryDirectory() as folder,
        nullcontext(faketime.LIBRARY and faketime.FakeClock(Path(folder, "clock"))) as clock,
        closing(RedisServer(**clock.variables if clock else {})) as server,
        relay() as beacons,
        outside_witness() as witness,
    ):
        settings = Settings(
            server.url,
            server.url,
            Path(folder, "secrets.json"),
            allowed_networks=(ip_network("127.0.0.1"),),
            archive=str(Path(folder, "shelf")),
            archive_events=256,
            beacon_relays=(beacons.chain_url,),
            witnesses=witness_settings(witness),
        )
        initialise(settings)
        yield Deployment(server, settings, witness, inspector, clock)
