import json

import pytest

from tests.support.processes import sabot


def test_odds_as_json():
    odds = json.loads(sabot("odds", "--preset", "ez", "--decks", 6, "--json").stdout)
    assert odds["counts"] == {
        "player": 392_220_492_728_832,
        "banker": 403_095_751_234_560,
        "tie": 83_552_962_932_288,
    }
    banker = odds["spots"]["banker"]
    assert banker["win"] + banker["returned"] + banker["lose"] == pytest.approx(1)
    assert banker["return"] == pytest.approx(100 - odds["house_edge"]["banker"])
    assert banker["returned"] == pytest.approx(odds["spots"]["tie"]["win"] + odds["spots"]["dragon_7"]["win"])


def test_odds_of_a_rules_file_as_windows_saves_it(tmp_path):
    (path := tmp_path / "rules.json").write_text(
        '{"preset": "short-tableau",\r\n"side_bets": ["big"]}', encoding="utf-16"
    )
    told = sabot("odds", "--rules", path).stdout
    assert "Warning: player favours the player by 1.2680%" in told
    assert "big" in told and "small" not in told


def test_a_seeded_simulation_repeats_and_comes_near_the_exact_figures():
    first, second = (
        json.loads(sabot("simulate", "--shoes", 200, "--seed", "a", "--json").stdout) for _ in range(2)
    )
    assert first == second
    assert 200 * 78 < first["coups"] < 200 * 85
    for spot in first["house_edge"].values():
        assert abs(spot["simulated"] - spot["exact"]) < spot["high"] - spot["low"]
        assert spot["simulated"] != spot["exact"]


def test_roads_are_drawn_and_given_as_json():
    assert "B  P1 B  P  B1" in sabot("roads", "BBBBBPTBPPPBT").stdout
    drawn = json.loads(sabot("roads", "b,b,b b b", "Player", "tie", "BPPPBT", "--json").stdout)
    assert [drawn[road]["marks"] for road in ("big_eye", "small", "cockroach")] == ["BRBRB", "BBRB", "RRB"]


def test_coup_follows_a_preset_s_drawing_table():
    assert (
        len(
            json.loads(sabot("coup", "2S AH 3D 2C 8S 9H", "--preset", "short-tableau", "--json").stdout)[
                "banker"
            ]["cards"]
        )
        == 3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["odds", "--preset", "mini"], "standard, ties-lose, short-tableau, no-commission, ez"),
        (["odds", "--decks", "7"], "must be 6 or 8"),
        (["odds", "--rules", __file__], "not JSON"),
        (["roads", "BBX"], "result 3 is 'X'"),
        (["simulate", "--shoes", "0"], "--shoes"),
    ],
)
def test_what_cannot_be_used_exits_2_with_its_cause(arguments, message):
    result = sabot(*arguments)
    assert (result.returncode, message in result.stderr) == (2, True)
