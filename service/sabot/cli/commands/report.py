"""`sabot report`."""

import sys
import time
from pathlib import Path

import click

from sabot.cli import options
from sabot.cli.house import learn_house
from sabot.cli.inputs import audit_files, key_option, load_witnesses, witness_options
from sabot.cli.outcome import DISCREPANCY, json_option, say
from sabot.cli.sources import chosen_period, fetch_period, from_and_to, local, player_option, table_option
from sabot.errors import Refusal, Unusable, as_unusable
from sabot.files import require_parent, write_durably
from sabot.lab.formats import FORMATS, download
from sabot.lab.layout import lay_out
from sabot.lab.report import PeriodReport
from sabot.lab.reporter import Reporter
from sabot.lab.scope import LargeWins, Scope
from sabot.lab.tidy import to_tidy_csv
from sabot.log.streams import name_of, table_of
from sabot.log.times import parse_zone

_EVERY_SECTION = "all"


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@key_option()
@witness_options
@from_and_to
@click.option(
    "--tz", help="The time zone of days, and of times that name no offset. By default the operator's."
)
@table_option
@player_option
@options.large_win
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS)), help="By default that of --out's ending, or json."
)
@click.option(
    "--section", metavar="NAME", help="One section as a CSV table. `all` writes each into the folder --out."
)
@click.option("--out", "-o", type=click.Path(path_type=Path), help="Standard output by default.")
@options.strict
@json_option
def report(
    sources: tuple[str, ...],
    keys: tuple[str, ...],
    witness_keys: tuple[str, ...],
    quorum: int | None,
    start: str | None,
    end: str | None,
    tz: str | None,
    table: str | None,
    player: str | None,
    large_win: LargeWins,
    form: str | None,
    section: str | None,
    out: Path | None,
    strict: bool,
    as_json: bool,
) -> int:
    """Report on a period from verified exports: money, returns, voids, large wins, significant events.

    With --player it gives that player's history, exclusions and limits. A finding or an alert gives exit status 1.
    With --strict, so does a period that the sources do not cover. From a server's URL, only the period and the
    house stream are fetched and checked.
    """
    form = _chosen_format(form, section, out, as_json)
    # Refuse a bad zone or time before anything is fetched.
    if tz:
        chosen_period(start, end, tz)
    witnesses, facts = load_witnesses(witness_keys, quorum), learn_house(sources, keys, player)
    for code in large_win.keys() - {None}:
        if code and facts.knows_house and facts.exponent_of(code) is None:
            raise Unusable(
                f"--large-win names {code}, which is not in ISO 4217, nor one of the operator's own"
            )
    period = chosen_period(start, end, tz := tz or facts.time_zone)
    reporter = Reporter(Scope(period, parse_zone(tz), player, large_win, table), facts)
    with local(sources, fetch_period(period)) as names:
        audited = audit_files(names, keys, [reporter], witnesses=witnesses).report
    if table and not any(
        Scope(table=table).has_table(table_of(name_of(each.origin))) for each in audited.streams
    ):
        raise Unusable(f"the sources hold no table {table}")
    figures = reporter.finish(audited, strict, time.time_ns() // 1_000_000)
    _write(figures, form, section, out)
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


def _chosen_format(form: str | None, section: str | None, out: Path | None, as_json: bool) -> str:
    if section == _EVERY_SECTION:
        if not out or out.is_file():
            raise Unusable("--section all needs a folder as --out")
        form = form or "csv"
    elif out and out.is_dir():
        raise Unusable(f"--out must be a file, and {out} is a folder")
    form = form or ("json" if as_json else out.suffix[1:].lower() if out else "csv" if section else "json")
    if form not in FORMATS:
        raise Unusable(f"give --format, or end --out in one of {', '.join(FORMATS)}")
    if section and form != "csv":
        raise Unusable("--section is only for CSV")
    if out:
        require_parent(out)
    elif form == "xlsx" and sys.stdout.isatty():
        raise Unusable("give --out for a workbook")
    return form


def _write(figures: PeriodReport, form: str, section: str | None, out: Path | None) -> None:
    if out and section == _EVERY_SECTION:
        out.mkdir(exist_ok=True)
        for each in (document := lay_out(figures)).sections:
            name = document.heading.file_name(form, each.name)
            write_durably(out / name, to_tidy_csv(document, each), mode=0o644)
        return
    with as_unusable(Refusal, prefix="--section "):
        content = download(figures, form, section).content
    if out:
        write_durably(out, content, mode=0o644)
    else:
        click.echo(content, nl=False)
