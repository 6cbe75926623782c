"""What the operators of one run share: a Redis server, an archive, a beacon relay and a witness."""

from contextlib import closing, contextmanager
from ipaddress import ip_network
from pathlib import Path
from tempfile import TemporaryDirectory

from sabot.app.recovery.deployment import initialise
from sabot.app.recovery.rebuild import rebuild
from sabot.app.settings import Settings
from tests.support.desk import witness_settings
from tests.support.outside_witness import outside_witness
from tests.support.processes import RedisServer
from tests.support.relay import relay


class Deployment:
    def __init__(self, server, settings, witness, inspector):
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

    def rebuild(self, operator=None):
        """Without an operator, all of them."""
        assert list(rebuild(self.settings, operator)), "the rebuild found no operator"


@contextmanager
def deployed(inspector=None):
    with (
        closing(RedisServer()) as server,
        relay() as beacons,
        outside_witness() as witness,
        TemporaryDirectory() as folder,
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
        yield Deployment(server, settings, witness, inspector)
