"""The examples of the OpenAPI document, taken from the served document as its reader would take them."""

import json
import re
from contextlib import closing
from functools import reduce
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
from openapi_schema_validator import OAS31Validator

from sabot.api.openapi.examples import EXAMPLES, FIRST_BET
from tests.support.api import Reply, audit
from tests.support.browser import chromium
from tests.support.peers import receiver
from tests.support.waiting import until


class Reader:
    def __init__(self, api):
        self.api, self.document, self.ids = api, api.get("//openapi.json").ok(), {}
        operations = [
            operation | {"path": path, "method": method.upper(), "shared": item.get("parameters", [])}
            for path, item in self.document["paths"].items()
            for method, operation in item.items()
            if method != "parameters"
        ]
        operations.sort(key=lambda each: each["x-try"]["step"])
        self.operations = {each["operationId"]: each for each in operations}

    def faults(self, schema, value):
        validator = OAS31Validator(schema | {"components": self.document["components"]})
        return [error.message for error in validator.iter_errors(value)]

    def execute(self, name, headers=None, **changes):
        operation, given = self.operations[name], {"path": {}, "query": {}, "header": dict(headers or {})}
        for each in [*operation["shared"], *operation.get("parameters", [])]:
            if "example" in each:
                assert self.faults(each["schema"], each["example"]) == [], (name, each["name"])
                given[each["in"]][each["name"]] = self.ids.get(each["example"], each["example"])
        content = content_of(operation.get("requestBody"))
        body = content and json.dumps(content["example"] | changes)
        target = operation["path"].format(**given["path"]) + "?" + urlencode(given["query"])
        sent = {"Authorization": f"Bearer {self.api.keys['admin']}", "Content-Type": "application/json"}
        with closing(HTTPConnection(self.api.url.removeprefix("http://"), timeout=30)) as connection:
            connection.request(operation["method"], target, body, sent | given["header"])
            response = connection.getresponse()
            is_endless = response.headers.get_content_type() == "text/event-stream"
            reply = Reply(response.status, response.headers, b"" if is_endless else response.read())
        for stand_in, source in self.document["x-stand-ins"].items():
            if source["operationId"] == name and reply.status < 300:
                self.ids[stand_in] = reduce(member, source["field"].split("."), reply.json)
        return reply


def member(value, name):
    return value[int(name) if name.isdigit() else name]


def content_of(message, media_type="application/json"):
    return (message or {}).get("content", {}).get(media_type)


def test_every_body_and_required_parameter_has_an_example(api):
    reader = Reader(api)
    assert {*FIRST_BET, *EXAMPLES} - {*reader.operations} == set()
    for name, operation in reader.operations.items():
        if content := content_of(operation.get("requestBody")):
            assert "example" in content, f"add {name} to api/openapi/examples.py"
            assert reader.faults(content["schema"], content["example"]) == [], name
        parameters = {each["name"]: each for each in [*operation["shared"], *operation.get("parameters", [])]}
        assert [
            key for key, each in parameters.items() if each.get("required") and "example" not in each
        ] == []


def test_the_examples_work_in_order_and_do_no_lasting_harm(api):
    reader, replies = Reader(api), {}

    def lasting():
        keys = [
            each | {"last_used_at": None, "last_used_from": None} for each in api.get("/keys").ok()["keys"]
        ]
        return keys, [api.get(path).json for path in ("/currencies", "/play", "/webhooks", "/wallet")]

    before = lasting()
    with receiver() as hook:
        for name, operation in reader.operations.items():
            if first := operation["x-try"].get("first"):
                reader.execute(first).ok()
            if name == "read_audit_report":
                until(lambda: reader.execute("read_audit").ok()["status"] == "done")
            replies[name] = reader.execute(name, **({"url": hook.url} if name == "add_webhook" else {}))
    refusals = {name: reply.json["code"] for name, reply in replies.items() if reply.status >= 300}
    stated = {name: each["x-try"].get("refused") for name, each in reader.operations.items()}
    assert refusals == {name: code for name, code in stated.items() if code}

    for name in replies.keys() - refusals.keys():
        reply = replies[name]
        declared = reader.operations[name]["responses"][str(reply.status)]
        if content := content_of(declared):
            assert reader.faults(content["schema"], reply.json) == [], name
        if content := content_of(declared, "application/x-ndjson"):
            for line in reply.content.splitlines():
                assert reader.faults(content["x-itemSchema"], json.loads(line)) == [], line
        if etag := reply.headers["ETag"]:
            assert "ETag" in declared["headers"], name
            etag = reader.execute(name).headers["ETag"]
            assert reader.execute(name, {"If-None-Match": etag}).status == 304

    assert (replies["read_bet"].json["status"], replies["cancel_bet"].json["status"]) == (
        "settled",
        "cancelled",
    )
    assert lasting() == before
    protection = api.get("/players/example-ann/protection").ok()
    assert (protection["excluded_until"], protection["suspended"]) == (None, False)
    assert api.get("/tables/example").ok()["status"] == "active"
    assert api.passes_audit()


def test_the_wallet_example_does_not_switch_even_an_unused_operator(api):
    assert Reader(api).execute("configure_wallet").refusal == (422, "invalid_request")


def test_a_webhook_message_fits_its_type_and_a_wrong_event_does_not(api):
    reader = Reader(api)
    with receiver() as hook:
        reader.execute("open_table").ok()
        reader.execute("add_webhook", url=hook.url).ok()
        reader.execute("pause_table").ok()
        body, headers = until(lambda: hook.received)[0]
        reader.execute("remove_webhook").ok()
    declared, message = reader.document["webhooks"]["event"]["post"], json.loads(body)
    assert {each["name"] for each in declared["parameters"]} <= {name.lower() for name in headers}
    assert reader.faults(schema := content_of(declared["requestBody"])["schema"], message) == []
    message["data"]["event"]["type"] = "bet_placed"
    assert reader.faults(schema, message) != []


@pytest.mark.browser
def test_the_page_carries_a_bets_id_and_downloads_an_export_that_verifies(api):
    def execute(section, name):
        block = page.locator(f"#operations-{section}-{name}")
        block.locator(".opblock-summary-control").dispatch_event("click")
        with page.expect_response(re.compile("/v1/")) as waiting:
            block.locator("button.execute").dispatch_event("click")
        assert waiting.value.ok, waiting.value.text()
        block.locator(".live-responses-table").wait_for()
        return waiting.value

    reader = Reader(api)
    for name in ("open_table", "deposit", "sit", "open_round"):
        reader.execute(name).ok()
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{api.url}/docs")
        page.locator(".auth-wrapper .authorize").dispatch_event("click")
        page.locator("#auth-bearer-value").fill(api.keys["admin"])
        page.locator("#auth-bearer-value").press("Enter")
        page.locator(".close-modal").dispatch_event("click")
        shown = page.locator(".opblock-tag-section .opblock").evaluate_all("all => all.map(each => each.id)")
        assert shown == [f"operations-first_bet-{name}" for name in FIRST_BET]

        execute("first_bet", "place_bet")
        reader.execute("deal_round").ok()
        assert execute("first_bet", "read_bet").json()["status"] == "settled"
        page.locator("#operations-tag-log").dispatch_event("click")
        execute("log", "export_table")
        with page.expect_download() as download:
            page.locator("a[download]").click()
        assert download.value.suggested_filename == "table-example.jsonl"
        saved = download.value.path().read_bytes()
    assert saved.splitlines()[1:] == api.export("tables/example").splitlines()[1:]
    assert audit(api.verifier_key, saved).findings == []
