"""verify, replay and coup: on files, with no Redis, server or secret."""

import copy
import json
import subprocess
import sys

import pytest

from sabot.log.notes import Signer
from tests.support.logs import KEY, Play, sign
from tests.support.processes import sabot

OTHER_KEY = str(Signer("other", b"x" * 32).verifier_key)


@pytest.fixture
def export(played, tmp_path):
    (path := tmp_path / "table.jsonl").write_bytes(sign(played.events))
    return path


def test_verify_passes_and_says_what_it_could_not_check(export):
    result = sabot("verify", export, "--key", KEY, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["verdict"], report["findings"]) == (0, "pass", [])
    assert [gap["code"] for gap in report["unchecked"]] == ["live_shoe", *["streams_not_supplied"] * 2]
    strict = sabot("verify", export, "--key", KEY, "--complete", "--json")
    assert (strict.returncode, json.loads(strict.stdout)["verdict"]) == (1, "fail")


def test_keys_may_repeat_and_come_from_a_file_as_windows_saves_it(export, tmp_path):
    (keys := tmp_path / "keys.txt").write_text(f"# keys\r\n{OTHER_KEY}\r\n\r\n {KEY} \r\n", encoding="utf-16")
    assert sabot("verify", "-", "--key", OTHER_KEY, "--key", keys, input=export.read_text()).returncode == 0


def test_a_wrong_signer_is_a_discrepancy(export):
    result = sabot("verify", export, "--key", OTHER_KEY)
    assert result.returncode == 1
    assert "wrong_signer" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify", "{}"], "--key"),
        (["verify", "{}", "--key", "nope.pub"], "neither a file nor a verifier key"),
        (["verify", "{}", "--key", "{}"], "line 1 is not a verifier key"),
        (["verify", "{}.gone", "--key", KEY], "No such file"),
        (["verify", __file__, "--key", KEY], "not a Sabot export"),
        (["replay", "{}", "--round", "999", "--key", KEY], "has no round 999"),
        (["coup", "2S", "AH", "3D"], "needs card 4"),
        (["coup", "2S", "AH", "3D", "1X"], "'1X' is not a card"),
        (["coup"], "either cards or --file"),
        (["nope"], "No such command"),
    ],
)
def test_what_cannot_be_used_exits_2_with_its_cause(export, arguments, message):
    result = sabot(*(each.format(export) for each in arguments))
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_replay_tells_cards_reasons_arithmetic_and_proof(export, played):
    number = next(e["data"]["round"] for e in played.events if e["data"].get("winner") == "banker")
    cards = [
        e["data"] for e in played.events if e["type"] == "card_drawn" and e["data"].get("round") == number
    ]
    told = sabot("replay", export, "--round", number, "--key", KEY).stdout
    assert "10.10 EUR on banker: wins 10.10 x 19/20 = 9.59, rounded down; with the stake 19.69" in told
    assert "5.00 EUR on player: loses 5.00" in told
    assert "Banker wins" in told
    assert all(f"{card['link']}  gives {card['card']}" in told for card in cards)
    story = json.loads(sabot("replay", export, "--round", number, "--key", KEY, "--json").stdout)
    assert story["banker"]["cards"] == [card["card"] for card in cards if card["to"] == "banker"]
    assert (story["winner"], story["verdict"], story["bets"][0]["payout"]) == ("banker", "pass", 1969)


def test_replay_of_a_forged_payout_tells_what_was_owed(played, tmp_path):
    events = copy.deepcopy(played.events)
    next(e for e in events if e["type"] == "bet_settled" and e["data"]["round"] == 3)["data"]["payout"] = 0
    (path := tmp_path / "forged.jsonl").write_bytes(sign(events))
    result = sabot("replay", path, "--round", 3, "--key", KEY)
    assert result.returncode == 1
    assert "WRONGLY paid 0.00 EUR instead of 11.10 EUR" in result.stdout


def test_a_void_s_reason_cannot_drive_the_terminal(tmp_path):
    play = Play()
    play.open()
    play.void("\x1b[2J\nPASS")
    (path := tmp_path / "void.jsonl").write_bytes(sign(play.events))
    assert "Reason: \\x1b[2J\\nPASS" in sabot("replay", path, "--round", 1, "--key", KEY).stdout


def test_coup_explains_and_prints_one_json_object_a_line(tmp_path):
    told = sabot("coup", "2s", "A♥", "3D,2C", "8S", "9H").stdout
    assert (
        "Banker has 3 and stands: Player's third card counts 8, and on 3 Banker draws against 0-7, 9." in told
    )
    assert "Not dealt: 9H" in told
    (path := tmp_path / "coups.csv").write_bytes(
        "\ufeff9S,2H,KD,3C,,\r\n,,,,,\r\n6s;10h;Ks;2d;5c\r\n".encode()
    )
    assert list(map(json.loads, sabot("coup", "--file", path, "--json").stdout.splitlines())) == [
        {
            "player": {"cards": ["9S", "KD"], "total": 9},
            "banker": {"cards": ["2H", "3C"], "total": 5},
            "winner": "player",
        },
        {
            "player": {"cards": ["6S", "KS"], "total": 6},
            "banker": {"cards": ["TH", "2D", "5C"], "total": 7},
            "winner": "banker",
        },
    ]


def test_a_bad_line_is_named_and_the_good_ones_are_printed():
    result = sabot("coup", "--file", "-", input="9S 2H KD 3C\n\n2S 2H\n8S 8H KD KC\n")
    assert (result.returncode, len(result.stdout.splitlines())) == (2, 2)
    assert "line 3" in result.stderr


def test_the_offline_commands_load_no_server_code():
    code = "import sys, sabot.cli.commands.replay, sabot.cli.commands.coup"
    code += "; print({'redis', 'flask', 'rq'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
