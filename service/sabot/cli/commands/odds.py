"""`sabot odds`."""

import click

from sabot.cli.grid import print_table
from sabot.cli.outcome import json_option, say, say_json
from sabot.cli.rule_options import chosen_rules, decks_option, preset_option, rules_option
from sabot.lab.odds import odds_figures


@click.command()
@preset_option
@decks_option
@rules_option
@json_option
def odds(preset: str | None, decks: int | None, rules_file: str | None, as_json: bool) -> None:
    """Work out each spot's exact odds, by counting every coup of a full shoe."""
    rules = chosen_rules(preset, decks, rules_file)
    figures = odds_figures(rules)
    if as_json:
        say_json(figures)
        return
    say(f"{rules.decks} decks, {figures.sequences:,} ordered six-card sequences:")
    for winner, count in figures.counts.items():
        say(f"  {winner:<6} {count:>21,}  {count / figures.sequences:>8.4%}")
    say("")
    rows = []
    for spot, each in figures.spots.items():
        numbers = (
            each.win * 100,
            each.returned * 100,
            each.house_edge,
            each.return_,
            each.standard_deviation,
        )
        rows.append([spot, *(f"{number:.4f}" for number in numbers)])
    print_table(["Spot", "Wins %", "Returned %", "House edge %", "Return %", "Std dev"], rows)
    for spot, each in figures.spots.items():
        if each.warning:
            say(f"Warning: {spot} {each.warning}. A table must acknowledge that to offer it.")
