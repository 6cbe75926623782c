"""`sabot verify`."""

import gc
import time

import click

from sabot.app.recovery.chain_names import split_address
from sabot.audit.verdict import verdict
from sabot.auditor.bundles import is_zip
from sabot.cli import options
from sabot.cli.inputs import audit_files, key_option, load_witnesses, witness_options
from sabot.cli.outcome import DISCREPANCY, json_option, say_result
from sabot.cli.papers import verify_paper
from sabot.cli.sources import fetch_all, local, table_option
from sabot.cli.verdicts import describe
from sabot.remote.client import is_url


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@key_option()
@click.option(
    "--since",
    metavar="PATH",
    multiple=True,
    help="A kept checkpoint, or a folder of them, that the log must extend.",
)
@click.option(
    "--receipt",
    "receipts",
    metavar="PATH",
    multiple=True,
    help="A receipt, or a folder of them, that must be in the log.",
)
@witness_options
@click.option("--complete", is_flag=True, help="Fail if anything could not be checked.")
@options.strict
@table_option
@json_option
def verify(
    sources: tuple[str, ...],
    keys: tuple[str, ...],
    since: tuple[str, ...],
    receipts: tuple[str, ...],
    witness_keys: tuple[str, ...],
    quorum: int | None,
    complete: bool,
    strict: bool,
    table: str | None,
    as_json: bool,
) -> int:
    """Check exports: signature, tree, and every card, rule, payout and balance.

    A source is a file, a folder, a zip, a backup, - for standard input, or a server's URL with SABOT_API_KEY.
    Files need no server, Redis or secret. A case file, a receipt or an audit's signed result, given alone, is
    checked and told in plain words.
    """
    is_live = all(is_url(each) and not split_address(each)[1] for each in sources)
    if table and not is_live:
        raise click.UsageError(
            "--table chooses what to fetch from a server; with files, name the table's own"
        )
    witnesses = load_witnesses(witness_keys, quorum)
    is_alone = not (since or receipts or any(map(is_zip, sources)))
    if (
        is_alone
        and (status := verify_paper(sources, keys, witnesses, as_json, complete or strict)) is not None
    ):
        return status
    # Collect garbage less often: a replay makes millions of small objects and almost no reference cycles.
    gc.set_threshold(100_000)
    fetched_at = time.time() if is_live else None
    with local(sources, fetch_all(table)) as names:
        audit = audit_files(
            names, keys, since=since, receipts=receipts, fetched_at=fetched_at, witnesses=witnesses
        )
    say_result(as_json, verdict(audit, complete, strict), *describe(audit, complete, strict))
    return 0 if audit.report.passes(complete, strict) else DISCREPANCY
