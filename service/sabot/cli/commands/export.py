"""`sabot export`."""

import re
from pathlib import Path

import click

from sabot.audit.explain.search import Period
from sabot.auditor import downloads
from sabot.auditor.documents import expand
from sabot.auditor.kept_checkpoints import SUFFIX, read_kept
from sabot.cli.outcome import json_option, say_result
from sabot.cli.sources import chosen_period, connect, period_options, table_option
from sabot.errors import Unusable
from sabot.files import new_folder, require_parent
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.streams import table_stream
from sabot.remote.client import Client


@click.command()
@click.argument("url")
@click.option(
    "--out",
    "-o",
    type=click.Path(path_type=Path),
    required=True,
    help="A file with --table, else a new folder.",
)
@table_option
@click.option("--rounds", metavar="A-B", help="With --table: the whole shoes that cover these rounds.")
@period_options
@click.option(
    "--since",
    metavar="PATH",
    multiple=True,
    help="A kept checkpoint, or a folder of them, to tie a period's slices to, for `verify --since`.",
)
@click.option(
    "--gzip",
    "zipped",
    is_flag=True,
    help="Compress a folder's files. A file is compressed if it ends in .gz.",
)
@json_option
def export(
    url: str,
    out: Path,
    table: str | None,
    rounds: str | None,
    start: str | None,
    end: str | None,
    tz: str,
    since: tuple[str, ...],
    zipped: bool,
    as_json: bool,
) -> None:
    """Fetch a whole operator or one period of it, with a signed manifest, or else one table.

    With --table, --rounds or a period gives the whole shoes that cover those rounds or dates.

    Needs an auditor's key in SABOT_API_KEY. Play can go on meanwhile.
    """
    client, period, numbers = connect(url), chosen_period(start, end, tz), _round_query(rounds, table)
    require_parent(out)
    if since and table:
        raise Unusable("--since is for the export of a whole operator, so it cannot go with --table")
    kept = [read_kept(Path(name)) for name in expand(since, [f"*{SUFFIX}"], "checkpoint")]
    if table:
        path = out / downloads.file_name(table_stream(table), zipped) if out.is_dir() else out
        if zipped and path.suffix != ".gz":
            path = path.with_name(path.name + ".gz")
        query = numbers | downloads.period_query(period)
        files = [downloads.download_stream(client, table_stream(table), path, **query)]
    else:
        files = _export_folder(client, out.absolute(), period, zipped, kept)
    text = f"Wrote {files[0]}." if table else f"Wrote {len(files)} files to {out}."
    say_result(as_json, {"files": list(map(str, files))}, text)


def _round_query(rounds: str | None, table: str | None) -> dict[str, object]:
    if rounds is None:
        return {}
    match = re.fullmatch(r"([1-9][0-9]{0,14})(?:(?:-|\.\.)([1-9][0-9]{0,14}))?", rounds)
    if not match or not table:
        raise Unusable("--rounds takes a round or a range such as 100-250, and needs --table")
    return {"first_round": match[1], "last_round": match[2] or match[1]}


def _export_folder(
    client: Client, out: Path, period: Period, zipped: bool, kept: list[SignedCheckpoint]
) -> list[Path]:
    with new_folder(out) as partial:
        if period == Period():
            files = list(downloads.download_operator(client, partial, zipped))
        else:
            files = list(downloads.download_period(client, partial, period, zipped, kept))
        files.append(downloads.download_refusals(client, partial, period))
    return [out / file.name for file in files]
