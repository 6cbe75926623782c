"""`sabot report`."""

from pathlib import Path

import click

from sabot.cli import options
from sabot.cli.inputs import audit_files, key_option, load_witnesses, witness_options
from sabot.cli.outcome import DISCREPANCY, json_option, say
from sabot.cli.sources import chosen_period, fetch_period, local, period_options, player_option
from sabot.errors import Unusable
from sabot.files import require_parent, write_durably
from sabot.lab.formats import FORMATS
from sabot.lab.reporter import Reporter, Scope
from sabot.log.times import parse_zone


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@key_option()
@witness_options
@period_options
@player_option
@options.large_win
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS)), help="By default that of --out's ending, or json."
)
@click.option(
    "--out", "-o", type=click.Path(path_type=Path, dir_okay=False), help="Standard output by default."
)
@options.strict
@json_option
def report(
    sources: tuple[str, ...],
    keys: tuple[str, ...],
    witness_keys: tuple[str, ...],
    quorum: int | None,
    start: str | None,
    end: str | None,
    tz: str,
    player: str | None,
    large_win: int,
    form: str | None,
    out: Path | None,
    strict: bool,
    as_json: bool,
) -> int:
    """Report on a period from verified exports: money, returns, voids, large wins, significant events.

    With --player it gives that player's full history. A finding or an alert gives exit status 1. With --strict,
    so does a period that the sources do not cover. From a server's URL, only the period is fetched and checked.
    """
    form = form or (out.suffix[1:].lower() if out and not as_json else "json")
    if form not in FORMATS:
        raise Unusable(f"give --format, or end --out in one of {', '.join(FORMATS)}")
    if out:
        require_parent(out)
    period = chosen_period(start, end, tz)
    reporter = Reporter(Scope(period, parse_zone(tz), player, large_win))
    witnesses = load_witnesses(witness_keys, quorum)
    with local(sources, fetch_period(period)) as names:
        figures = reporter.finish(audit_files(names, keys, [reporter], witnesses=witnesses).report, strict)
    content = FORMATS[form][1](figures)
    if out:
        write_durably(out, content, mode=0o644)
    else:
        click.echo(content, nl=False)
    say(*(f"Alert: {alert}." for alert in figures.alerts), err=True)
    say(*figures.notes, err=True)
    if figures.findings:
        codes = ", ".join(sorted({each["code"] for each in figures.finding_details}))
        say(
            f"The log fails verification with {figures.findings} finding(s): {codes}; run `sabot verify`.",
            err=True,
        )
    elif figures.verdict == "fail":
        say(
            "Nothing wrong was found, but --strict needs the whole operator, all of the period, and only routine gaps.",
            err=True,
        )
    return DISCREPANCY if figures.verdict == "fail" or figures.alerts else 0
