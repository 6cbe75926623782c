"""Verifying a block of lines at once gives the same verdict as verifying line by line."""

import copy

import pytest

from sabot.audit import reading
from sabot.audit.verdict import verdict
from sabot.cli.inputs import audit_files
from tests.support.forging import Log
from tests.support.logs import KEY, sign


def edit_after_signing(old, new):
    return lambda log: sign(log).replace(old, new, 1)


def re_signed(edit):
    return lambda log: (edit(log), sign(log))[1]


FILES = {
    "honest": sign,
    "saved with spaces": edit_after_signing(b'"round":9,', b'"round": 9,'),
    "a wrong payout": re_signed(lambda log: log.change("bet_settled", {"round": 9}, payout=7)),
    "a wrong balance": re_signed(lambda log: log.the("bet_placed", round=9)["ledger"].update(balance=7)),
    "an edit": edit_after_signing(b'"reason":"misdeal"', b'"reason":"another"'),
    "a duplicate key": edit_after_signing(b'"round":9,', b'"round":8,"round":9,'),
    "cut short": lambda log: sign(log)[:-5000],
}


@pytest.mark.parametrize("name", FILES)
def test_the_verdict_is_the_same(played, name, tmp_path, monkeypatch):
    (tmp_path / "t.jsonl").write_bytes(FILES[name](Log(copy.deepcopy(played.events))))
    (tmp_path / "c.jsonl").write_bytes(sign(played.cashier, "cashier"))
    arguments = [str(tmp_path)], [KEY]
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 1 << 40)
    line_by_line = verdict(audit_files(*arguments))
    assert line_by_line["verdict"] == ("pass" if name in ("honest", "saved with spaces") else "fail")

    monkeypatch.setattr(reading, "_BLOCK_BYTES", 3000)
    assert verdict(audit_files(*arguments)) == line_by_line
