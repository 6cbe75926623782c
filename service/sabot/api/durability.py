"""No reply leaves before all that it was made from is durable: not a read, and not a repeat."""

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
                # A refusal is final, and one made from a store that was being rebuilt could be wrong.
                require_generation(store, g.caller.operator, g.caller.standing.generation)
            store.confirm(g.caller.operator)
    except (StoreError, Refusal) as error:
        response.close()
        return refused(error) if isinstance(error, Refusal) else store_failed(error)
    finally:
        store.unpin()
    return response
