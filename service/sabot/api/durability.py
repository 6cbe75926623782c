"""Delays each reply until the data behind it is durable. This includes reads and repeated requests."""

from flask import Response, g

from sabot.api.endpoint import current_service
from sabot.api.problems import refused, store_failed
from sabot.errors import Refusal
from sabot.store.connection import StoreError
from sabot.store.log.freeze import require_generation


def once_durable(response: Response) -> Response:
    store = current_service().store
    try:
        if "caller" in g and response.status_code < 500:
            if response.status_code >= 400:
                # Clients do not retry a refusal, so never send one that was decided during a rebuild.
                require_generation(store, g.caller.operator, g.caller.standing.generation)
            store.confirm(g.caller.operator)
    except (StoreError, Refusal) as error:
        response.close()
        return refused(error) if isinstance(error, Refusal) else store_failed(error)
    finally:
        store.unpin()
    return response
