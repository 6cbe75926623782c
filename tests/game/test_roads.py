import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabot.game.roads import GAPS, draw_roads

NAMES = {"B": "banker", "P": "player", "T": "tie"}


def roads(results):
    return draw_roads([NAMES[result] for result in results])


def places(road):
    return [(cell.column, cell.row) for cell in road.cells]


def test_a_live_provider_s_board():
    drawn = roads("BBBBBPTBPPPBT")
    assert (drawn.big_eye.marks, drawn.small.marks, drawn.cockroach.marks) == ("BRBRB", "BBRB", "RRB")
    assert {side: "".join(marks.values()) for side, marks in drawn.ask.items()} == {
        "banker": "RBB",
        "player": "BRR",
    }
    assert places(drawn.small) == [(0, 0), (0, 1), (1, 0), (2, 0)]


def test_the_bead_plate_fills_columns_of_six_with_ties():
    assert places(roads("BTPBTPBT").bead_plate) == [*((0, row) for row in range(6)), (1, 0), (1, 1)]


@pytest.mark.parametrize(("results", "ties"), [("TTBTP", [3, 0]), ("BPTT", [0, 2]), ("TT", [2]), ("", [])])
def test_ties_are_counted_on_the_cell_before_or_on_the_first(results, ties):
    assert [cell.ties for cell in roads(results).big_road.cells] == ties


def test_a_streak_turns_right_at_the_bottom_or_above_a_taken_cell_and_stays_in_that_row():
    drawn = places(roads("B" * 7 + "P" * 8 + "B").big_road)
    assert drawn[5:7] == [(0, 5), (1, 5)]
    assert drawn[11:] == [(1, 4), (2, 4), (3, 4), (4, 4), (2, 0)]


def test_a_streak_starts_beyond_a_tail_in_the_top_row():
    assert places(roads("".join("BP"[n % 2] * 12 for n in range(6)) + "B").big_road)[-1] == (17, 0)


@given(st.text("BPT", max_size=90))
def test_no_two_cells_share_a_place_and_asking_foretells_the_next_mark(results):
    drawn = roads(results)
    for name in ("bead_plate", "big_road", *GAPS):
        taken = places(getattr(drawn, name))
        assert len(set(taken)) == len(taken)
        assert all(0 <= row < 6 for _, row in taken)
    for letter in "BP":
        for name, mark in drawn.ask[NAMES[letter]].items():
            assert getattr(roads(results + letter), name).marks == getattr(drawn, name).marks + (mark or "")
