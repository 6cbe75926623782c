"""Lays a statement of revenue out as a document, for a workbook or a CSV file."""

from collections.abc import Collection, Mapping
from datetime import date

from sabot.app.office.revenue import Statement
from sabot.app.operators.house import list_currencies
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.lab.columns import ABOUT_FIGURES, ABOUT_HOLDINGS, CASHIER, HOLDINGS, PLAY, columns
from sabot.lab.scope import scope_in_words
from sabot.lab.sections import Document, Heading, Section, short_scope
from sabot.log.times import parse_zone
from sabot.office.revenue import start_of

SECTIONS = ("rows", "totals", "held")
# A workbook of this many rows takes about half a minute to write.
MAX_ROWS = 100_000
_OWN_FIGURES = (
    "These are the house's own figures, and are not signed. For independent ones, run `sabot report`."
)


def heading_of(
    service: Service, caller: Caller, found: Statement, days: tuple[date, date], only: Mapping[str, str]
) -> Heading:
    zone, about, currency = (
        parse_zone(found.time_zone),
        (only.get("table"), only.get("player_id")),
        only.get("currency"),
    )
    return Heading(
        "Baccarat revenue",
        caller.operator,
        scope_in_words(*about) + f", in {currency}" * bool(currency),
        start_of(days[0], zone),
        start_of(days[1], zone),
        zone,
        service.signer.verifier_key.label,
        found.made_at,
        short_scope(*about) + f"-{currency}" * bool(currency),
    )


def lay_out(
    service: Service,
    caller: Caller,
    found: Statement,
    heading: Heading,
    by: Collection[str],
    only: Collection[str],
) -> Document:
    if len(found.rows) > MAX_ROWS:
        raise Refusal(Code.TOO_MANY, f"a file has at most {MAX_ROWS} rows; ask for fewer days", "to")
    keys = [name for name in ("day", "table", "player_id") if name in by]
    figures = columns(f"currency {PLAY} {CASHIER * ('table' not in only)} owed_to_wallet")
    title = f"By {', '.join(keys).removesuffix('_id') or 'currency'}"
    # The title says so too, because the heading may name one table or player.
    held = Section("held", "Held for all players", columns(HOLDINGS), found.held, ABOUT_HOLDINGS, "Nothing.")
    sections = [
        Section("rows", title, columns(" ".join(keys)) + figures, found.rows),
        Section("totals", "Totals", figures, found.totals, ABOUT_FIGURES),
        held,
    ]
    return Document(heading, [(_OWN_FIGURES, False)], list_currencies(service, caller), sections)
