"""Cards, results and files of coups as people write them."""

import json

import pytest
from click.testing import CliRunner

from sabot.cli.commands.coup import coup
from sabot.cli.commands.roads import roads
from sabot.game.notation import NotACard, NotAResult, parse_cards, parse_results
from tests.support.paths import public_data
from tests.support.processes import sabot


@pytest.fixture
def run(tmp_path):
    """Run a command on a file in this process. Give its status, its JSON lines and its standard error."""

    def on_file(command, text, encoding="utf-8"):
        (path := tmp_path / "rows.csv").write_text(text, encoding=encoding)
        result = CliRunner().invoke(
            command, ["--file", str(path), "--json"], standalone_mode=False, catch_exceptions=False
        )
        return result.return_value, list(map(json.loads, result.stdout.splitlines())), result.stderr

    return on_file


@pytest.mark.parametrize(
    "text",
    [
        "庄闲和",
        "莊、閒、和局",
        "庄家赢，闲家赢，和",
        "ＢＰＴ",
        "ﾊﾞﾝｶｰ・プレイヤー・タイ",
        "뱅커 플레이어 타이",
        "b-p-t",
        "Banker wins / Player wins / Tie",
        "banca; jugador; empate",
        '["B", "P", "T"]',
    ],
)
def test_results_in_many_spellings(text):
    assert parse_results(text) == ["banker", "player", "tie"]


@pytest.mark.parametrize("text", ["庄对", "B3", "Bet", "1 2 3"])
def test_what_may_mean_something_else_is_no_result(text):
    with pytest.raises(NotAResult):
        parse_results(text)


@pytest.mark.parametrize(
    "text",
    [
        "１０Ｈ，ＫＳ",
        "红桃10、黑桃K",
        "ハートの10 スペードのK",
        "하트 10 스페이드 K",
        "H10-S13",
        "♥️10♠️K",
        "T♥K♠",
        "10 ♥ K ♠",
        "🂺🂮",
        "ten of hearts, king of spades",
    ],
)
def test_cards_in_many_spellings(text):
    assert parse_cards(text) == ["TH", "KS"]


@pytest.mark.parametrize("text", ["2,9S,2H,KD,3C", "23 4 5 6", "0 1 2 3"])
def test_a_stray_number_is_not_taken_for_a_card(text):
    with pytest.raises(NotACard):
        parse_cards(text, suits_needed=False)


def test_without_suits_only_what_needs_them_is_unknown(run):
    _, (plain, paired), _ = run(coup, "9,K,Q,3\n4,K,4,T\n")
    assert (plain["player"], plain["pairs"]["perfect_pair"]) == ({"cards": ["9", "Q"], "total": 9}, False)
    assert paired["pairs"] == {
        "player_pair": True,
        "banker_pair": False,
        "either_pair": True,
        "perfect_pair": None,
    }


@pytest.mark.parametrize(
    "text",
    [
        "9S 2H KD 3C banker",
        "B,9S,2H,KD,3C",
        "9S KD,2H 3C,庄",
        "Banker: 2H 3C Player: 9S KD B",
        "闲9S KD 庄2H 3C 庄赢",
        "Table seven\n#;Banker cards;Player cards;Result\n1;2H 3C;9S KD;B",
        'P1,P2,P3,B1,B2,B3,结果\n9S,KD,,2H,3C,,"庄,闲对"',
        "note\tcards\twinner\n\t9S 2H KD 3C\tB",
    ],
)
def test_a_wrong_recorded_winner_is_listed_in_every_layout(run, text):
    status, (row,), told = run(coup, text)
    assert (status, row["player"]["cards"], row["winner"], row["recorded"]) == (
        1,
        ["9S", "KD"],
        "player",
        "banker",
    )
    assert f"line {len(text.splitlines())} disagrees" in told


def test_a_last_t_is_a_tie_where_other_rows_end_in_a_winner(run):
    status, rows, _ = run(coup, "9,K,Q,3,P\n9,9,K,T,T\n")
    assert (status, [row["recorded"] for row in rows]) == (0, ["player", "tie"])


def test_hands_that_break_the_drawing_rules_are_listed_in_a_legacy_encoding(run, tmp_path):
    (path := tmp_path / "coups.csv").write_text("闲,庄,结果\n2 3,K 7,庄\n9 K,2 3 A,闲\n", encoding="gbk")
    result = sabot("coup", "--file", path, "--encoding", "gbk")
    assert result.returncode == 1
    assert (
        "line 2 disagrees: Player stood" in result.stderr and "line 3 disagrees: Banker drew" in result.stderr
    )
    assert "--encoding" in run(coup, path.read_text("gbk"), "gbk")[2]


def test_coups_of_live_tables_agree_and_draw_their_roads(run):
    text = public_data("live-coups.csv")
    status, rows, _ = run(coup, text)
    assert (status, len(rows)) == (0, 293)
    _, (drawn,), _ = run(roads, text)
    assert drawn["bead_plate"]["marks"] == "".join(row["recorded"][0].upper() for row in rows)


@pytest.mark.parametrize(
    "header", ["player,banker,bet,winner", "Player 1,Player 2,Banker 1,Banker 2,bet,winner"]
)
def test_a_row_that_names_both_hands_is_not_taken_for_a_header(run, header):
    cards = "9,K,2,3" if "1" in header else "9 K,2 3"
    status, rows, _ = run(coup, f"{header}\n{cards},banker,player\n")
    assert (status, [row["recorded"] for row in rows]) == (0, ["player"])
