"""The types of events, exports and webhooks. They are derived from the structs that write the log."""

import json
from itertools import product
from typing import Any

import msgspec

from sabot.api.openapi.headers import header
from sabot.api.routes.logs import EVENTS_BY_STREAM
from sabot.log.export import SliceHeader
from sabot.log.lines import EVENT_TYPES

_SCHEMAS = "#/components/schemas/"
# The log's form of a value, such as the rules, can differ from the API's form of the same name.
_LOGGED = "Logged"
_TEXT = {"type": "string"}
_WEBHOOK_HEADERS = {
    "webhook-id": "The same on every retry of a message. Use it to drop duplicates.",
    "webhook-timestamp": "When this attempt was sent, in seconds since 1970.",
    "webhook-signature": "`v1,` and the base64 HMAC-SHA256 of `id.timestamp.body`, as in Standard Webhooks.",
}


def _ref(name: str) -> dict[str, str]:
    return {"$ref": _SCHEMAS + name}


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _opened(schema: dict[str, Any]) -> dict[str, Any]:
    """A client must accept fields that a later version adds. And generators refuse a tuple's `items: false`."""
    closing = (("additionalProperties", False), ("items", False))
    return dict(each for each in schema.items() if each not in closing)


def declare_events(document: dict[str, Any], operations: dict[str, Any]) -> None:
    schemas = document["components"]["schemas"]
    kinds = {name: kind for events in EVENTS_BY_STREAM.values() for name, kind in events.items()}
    _, structs = msgspec.json.schema_components(
        [*kinds.values(), SliceHeader], ref_template=f"{_SCHEMAS}{_LOGGED}{{name}}"
    )
    for name, struct in json.loads(json.dumps(structs), object_hook=_opened).items():
        # Generators name a class after its title.
        del struct["title"]
        schemas[_LOGGED + name] = struct

    event, mapping = schemas["Event"], {}
    for name, kind in kinds.items():
        own = {"type": _TEXT | {"enum": [name]}, "data": _ref(_LOGGED + kind.__name__)}
        schemas[f"{kind.__name__}Event"] = event | {"properties": event["properties"] | own}
        mapping[name] = f"{_SCHEMAS}{kind.__name__}Event"
    event["oneOf"] = [{"$ref": each} for each in mapping.values()]
    event["discriminator"] = {"propertyName": "type", "mapping": mapping}

    sliced = schemas["SliceHeader"] = schemas.pop(f"{_LOGGED}SliceHeader")
    fields = sliced["properties"]
    fields["opening"] = _ref(f"{_LOGGED}ProvenLine")
    # A slice by rounds or by time is never empty.
    schemas["ExportHeader"] = sliced | {
        "description": "An export's first line. Only a slice has the optional fields.",
        "properties": fields | {"last_seq": fields["first_seq"]},
        "required": ["checkpoint", "format"],
    }
    for stream, call in product(EVENTS_BY_STREAM, ("export", "slice")):
        reply, first = operations[f"{call}_{stream}"]["responses"]["200"], f"{call.title()}Header"
        reply["description"] = f"JSON Lines: one `{first}`, then one `Event` on each line."
        # OpenAPI 3.1 cannot type the lines of a reply. This is `itemSchema` of version 3.2, as an extension.
        lines = {"oneOf": [_ref(first), _ref("Event")]}
        reply["content"]["application/x-ndjson"]["x-itemSchema"] = lines


def declare_webhooks(document: dict[str, Any]) -> None:
    schemas, moment = document["components"]["schemas"], _TEXT | {"format": "date-time"}
    types = _TEXT | {
        "enum": [name for name in schemas["Event"]["discriminator"]["mapping"] if name in EVENT_TYPES]
    }
    data = _object(operator=_TEXT, stream=_TEXT, event=_ref("Event"))
    schemas["EventMessage"] = _object(type=types, timestamp=moment, data=data)
    document["webhooks"] = {"event": _webhook("event", "An event of a type that you chose.", "EventMessage")}
    if "EndedBet" in schemas:
        only = _TEXT | {"enum": ["bet_ended"]}
        data = _object(operator=_TEXT, stream=_TEXT, bet=_ref("EndedBet"))
        schemas["BetEndedMessage"] = _object(type=only, timestamp=moment, data=data)
        summary = "A bet was settled, voided or cancelled."
        document["webhooks"]["bet_ended"] = _webhook("bet_ended", summary, "BetEndedMessage")


def _webhook(name: str, summary: str, message: str) -> dict[str, object]:
    operation = {
        "operationId": f"receive_{name}",
        "summary": summary,
        "parameters": [header(*each, required=True) for each in _WEBHOOK_HEADERS.items()],
        "requestBody": {"required": True, "content": {"application/json": {"schema": _ref(message)}}},
        "responses": {"2XX": {"description": "Received. A message can arrive more than once."}},
    }
    return {"post": operation}
