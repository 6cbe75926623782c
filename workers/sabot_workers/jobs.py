"""The job that does a stream's pending work. It is safe if the job is lost, repeated or run concurrently."""

from contextlib import ExitStack, suppress
from functools import cache

from sabot.app.bets.settlement import settle_table
from sabot.app.checkpoints import sign_checkpoint
from sabot.app.history.webhooks import announce
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables.commands import do_duties
from sabot.log.streams import table_of
from sabot.store.derived.due_work import clear_mark, mark_count
from sabot.store.log.append import Conflict
from sabot.store.log.freeze import admit
from sabot_workers.failures import retried_later

# After this long, a table with more to settle lets the other streams have their turn.
TURN_SECONDS = 1


@cache
def worker_service() -> Service:
    return Service(Settings.from_environment())


def catch_up(operator: str, streams: list[str]) -> None:
    """Do the pending work of each stream. A stream that fails keeps its mark for a retry, and the others go on."""
    for stream in streams:
        with retried_later(f"{operator}/{stream}"):
            catch_up_stream(worker_service(), operator, stream)


def catch_up_stream(service: Service, operator: str, stream: str) -> None:
    count = mark_count(service.store, operator, stream)
    if admit(service.store, operator) is None:
        return
    # Each step runs even if an earlier step failed: a table that cannot deal must still pay its earlier rounds. The
    # callbacks run in reverse order.
    with suppress(Conflict), ExitStack() as steps:
        steps.callback(announce, service, operator, stream)
        steps.callback(sign_checkpoint, service, operator, stream)
        if table_id := table_of(stream):
            steps.callback(settle_table, service, operator, table_id, TURN_SECONDS)
            do_duties(service, operator, table_id)
        steps.close()
        clear_mark(service.store, operator, stream, count)
