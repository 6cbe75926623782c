"""The manual's lists are whole, and hold nothing that the code lacks."""

import json
import re

import msgspec
import pytest

from sabot.app.settings import Settings
from sabot.audit.report import Fault, Gap
from sabot.errors import Code
from sabot.game.presets import PRESETS, SIDE_BETS, STANDARD, build_rules
from sabot.game.rules import Rules
from sabot.house.anchors import ANCHOR_EVENTS
from sabot.house.events import CASHIER_EVENTS, HOUSE_EVENTS, LogResumed
from sabot.lab.odds import odds_figures
from sabot.table.events import TABLE_EVENTS
from tests.support.paths import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_every_error_code_with_its_status():
    listed = dict(re.findall(r"^\| `(\w+)` \| (\d{3}) \|", page("integration.md"), re.M))
    assert listed == {code: str(code.status) for code in Code}


def test_every_route(api):
    paths = api.get("//openapi.json").ok()["paths"]
    served = {
        (m.upper(), path.removeprefix("/v1")) for path in paths for m in paths[path] if m != "parameters"
    }
    assert set(re.findall(r"`(GET|POST) (/[^`]*)`", page("integration.md"))) == served


def test_every_finding():
    assert set(re.findall(r"^\| `([a-z_]+)` \|", page("findings.md").partition("## ")[2], re.M)) == {
        *Fault,
        *Gap,
    }


def test_every_event_with_its_fields():
    rows = dict(
        re.findall(r"^\| `(\w+)` \| (.*) \|$", page("log.md").partition("### A table's events")[2], re.M)[
            ::-1
        ]
    )
    for kind in (*TABLE_EVENTS, *CASHIER_EVENTS, *HOUSE_EVENTS, *ANCHOR_EVENTS, LogResumed):
        assert set(kind.__struct_fields__) <= set(re.findall(r"`(\w+)`", rows[kind.type])), kind.type


def test_the_standard_rules():
    shown = re.search(r"```json\n(\{\n.*?)```", page("log.md"), re.S)[1]
    assert msgspec.convert(json.loads(shown), Rules) == STANDARD


def test_every_setting():
    named = {f"SABOT_{name.upper()}" for name in Settings.__dataclass_fields__}
    source = " ".join(named) + "".join(
        path.read_text() for folder in ("service", "workers") for path in (ROOT / folder).rglob("*.py")
    )
    # SABOT_COMMAND is only how ops/run tells the demo its own name.
    assert set(re.findall(r"SABOT_[A-Z_]+", source)) - {"SABOT_COMMAND"} == set(
        re.findall(r"SABOT_[A-Z_]+", page("running.md"))
    )


def test_every_link():
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", path.read_text()):
            assert (path.parent / target).exists(), target
            if anchor:
                headings = re.findall(r"^#+ (.*)", (path.parent / target).read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_edges_on_the_rules_page():
    text, spots = page("rules.md"), {"side_bets": list(SIDE_BETS)}
    for preset in PRESETS:
        edges = odds_figures(PRESETS[preset]).house_edge
        assert re.search(rf"\| `{preset}` \|.* {edges['player']:.4f} \| {edges['banker']:.4f} \|", text), (
            edges
        )
    for spot, edge in odds_figures(build_rules(spots)).house_edge.items():
        if spot in SIDE_BETS and not spot.startswith("tie_"):
            assert re.search(rf"\| `{spot}` \|.* {edge:.4f} \|", text), spot


def test_the_readings_of_an_abridged_guide_add_up_to_the_short_tableau():
    rules = STANDARD
    for setting in re.findall(r'`("drawing": .*?)`', page("rules.md")):
        rules = build_rules(json.loads(f"{{{setting}}}"), rules)
    assert rules == PRESETS["short-tableau"]


@pytest.mark.parametrize("name", ["rules.md", "tables.md", "solo.md"])
def test_the_example_table_opens(api, name):
    api.post("/tables", json.loads(re.search(r"```json\n(.*?)```", page(name), re.S)[1])).ok(201)
