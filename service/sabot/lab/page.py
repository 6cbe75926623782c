"""A period's report as one HTML page that needs no other file and runs no script."""

from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from sabot.house.currencies import in_major_units
from sabot.lab.report import PeriodReport
from sabot.log.times import parse_zone, show_moment


def to_html(report: PeriodReport) -> str:
    pages = Environment(
        loader=PackageLoader("sabot.lab", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(money=in_major_units, moment=partial(show_moment, zone=parse_zone(report.time_zone)))
    return pages.get_template("report.html").render(r=report)
