"""`sabot coup`."""

import click

from sabot.audit.explain.reasons import explain_draws, explain_result
from sabot.audit.explain.story import show_hand
from sabot.auditor.documents import reading
from sabot.cli.outcome import DISCREPANCY, UNUSABLE, json_option, say, say_json
from sabot.cli.recorded import Recorded, ends_with_winner, from_cells, from_text
from sabot.cli.rule_options import chosen_rules, preset_option, rules_option
from sabot.cli.sheets import Row, encoding_option, read_rows
from sabot.errors import Unusable
from sabot.game.cards import total
from sabot.game.coup import Coup, Hand
from sabot.game.drawing import Drawing
from sabot.game.notation import plain
from sabot.game.spots import PAIR_SPOTS, is_pair

_ANSWERS = {True: "yes", False: "no", None: "unknown"}


@click.command()
@click.argument("cards", metavar="[CARD]...", nargs=-1)
@click.option("--file", metavar="F", help="Read one coup a line; - is standard input.")
@encoding_option
@click.option("--pairs", is_flag=True, help="Also show the pair bets. Cards without suits always do.")
@preset_option
@rules_option
@json_option
def coup(
    cards: tuple[str, ...],
    file: str | None,
    encoding: str,
    pairs: bool,
    preset: str | None,
    rules_file: str | None,
    as_json: bool,
) -> int:
    """Apply the drawing rules to four to six cards in dealing order.

    The order is Player, Banker, Player, Banker, then any third cards: sabot coup 2S AH 3D 2C 8S

    A recorded winner may follow the cards. A disagreement gives exit status 1, and a row that cannot be read 2.
    """
    if bool(cards) == (file is not None):
        raise click.UsageError("give either cards or --file")
    drawing = chosen_rules(preset, None, rules_file).drawing
    if file is not None:
        with reading(file) as opened:
            if not (rows := read_rows(opened, encoding)):
                raise Unusable("it holds no coup")
        return _check_rows(drawing, rows, pairs, as_json)
    record = from_text(drawing, plain(" ".join(cards)))
    _show(record, None, pairs, as_json)
    if not as_json and not record.misdeal:
        say(*explain_draws(drawing, record.coup))
    say(*(f"Disagreement: {each}." for each in record.disagreements), err=True)
    return DISCREPANCY if record.disagreements else 0


def _check_rows(drawing: Drawing, rows: list[Row], pairs: bool, as_json: bool) -> int:
    winners_come_last = any(ends_with_winner(row.text) for row in rows if not row.header)
    notes, bad, with_winner, disagreeing = [], 0, 0, 0
    for row in rows:
        try:
            if row.header:
                record = from_cells(drawing, row.cells(row.header))
            else:
                record = from_text(drawing, row.checked_text(), winners_come_last)
        except Unusable as error:
            notes.append(f"line {row.line}: {error}")
            bad += 1
            continue
        _show(record, row.line, pairs, as_json)
        notes += [f"line {row.line} disagrees: {each}" for each in record.disagreements]
        with_winner += record.winner is not None
        disagreeing += bool(record.disagreements)
    if notes or with_winner or rows[-1].header:
        counts = f"{with_winner} with a recorded winner, {disagreeing} disagreeing, {bad} unreadable"
        say(*notes, f"{len(rows)} row(s): {counts}.", err=True)
    return UNUSABLE if bad else DISCREPANCY if disagreeing else 0


def _show(record: Recorded, line: int | None, pairs: bool, as_json: bool) -> None:
    hands = record.coup
    paired = _pairs(hands) if pairs or not (_has_suits(hands.player) and _has_suits(hands.banker)) else {}
    if as_json:
        shown: dict[str, object] = {
            "player": show_hand(hands.player),
            "banker": show_hand(hands.banker),
            "winner": hands.winner,
        }
        if paired:
            shown["pairs"] = paired
        if record.winner or record.misdeal:
            shown |= {"line": line, "recorded": record.winner, "disagreements": record.disagreements}
        say_json(shown)
        return
    unused = f" Not dealt: {' '.join(record.rest)}." if record.rest else ""
    answers = ", ".join(f"{spot.replace('_', ' ')} {_ANSWERS[won]}" for spot, won in paired.items())
    say(
        f"Player {' '.join(hands.player)} ({total(hands.player)}), Banker {' '.join(hands.banker)}"
        f" ({total(hands.banker)}). {explain_result(hands)}{unused}{answers and f' {answers.capitalize()}.'}"
    )


def _has_suits(hand: Hand) -> bool:
    return len(hand[0]) == 2


def _pairs(hands: Coup) -> dict[str, bool | None]:
    """Whether each pair bet wins. None if that depends on suits that were not given."""
    won: dict[str, bool | None] = {spot: lines["win"](hands) for spot, lines in PAIR_SPOTS.items()}
    if any(is_pair(hand) and not _has_suits(hand) for hand in (hands.player, hands.banker)):
        won["perfect_pair"] = None
    return won
