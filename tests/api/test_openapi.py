import json

import pytest
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from tests.support.browser import chromium


def test_the_document_is_valid_openapi_3_1(api):
    document = api.get("//openapi.json").ok()
    assert list(OpenAPIV31SpecValidator(document).iter_errors()) == []
    assert document["openapi"] == "3.1.0"
    deal = document["paths"]["/v1/tables/{table}/rounds/{round}/deal"]["post"]
    assert [each["name"] for each in deal["parameters"]] == ["wait", "Idempotency-Key"]


def test_the_document_has_no_schema_that_client_generators_refuse(api):
    text = json.dumps(api.get("//openapi.json").ok())
    assert '"prefixItems"' in text and '"items": false' not in text


def test_replies_fit_their_published_schemas(api):
    components = api.get("//openapi.json").ok()["components"]
    replies = [
        ("Table", api.table()),
        ("Balance", api.deposit("ann", 9).ok()),
        ("Round", api.post("/tables/t/rounds").ok()),
    ]
    replies += [
        ("BetReceipt", api.bet(1, "ann", {"tie": 1}).ok()),
        ("RoundBets", api.get("/tables/t/rounds/1/bets").ok()),
    ]
    replies += [
        ("Round", api.deal(1)),
        ("Round", api.settled(1)),
        ("PlayerBets", api.get("/players/ann/bets").ok()),
    ]
    replies += [("Tables", api.get("/tables").ok()), ("Events", api.get("/tables/t/events").ok())]
    replies += [("Problem", api.post("/tables", {}).json)]
    for name, reply in replies:
        validator = OAS31Validator({"$ref": f"#/components/schemas/{name}", "components": components})
        assert list(validator.iter_errors(reply)) == [], name


@pytest.mark.browser
def test_the_docs_page_shows_the_routes_from_local_files(stack):
    with chromium() as browser:
        page, requested, errors = browser.new_page(), [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(f"{stack.url}/docs")
        page.get_by_text("Place a bet and take its stakes").click()
        page.get_by_text("Idempotency-Key").first.wait_for()
    assert errors == []
    assert all(url.startswith((stack.url, "data:")) for url in requested)
