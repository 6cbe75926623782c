"""Describes a table's rules in one line. A log is checked against its own rules, so the auditor must see them."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from sabot import canonical
from sabot.game.presets import PRESETS, SIDE_BETS, build_rules
from sabot.game.rules import Rules


def describe_rules(rules: Rules) -> str:
    """The nearest preset, and every departure from it or from a side bet's usual odds."""
    if chain := rules.beacon:
        beacon = f"{chain.name}, {chain.margin_seconds} s or more after each deadline"
        return f"{describe_rules(replace(rules, beacon=None))}; dealt by beacons of {beacon}"
    side_bets = [spot for spot in SIDE_BETS if spot in rules.pays]

    def departures(preset: str) -> list[str]:
        usual = build_rules({"preset": preset, "side_bets": side_bets})
        return list(_differences(msgspec.to_builtins(usual), msgspec.to_builtins(rules), ()))

    nearest = min(PRESETS, key=lambda preset: len(departures(preset)))
    offered = f" with {', '.join(side_bets)}" if side_bets else ""
    return nearest + offered + (f", but {'; '.join(departures(nearest))}" if departures(nearest) else "")


def _differences(usual: Any, actual: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(usual, dict) and isinstance(actual, dict):
        for name in usual | actual:
            yield from _differences(usual.get(name), actual.get(name), (*path, name))
    elif usual != actual:
        yield f"{'.'.join(path)} is {canonical.encode(actual).decode()}"
