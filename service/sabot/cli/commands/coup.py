"""`sabot coup`."""

import click

from sabot.audit.explain.reasons import explain_draws, explain_result
from sabot.audit.explain.story import show_hand
from sabot.cli.inputs import reading, text_lines
from sabot.cli.outcome import json_option, say, say_json
from sabot.cli.rule_options import chosen_rules, preset_option, rules_option
from sabot.errors import Unusable, as_unusable
from sabot.game.cards import Card, NotACard, parse_cards, total
from sabot.game.coup import MAX_COUP_CARDS, Coup
from sabot.game.drawing import Drawing, OutOfCards, play_coup

MAX_LINES = 1_000_000


# A coup, and the cards that it did not need.
_Played = tuple[Coup, list[Card]]


@click.command()
@click.argument("cards", metavar="[CARD]...", nargs=-1)
@click.option("--file", metavar="F", help="Read one coup a line; - is standard input.")
@preset_option
@rules_option
@json_option
def coup(
    cards: tuple[str, ...], file: str | None, preset: str | None, rules_file: str | None, as_json: bool
) -> None:
    """Apply the drawing rules to four to six cards in dealing order.

    The order is Player, Banker, Player, Banker, then any third cards: sabot coup 2S AH 3D 2C 8S
    """
    if bool(cards) == (file is not None):
        raise click.UsageError("give either cards or --file")
    drawing = chosen_rules(preset, None, rules_file).drawing
    # All are played before any is printed, so a bad line leaves no partial output.
    for hands, rest in _play_file(drawing, file) if file is not None else [_play(drawing, " ".join(cards))]:
        if as_json:
            say_json(
                {"player": show_hand(hands.player), "banker": show_hand(hands.banker), "winner": hands.winner}
            )
            continue
        unused = f" Not dealt: {' '.join(rest)}." if rest else ""
        say(
            f"Player {' '.join(hands.player)} ({total(hands.player)}), Banker {' '.join(hands.banker)}"
            f" ({total(hands.banker)}). {explain_result(hands)}{unused}"
        )
        if file is None:
            say(*explain_draws(drawing, hands))


def _play(drawing: Drawing, text: str) -> _Played:
    with as_unusable(NotACard, OutOfCards):
        cards = parse_cards(text)
        if len(cards) > MAX_COUP_CARDS:
            raise Unusable(f"a coup has at most {MAX_COUP_CARDS} cards, not {len(cards)}")
        played = play_coup(drawing, cards)
    return played, cards[played.size :]


def _play_file(drawing: Drawing, name: str) -> list[_Played]:
    coups = []
    with reading(name) as file:
        for number, line in text_lines(file, MAX_LINES):
            with as_unusable(Unusable, prefix=f"line {number}: "):
                # A spreadsheet saves an empty row as separators alone, and may name its separator first.
                if line.strip(',;" \t') and not line.startswith("sep="):
                    coups.append(_play(drawing, line))
        if not coups:
            raise Unusable("it holds no coup")
    return coups
