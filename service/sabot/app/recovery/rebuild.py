"""Restores all derived state from the log."""

from collections.abc import Iterator
from contextlib import suppress

from sabot.app.checkpoints import sign_checkpoint
from sabot.app.keyring import read_keyring
from sabot.app.recovery.deployment import check_deployment, check_store, identity_of
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.errors import Refusal, Unusable
from sabot.store.recovery.rebuild import Rebuild, operators_with_a_log
from sabot.store.unlogged.deployment import refuse_unfinished_restore, write_identity


def rebuild(
    settings: Settings, only: str | None = None, pay_adjusted: bool = False
) -> Iterator[tuple[str, int, list[str]]]:
    """Yields each operator as it is done, with its number of events and any notices."""
    service = Service(settings)
    store = service.store
    check_store(store, settings)
    refuse_unfinished_restore(store)
    operators = operators_with_a_log(store)
    if operators:
        write_identity(store, identity_of(read_keyring(settings.secrets_file)), replace=False)
    check_deployment(settings, store)
    if only is not None and only not in operators:
        raise Unusable(f"there is no operator {only}")
    for operator in [only] if only else operators:
        job = Rebuild(store, operator, settings.bet_key_seconds * 1000, pay_adjusted)
        job.streams()
        with job.rebuilding():
            job.run(streams := job.streams())
        # A frozen operator signs nothing until it is promoted.
        with suppress(Refusal):
            for name in streams:
                sign_checkpoint(service, operator, name, afresh=True)
        yield operator, job.events, job.derivation.notices()
