import pytest
from hypothesis import HealthCheck, settings

from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from tests.support.casino import play_shoes
from tests.support.desk import Desk
from tests.support.logs import a_shoe_and_a_bit
from tests.support.peers import LOOPBACK
from tests.support.processes import RedisServer, Up

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared, so no test may stop any part of it."""
    up = Up(tmp_path_factory.mktemp("stack") / "data")
    yield up
    up.process.kill()


@pytest.fixture
def api(stack):
    return stack.operator()


@pytest.fixture
def own_stack(tmp_path):
    """Starts a stack that the test may break."""
    started = []

    def start(*options, data=tmp_path / "data", **variables):
        started.append(Up(data, "--processes", "1", *options, **variables))
        return started[-1]

    yield start
    for up in started:
        up.process.kill()


@pytest.fixture
def server():
    redis = RedisServer()
    yield redis
    redis.close()


@pytest.fixture
def still_time(monkeypatch):
    """An operator's time that a test has moved ahead stays where it is put."""
    monkeypatch.setattr("sabot.store.server_clock.CATCHING_UP", 0)


@pytest.fixture
def deployed(server, tmp_path):
    """The settings of a store that has been set up."""
    given = Settings(server.url, server.url, tmp_path / "secrets.json", allowed_networks=LOOPBACK)
    initialise(given)
    return given


@pytest.fixture
def desk(deployed):
    return Desk(Service(deployed))


@pytest.fixture
def archived(server, tmp_path):
    """A desk whose store has a shelf, with the smallest files."""
    given = Settings(
        server.url, server.url, tmp_path / "secrets.json", archive=str(tmp_path / "shelf"), archive_events=256
    )
    initialise(given)
    return Desk(Service(given))


@pytest.fixture(scope="session")
def played():
    return a_shoe_and_a_bit()


@pytest.fixture(scope="session")
def casino(stack):
    """Shared, so no test may play at its tables."""
    api = stack.operator()
    api.bets = play_shoes(api)
    assert api.bet(1, "ann", {"tie": 5}).refusal == (409, "betting_closed")
    api.post(
        f"/bets/{api.bets[2]['bet']}/adjustments", {"amount": 250, "reason": "slow video"}, key="sorry"
    ).ok(201)
    return api
