"""The digest of the program, and its checks. tests/docs compares it with sha256sum on a wheel."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from sabot.api.application import create_app
from sabot.api.routes import system
from sabot.app import program_digest
from sabot.app.program_digest import digest_of, program_listing
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.errors import Unusable
from sabot.store.keyspace import PROGRAM_DIFFERS
from sabot_workers.program_check import AGAIN_SECONDS, DAILY_SECONDS, ProgramCheck
from tests.support.processes import sabot

TOKEN = "sixteen-or-more-characters"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A small program that a test may change."""
    for package in ("sabot", "sabot_workers"):
        (tmp_path / package / "__pycache__").mkdir(parents=True)
        (tmp_path / package / "rules.py").write_text("pays = 8")
    monkeypatch.setattr(
        program_digest, "find_spec", lambda name: SimpleNamespace(origin=tmp_path / name / "__init__.py")
    )
    return tmp_path


def serving(desk, **settings):
    service = Service(replace(desk.service.settings, metrics_token=TOKEN, **settings))
    client = create_app(service).test_client()

    def get(path):
        reply = client.get(
            path, headers={"Authorization": f"Bearer {desk.keys['auditor'] if 'v1' in path else TOKEN}"}
        )
        return reply.json or reply.text

    return get


def test_the_command_prints_the_digest_of_the_list_that_it_prints():
    listing = sabot("digest", "--files").stdout
    assert json.loads(sabot("digest", "--json").stdout)["digest"] == digest_of(listing.encode())
    for name in ("sabot/store/log/append.lua", "sabot/web/static/docs.html", "sabot_workers/jobs.py"):
        assert f"  {name}\n" in listing


def test_every_file_counts_with_its_name_but_no_compiled_copy(installed):
    seen = {program_listing()}
    (installed / "sabot/__pycache__/rules.pyc").write_text("x")
    assert program_listing() in seen
    for change in (
        lambda: (installed / "sabot_workers/rules.py").write_text("pays = 9"),
        lambda: (installed / "sabot/rules.py").rename(installed / "sabot/.rules"),
        lambda: (installed / "sabot/more").symlink_to(installed / "sabot_workers"),
    ):
        change()
        assert program_listing() not in seen
        seen.add(program_listing())


def test_on_demand_the_files_are_read_at_a_limited_rate_and_a_mismatch_is_recorded_once(
    desk, installed, monkeypatch
):
    monkeypatch.setattr(system, "REUSE_SECONDS", 3600)
    get, approved = serving(desk), digest_of(program_listing())
    (installed / "sabot/rules.py").write_text("pays = 9")
    assert (get("/v1/program")["matches"], get("/v1/program")["last_check"]) == (True, None)
    monkeypatch.setattr(system, "REUSE_SECONDS", 0)
    get("/v1/program")
    shown, changed = get("/v1/program"), digest_of(program_listing())
    assert (shown["matches"], shown["digest"], shown["started_with"]) == (False, changed, approved)
    assert [
        (it["kind"], it["process"], it["digest"], it["expected"]) for it in get("/v1/incidents")["incidents"]
    ] == [("program_mismatch", "api", changed, approved)]
    assert 'sabot_program_matches{process="api"} 0' in get("/metrics")
    # A restart hides the change, unless the setting says what is approved.
    assert serving(desk)("/v1/program")["matches"]
    assert not serving(desk, program_digest=approved)("/v1/program")["matches"]
    (installed / "sabot").rename(installed / "gone")
    assert (get("/v1/program")["digest"], get("/v1/program")["matches"]) == (None, False)


def test_a_worker_checks_daily_and_a_sound_worker_does_not_hide_its_mismatch(desk, installed):
    now, get = [0], serving(desk)
    worker = ProgramCheck(desk.service, lambda: now[0])

    def after(seconds):
        now[0] += seconds
        worker.run_if_due()
        return get("/v1/program")["last_check"]["matches"]

    assert after(0)
    (installed / "sabot/rules.py").write_text("pays = 9")
    assert [after(DAILY_SECONDS - 1), after(1)] == [True, False]
    ProgramCheck(desk.service).run_if_due()
    assert 'sabot_program_matches{process="worker"} 0' in get("/metrics")
    # As if the key had expired.
    assert desk.store.redis.ttl(PROGRAM_DIFFERS) > 0 and desk.store.redis.delete(PROGRAM_DIFFERS)
    assert not after(AGAIN_SECONDS)
    assert len(get("/v1/incidents?kind=program_mismatch")["incidents"]) == 1
    (installed / "sabot/rules.py").write_text("pays = 8")
    desk.store.redis.delete(PROGRAM_DIFFERS)
    assert after(AGAIN_SECONDS)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SABOT_PROGRAM_DIGEST", "abc"),
        ("SABOT_TRUSTED_PROXIES", "*"),
        ("SABOT_TRUSTED_PROXIES", "proxy.example"),
    ],
)
def test_a_wrong_setting_is_refused(name, value):
    with pytest.raises(Unusable, match=name):
        Settings.from_environment(SABOT_REDIS_URL="unix:///none", **{name: value})
