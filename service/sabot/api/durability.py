"""No reply leaves before all that it was made from is durable: not a read, and not a repeat."""

from flask import Response, g

from sabot.api.endpoint import current_service
from sabot.api.problems import store_failed
from sabot.store.connection import StoreError


def once_durable(response: Response) -> Response:
    if "caller" not in g or response.status_code >= 500:
        return response
    try:
        current_service().store.confirm(g.caller.operator)
    except StoreError as error:
        response.close()
        return store_failed(error)
    return response
