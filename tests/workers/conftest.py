import pytest


@pytest.fixture
def up(own_stack):
    """A stack that starts no worker of its own. `up.hire()` starts one."""
    up, workers = own_stack("--workers", "0"), []
    up.hire = lambda: workers.append(up.worker()) or workers[-1]
    yield up
    for worker in workers:
        worker.kill()
