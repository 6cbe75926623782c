import pytest

from tests.support import api
from tests.support.browser import chromium
from tests.support.verifier import load_modules, verify_folders

_SHARED_GAPS = ("not_witnessed", "weak_quorum", "beacon_timing")


@pytest.fixture(scope="module")
def browser_call():
    with chromium() as browser:
        yield load_modules(browser)


@pytest.fixture
def in_both_verifiers(request, browser_call, monkeypatch):
    """Makes the test module's `audit` also run the browser verifier, and require that the two agree."""

    def audit(key, *exports, kept=(), **options):
        report = api.audit(key, *exports, kept=kept, **options)
        witnesses = options.get("witnesses")
        # The page refuses an ML-DSA-44 key.
        if witnesses and any(each.algorithm != 4 for each in witnesses.keys):
            return report
        # Each lies in a folder of its own, because the test's audit is told of no folder.
        files = {f"{number}/file": each for number, each in enumerate([*exports, *map(str.encode, kept)])}
        (result,) = verify_folders(browser_call, [files], key, **options)
        assert {(each["code"], each["attributable"]) for each in result["findings"]} == {
            (each.code, each.attributable) for each in report.findings
        }
        assert {
            (each["code"], each["routine"]) for each in result["unchecked"] if each["code"] in _SHARED_GAPS
        } == {(each.code, each.routine) for each in report.unchecked if each.code in _SHARED_GAPS}
        assert (result["strict"] == "pass", result["coverage"]) == (
            report.passes(strict=True),
            report.coverage,
        )
        assert [result[each] for each in ("from", "to", "witnessedUntil")] == [
            report.first_at,
            report.last_at,
            report.witnessed_until,
        ]
        return report

    monkeypatch.setattr(request.module, "audit", audit)
