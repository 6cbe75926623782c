"""`sabot verifier`."""

from pathlib import Path

import click

from sabot.cli.outcome import say
from sabot.web.verifier import verifier_html


@click.command()
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The HTML file to write."
)
def verifier(out: Path) -> None:
    """Write the browser verifier: one HTML file that works from disk with no network."""
    out.write_bytes(verifier_html().encode())
    say(f"Wrote {out}. Open it in a browser.")
