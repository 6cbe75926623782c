"""A period's report as one HTML page that needs no other file and runs no script."""

from functools import lru_cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from sabot.house.currencies import in_major_units
from sabot.lab.report import PeriodReport
from sabot.log.times import parse_zone, show_moment


@lru_cache(maxsize=16)
def _template(time_zone: str) -> Template:
    pages = Environment(
        loader=PackageLoader("sabot.lab", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(money=in_major_units, moment=partial(show_moment, zone=parse_zone(time_zone)))
    return pages.get_template("report.html")


def to_html(report: PeriodReport) -> str:
    return _template(report.time_zone).render(r=report)
