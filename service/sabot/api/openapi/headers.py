"""The credentials and headers that routes read by themselves, outside any schema."""

from typing import Any

_SIGNATURE = (
    "For the calls under `games`: the base64 RSA signature (PKCS #1 v1.5, SHA-256) of the body's exact bytes, by the"
    " private half of the wallet's `operator_key`."
)
_SIGNATURE_HEADERS = {"authSignature": "X-Auth-Signature", "hub88Signature": "X-Hub88-Signature"}
_HEADERS = {
    "read_balances": {"Wallet-Token": "The player's token. Required with a remote wallet and an API key."},
    "watch_table": {"Last-Event-ID": "The `id` of the last event received. The feed resumes after it."},
}
_WITH_ETAG = ("read_table", "read_round", "read_roads", "read_shoe_roads", "prove_coup")


def header(name: str, description: str, required: bool = False) -> dict[str, object]:
    schema = {"type": "string"}
    return {"in": "header", "name": name, "required": required, "description": description, "schema": schema}


def declare_headers(document: dict[str, Any], operations: dict[str, Any]) -> None:
    bearer = "An API key, or a player's session token."
    document["components"]["securitySchemes"] = {
        "apiKey": {"type": "http", "scheme": "bearer", "description": bearer},
        **{
            scheme: {"type": "apiKey", "in": "header", "name": name, "description": _SIGNATURE}
            for scheme, name in _SIGNATURE_HEADERS.items()
        },
    }
    for operation in operations.values():
        if "games" in operation["tags"]:
            operation.setdefault("security", [{scheme: []} for scheme in _SIGNATURE_HEADERS])
    for name, headers in _HEADERS.items():
        operations[name]["parameters"] += [header(*each) for each in headers.items()]
    for name in _WITH_ETAG:
        _declare_etag(operations[name])


def _declare_etag(operation: dict[str, Any]) -> None:
    etag = {"ETag": {"description": "Names this version of the reply.", "schema": {"type": "string"}}}
    operation["parameters"].append(header("If-None-Match", "The `ETag` of a reply that you already have."))
    operation["responses"]["200"]["headers"] = etag
    operation["responses"]["304"] = {"description": "The reply has not changed.", "headers": etag}
