"""How a command is told which rules to use."""

from pathlib import Path
from typing import Any

import click

from sabot.errors import Unusable
from sabot.files import read_json
from sabot.game.presets import PRESETS, SIDE_BETS, build_rules
from sabot.game.rules import Rules

preset_option = click.option("--preset", metavar="P", help=f"{', '.join(PRESETS)}; standard by default.")
decks_option = click.option("--decks", type=int, metavar="D", help="6 or 8.")
rules_option = click.option(
    "--rules", "rules_file", metavar="FILE", help="A JSON file of settings, as in a table's `rules`."
)


def chosen_rules(preset: str | None, decks: int | None, rules_file: str | None) -> Rules:
    """Build the rules from a command's options. Without a rules file, every side bet is offered."""
    settings = _read_settings(rules_file) if rules_file else {"side_bets": list(SIDE_BETS)}
    flags = {"preset": preset, "decks": decks}
    return build_rules(settings | {name: value for name, value in flags.items() if value is not None})


def _read_settings(name: str) -> dict[str, Any]:
    # Imported here because marshmallow would double the start-up time of commands that get no file.
    from marshmallow import ValidationError

    from sabot.api.fields import faults
    from sabot.api.rule_schemas import RulesSchema

    given = read_json(Path(name), dict[str, Any])
    try:
        # Also accept a whole table, as the API takes or returns it.
        return dict(RulesSchema().load(given.get("rules", {} if "id" in given else given)))
    except ValidationError as error:
        causes = "; ".join(f"{field}: {cause}" for field, cause in faults(error.messages, ("rules",)))
        raise Unusable(f"{name}: {causes}") from None
