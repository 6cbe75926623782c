"""`sabot simulate`."""

import secrets
from hashlib import sha512

import click
from msgspec import Struct
from rich.console import Console
from rich.progress import track

from sabot.cli.grid import print_table
from sabot.cli.outcome import json_option, say, say_json
from sabot.cli.rule_options import chosen_rules, decks_option, preset_option, rules_option
from sabot.game.odds import SpotOdds, exact_odds
from sabot.game.simulation import Simulation

_Z_95 = 1.959964


class Comparison(Struct):
    """House edges in percent."""

    wagers: int
    exact: float
    simulated: float
    low: float
    high: float
    contains_exact: bool


@click.command()
@click.option("--shoes", type=click.IntRange(1, 10**8), default=2000, help="Shoes to play.")
@click.option("--seed", help="Any text; the same seed plays the same shoes. Random by default.")
@preset_option
@decks_option
@rules_option
@json_option
def simulate(
    shoes: int, seed: str | None, preset: str | None, decks: int | None, rules_file: str | None, as_json: bool
) -> None:
    """Play real shoes, with burn and cut card, and set each spot's result beside its exact edge."""
    rules, seed = chosen_rules(preset, decks, rules_file), secrets.token_hex(8) if seed is None else seed
    simulation, console = Simulation(rules), Console(stderr=True)
    for number in track(
        range(shoes), "Dealing", console=console, transient=True, disable=not console.is_terminal
    ):
        material = sha512(f"{number} {seed}".encode(errors="surrogateescape")).digest()
        simulation.add_shoe(seed=material[:32], salt=material[32:])
    spots = {spot: _compare(simulation, spot, odds) for spot, odds in exact_odds(rules).spots.items()}
    coups = simulation.winners.total()
    counts = {each: simulation.winners[each] for each in ("player", "banker", "tie")}
    if as_json:
        seed = seed.encode(errors="replace").decode()
        say_json({"seed": seed, "shoes": shoes, "coups": coups, "counts": counts, "house_edge": spots})
        return
    shares = ", ".join(f"{winner} {count / coups:.2%}" for winner, count in counts.items())
    say(f"{shoes:,} shoes, {coups:,} coups, seed {seed}: {shares}", "")
    rows = []
    for spot, each in spots.items():
        interval, remark = f"{each.low:.2f} to {each.high:.2f}", "" if each.contains_exact else "outside"
        rows.append([spot, f"{each.exact:.4f}", f"{each.simulated:.4f}", interval, remark])
    print_table(["Spot", "Exact edge %", "Simulated %", "95% interval", ""], rows)
    say("", "By chance alone, about one interval in twenty misses its exact edge.")


def _compare(simulation: Simulation, spot: str, odds: SpotOdds) -> Comparison:
    wagers, edge = simulation.house_edge(spot)
    # Use the exact standard deviation. A short run may see no rare win, and so underestimate it.
    margin = _Z_95 * odds.standard_deviation / wagers**0.5 * 100
    exact, simulated = float(odds.house_edge * 100), float(edge * 100)
    return Comparison(
        wagers, exact, simulated, simulated - margin, simulated + margin, abs(simulated - exact) <= margin
    )
