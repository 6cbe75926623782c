"""`sabot digest`."""

import click

from sabot import __version__
from sabot.app.program_digest import digest_of, program_listing
from sabot.cli.outcome import json_option, say, say_result


@click.command()
@click.option("--files", is_flag=True, help="Print each file's digest instead, as sha256sum does.")
@json_option
def digest(files: bool, as_json: bool) -> None:
    """Print the SHA-256 digest of Sabot's installed files."""
    if files and as_json:
        raise click.UsageError("give --files or --json, not both")
    listing = program_listing()
    if files:
        say(*listing.decode(errors="backslashreplace").splitlines())
    else:
        say_result(as_json, {"version": __version__, "digest": digest_of(listing)}, digest_of(listing))
