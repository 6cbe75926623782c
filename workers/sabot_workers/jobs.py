"""The job that does a stream's pending work. It is safe if the job is lost, repeated or run concurrently."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial

from rq import Queue

from sabot.app.bets.settlement import settle_table
from sabot.app.checkpoints import sign_checkpoint
from sabot.app.history.anchoring import begin_anchoring
from sabot.app.history.webhooks import announce
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables.commands import do_duties
from sabot.house.free_play import is_free_play
from sabot.log.streams import CASHIER, table_of
from sabot.store.derived.due_work import clear_mark, hand_back, mark_count
from sabot.store.derived.transactions import Transactions
from sabot.store.keyspace import PLAY_QUEUE
from sabot.store.log.append import Conflict
from sabot.store.log.freeze import admit
from sabot_workers.failures import retried_later
from sabot_workers.keeper import touched
from sabot_workers.projecting import unprojected
from sabot_workers.queues import open_queue, owner_tag, waiting_owners

# After this long, a job ends if another operator's job waits.
TURN_SECONDS = 0.15
# After this long it ends in any case, so that the operator's other tables get their turn.
LONG_TURN_SECONDS = 1


@cache
def worker_service() -> Service:
    return Service(Settings.from_environment())


@cache
def _play_queue() -> Queue:
    return open_queue(PLAY_QUEUE, worker_service().settings)


def catch_up(work: dict[str, list[str]]) -> None:
    """Do the pending work of each operator's streams, and hand back what does not fit in one turn.

    A stream that fails keeps its mark for a retry, and the others go on.
    """
    service, began = worker_service(), time.monotonic()
    for operator, streams in work.items():
        may_go_on, left, unfinished = partial(_may_go_on, operator, began), list(streams), []
        with retried_later(f"the job of {operator}"):
            service.store.unpin()
            while left:
                stream = left.pop(0)
                with retried_later(f"{operator}/{stream}"):
                    if not catch_up_stream(service, operator, stream, may_go_on):
                        unfinished.append(stream)
                if not is_free_play(operator):
                    touched.add(operator)
                    unprojected.add(operator)
                if unfinished or (left and not may_go_on()):
                    hand_back(service.store, operator, left + unfinished)
                    break


def _may_go_on(operator: str, began: float) -> bool:
    if (seconds := time.monotonic() - began) < TURN_SECONDS:
        return True
    return seconds < LONG_TURN_SECONDS and set(waiting_owners(_play_queue())) <= {owner_tag(operator)}


def catch_up_stream(
    service: Service, operator: str, stream: str, may_go_on: Callable[[], bool] = lambda: True
) -> bool:
    """Returns False if the settlement gave way and has more to pay."""
    count, is_paid = mark_count(service.store, operator, stream), True

    def settle(table_id: str) -> None:
        nonlocal is_paid
        # Ask `may_go_on` soon, because earlier streams may have used most of the turn.
        is_paid = settle_table(service, operator, table_id, TURN_SECONDS / 3, may_go_on)

    if admit(service.store, operator) is None:
        return True
    # Each step runs even if an earlier step failed: a table that cannot deal must still pay its earlier rounds. The
    # callbacks run in reverse order.
    with suppress(Conflict), ExitStack() as steps:
        if stream == CASHIER:
            steps.callback(Transactions(service.store, operator).keep_up)
        steps.callback(begin_anchoring, service, operator)
        steps.callback(announce, service, operator, stream)
        steps.callback(sign_checkpoint, service, operator, stream)
        if table_id := table_of(stream):
            steps.callback(settle, table_id)
            do_duties(service, operator, table_id)
        steps.close()
        if is_paid:
            clear_mark(service.store, operator, stream, count)
    return is_paid
