"""Keeps the revenue and the journal close to the log, so that a reader has little left to fold."""

from sabot.app.service import Service
from sabot.store.derived.projector import Projector
from sabot_workers.keeper import drain, isolated

PROJECT_SECONDS = 5

# With the pause, this leaves most of a worker's time to paying bets while a long history is counted.
_TURN_SECONDS = 2

# The operators that have had a job in this process since it last looked. A reader folds what a dead worker left.
unprojected: set[str] = set()


def project(service: Service) -> None:
    for operator in drain(unprojected):
        with isolated(f"counting the revenue of {operator}", operator, unprojected):
            if not Projector(service.store, operator).catch_up(_TURN_SECONDS):
                unprojected.add(operator)
