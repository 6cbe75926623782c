"""A document as one HTML page that needs no other file and runs no script."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from sabot.lab.sections import Document

# A browser cannot show a row for each of a large operator's players. The other formats have them all.
MAX_PAGE_ROWS = 10_000


@cache
def _template() -> Template:
    pages = Environment(
        loader=PackageLoader("sabot.lab", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html")


def to_html(document: Document) -> str:
    return _template().render(d=document, most_players=MAX_PAGE_ROWS)
