import re
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from sabot.api.application import create_app
from sabot.app.bets import cancelling
from sabot.app.bets.settlement import BETS_PER_APPEND, settle_table
from sabot.app.monitoring.operator_metrics import operator_vitals
from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables import rounds
from sabot.game.odds import gain_moments
from sabot.game.presets import STANDARD
from sabot.log.cosignatures import Cosigner, Witness
from sabot.stack.ports import claim_port
from sabot.store.derived.settlement import decode_returns
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import freeze
from sabot.store.recovery.rebuild import Rebuild
from sabot_workers.jobs import catch_up_stream
from sabot_workers.keeper import Keeper
from sabot_workers.program_check import ProgramCheck
from tests.support.desk import Desk
from tests.support.paths import ROOT
from tests.support.waiting import until

TOKEN = "sixteen-or-more-characters"


def test_vitals_follow_a_backlog_with_no_worker_and_its_payment(desk):
    counted = {}

    def vitals():
        again = operator_vitals(desk.store, desk.operator, counted=counted)
        assert again.unsettled == operator_vitals(desk.store, desk.operator).unsettled
        return again

    desk.table()
    desk.deposit("ann", 10**6)
    placed = [
        desk.bet(number, "ann", {"banker": 20, "player": 10})
        for number in [desk.open()] * (BETS_PER_APPEND + 5)
    ]
    assert (vitals().unsettled, vitals().settlement_lag_seconds) == ({"EUR": 205 * 30}, 0)
    desk.do(cancelling.cancel_bet, placed[0].bet, None)
    desk.deal(1)
    desk.bet(desk.open(), "ann", {"tie": 7})
    desk.do(rounds.void_round, "t", 2, "why", None)
    desk.bet(desk.open(), "ann", {"tie": 3})
    late = until(lambda: (found := vitals()).settlement_lag_seconds > 0.05 and found)
    assert late.unsettled == {"EUR": 204 * 30 + 7 + 3}
    assert 60 > late.checkpoint_age_seconds > late.settlement_lag_seconds

    settle_table(desk.service, desk.operator, "t", seconds=0)
    assert vitals().unsettled == {"EUR": 5 * 30 + 7 + 3}
    for stream in ("table/t", "cashier", "house"):
        catch_up_stream(desk.service, desk.operator, stream)
    done = vitals()
    assert (done.unsettled, done.settlement_lag_seconds, done.checkpoint_age_seconds) == ({"EUR": 3}, 0, 0)

    # The round that two jobs paid counts once and whole, and the void one not at all.
    drift = decode_returns(desk.store.redis.get(Keys(desk.operator).returns("t"))).drifts["EUR"]
    mean, variance = gain_moments(STANDARD, {"banker": 204 * 20, "player": 204 * 10})
    gain = desk.balance("ann") + 3 - 10**6
    assert (drift.excess, drift.variance) == pytest.approx((gain - mean, variance))
    assert done.return_drift == {}


@pytest.fixture
def watched(server, tmp_path):
    key = Cosigner("silent", bytes(32)).key
    settings = Settings(
        server.url,
        server.url,
        tmp_path / "secrets",
        archive=str(tmp_path / "archive"),
        metrics_token=TOKEN,
        witnesses={key.label: Witness(f"http://127.0.0.1:{claim_port('127.0.0.1', 0)}", key)},
    )
    initialise(settings)
    desk = Desk(Service(settings), "acme")
    client = create_app(desk.service).test_client()

    def scrape():
        reply = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
        assert reply.status_code == 200, reply.text
        families = text_string_to_metric_families(reply.text)
        return {
            (each.name, *each.labels.values()): each.value for family in families for each in family.samples
        }

    desk.client, desk.scrape = client, scrape
    return desk


def test_only_the_token_opens_them(watched):
    for header in ("", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é", f"Bearer {watched.keys['admin']}"):
        assert watched.client.get("/metrics", headers={"Authorization": header}).status_code == 401
    assert "/metrics" not in watched.client.get("/openapi.json").json["paths"]
    off = (
        create_app(Service(replace(watched.service.settings, metrics_token=None)))
        .test_client()
        .get("/metrics")
    )
    assert (off.status_code, "SABOT_METRICS_TOKEN" in off.json["detail"]) == (404, True)


def test_what_the_alerts_and_the_manual_name_is_served(watched):
    watched.table()
    watched.deposit("ann", 10**6)
    for _ in range(30):
        watched.bet(number := watched.open(), "ann", {"player": 100})
        watched.deal(number)
    watched.work()
    watched.witness()
    ProgramCheck(watched.service).run_if_due()
    watched.client.post("/v1/tables/t/rounds/1/bets")
    scraped = watched.scrape()
    assert ["unreachable" in key for key in scraped if key[0] == "sabot_witness_trouble"] == [True]
    served = {name for name, *_ in scraped}
    rules, page = (ROOT / "ops/prometheus/alerts.yml").read_text(), (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"sabot_\w+", rules)) <= served
    assert set(re.findall(r'route="(.*?)"', rules)) <= {label for key in scraped for label in key}
    assert set(re.findall(r"^\| `(sabot_\w+)`", page, re.M)) == {
        re.sub("_(bucket|count|sum|created)$", "", name) for name in served
    }
    alerts = re.findall(r"alert: (\w+)", rules)
    assert re.findall(r"^\| `(Sabot\w+)` \|[^|]+\| \S[^|]+\|$", page, re.M) == alerts
    assert set(re.findall(r"alertname: (\w+)", (ROOT / "ops/prometheus/alerts.test.yml").read_text())) == {
        *alerts
    }


def test_a_scrape_tells_of_an_operator_that_is_frozen_and_a_store_that_is_down(watched, server):
    kept_age = ("sabot_kept_checkpoint_age_seconds", "acme")
    until(lambda: watched.scrape().get(kept_age))
    catch_up_stream(watched.service, "acme", "house")
    Keeper(watched.service).save_checkpoints()
    until(lambda: watched.scrape()[kept_age] == 0)

    freeze(watched.store, "acme", "a test says so")
    frozen = watched.scrape()
    assert (
        frozen["sabot_operator_frozen", "acme", "held"],
        frozen["sabot_settlement_lag_seconds", "acme"],
    ) == (
        1,
        0,
    )
    with Rebuild(watched.store, "acme", 1).rebuilding():
        rebuilding = watched.scrape()
    assert rebuilding["sabot_operator_frozen", "acme", "rebuilding"] == 1
    assert ("sabot_settlement_lag_seconds", "acme") not in rebuilding

    up = ("sabot_store_up", server.url.removeprefix("unix://"))
    server.process.kill()
    down = watched.scrape()
    assert (frozen[up], down[up], down["sabot_operator_up", "acme"]) == (1, 0, 0)
