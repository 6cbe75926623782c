"""Writes the examples into the document, and numbers the operations in the order in which to try them.

Each operation gets `x-try`: its `step`, the `section` that shows it at /docs, and what else its example says. The
tags stay as they are, because generated clients are arranged by tag.
"""

from typing import Any

from sabot.api.openapi.examples import EXAMPLES, FIRST_BET, PARAMETERS, SECTIONS, STAND_INS, Example

_FIRST_SECTION = {"name": "first bet", "description": "From a new operator to a settled bet. Start here."}


def add_tour(document: dict[str, Any]) -> None:
    sections = [_FIRST_SECTION["name"], *SECTIONS.split()]
    sections += [tag["name"] for tag in document["tags"] if tag["name"] not in sections]
    examples, places = FIRST_BET | EXAMPLES, []
    positions = {name: position for position, name in enumerate(examples)}
    for path, item in document["paths"].items():
        for operation in (each for method, each in item.items() if method != "parameters"):
            name = operation["operationId"]
            section = sections[0] if name in FIRST_BET else operation["tags"][0]
            operation["x-try"] = {"section": section}
            _add_example(operation, item.get("parameters", []), examples.get(name, Example()))
            places.append((sections.index(section), positions.get(name, len(positions)), path, operation))
    places.sort(key=lambda place: place[:2])
    for step, (*_, operation) in enumerate(places, 1):
        operation["x-try"]["step"] = step
    document["paths"] = {path: document["paths"][path] for _, _, path, _ in places}
    document["tags"] = sorted(
        [_FIRST_SECTION, *document["tags"]], key=lambda tag: sections.index(tag["name"])
    )
    document["x-stand-ins"] = {
        stand_in: {"operationId": name, "field": field} for stand_in, (name, field) in STAND_INS.items()
    }


def _add_example(operation: dict[str, Any], in_path: list[dict[str, Any]], example: Example) -> None:
    for parameter in in_path:
        if parameter["name"] in PARAMETERS:
            parameter["example"] = PARAMETERS[parameter["name"]]
        if parameter["name"] in example.given:
            operation["parameters"].append(dict(parameter))
    for parameter in operation.get("parameters", ()):
        name = parameter["name"]
        if name in example.given:
            if example.given[name] is not None:
                parameter["example"] = example.given[name]
        elif name == "Idempotency-Key" and parameter["required"]:
            parameter["example"] = f"example-{operation['operationId']}-1"
        elif name in PARAMETERS:
            parameter["example"] = PARAMETERS[name]
    for content in operation.get("requestBody", {}).get("content", {}).values():
        if example.body is not None:
            content["example"] = example.body
        elif content["schema"].get("$ref", "").endswith("/Nothing"):
            content["example"] = {}
    notes = [example.note]
    if example.refused:
        operation["x-try"]["refused"] = example.refused
        notes.insert(0, f"As it stands, it is refused with `{example.refused}`.")
    if example.first:
        operation["x-try"]["first"] = example.first
    if note := " ".join(notes).strip():
        operation["description"] = f"{operation.get('description', '')}\n\n**The example.** {note}".strip()
