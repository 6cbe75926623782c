"""Lays a period's report out as a document."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from sabot.audit.checks.voids import VoidSummary
from sabot.house.currencies import EXPONENTS
from sabot.lab.changes import before_and_after
from sabot.lab.columns import ABOUT_FIGURES, ABOUT_HOLDINGS, CASHIER, HOLDINGS, PLAY, columns
from sabot.lab.report import PeriodReport
from sabot.lab.scope import scope_in_words
from sabot.lab.sections import Cells, Document, Heading, Section, short_scope
from sabot.log.times import parse_zone

_BET = "at table round player_id currency staked"
_NO_BALANCES = (
    "These sources cannot show it. It takes the operator's whole log from its start, and they are only a part of it."
    " Report on a whole export, or read the revenue, which has it for any day."
)


def heading_of(report: PeriodReport) -> Heading:
    part = "part" if report.coverage == "partial" else "all"
    earlier = scope_in_words(report.table, report.player_id)
    if part == "part" and not report.table:
        earlier = f"{earlier}, in a part of the log" if report.player_id else "Only a part of the log"
    return Heading(
        "Baccarat report",
        report.operator or "unknown",
        report.scope or earlier,
        report.start,
        report.end,
        parse_zone(report.time_zone),
        report.signer or "not recorded",
        report.made_at,
        short_scope(report.table, report.player_id, part),
    )


def lay_out(report: PeriodReport) -> Document:
    document = Document(heading_of(report), [], report.exponents | EXPONENTS, [])
    sections = [
        *_money(report),
        *_play(report),
        *_large(report),
        *_events(report, document),
        *_verdict(report),
    ]
    currencies = {row.get("currency") for section in sections for row in section.rows}
    unknown = sorted(each for each in currencies if each and each not in document.exponents)
    return document._replace(notes=list(_notes(report, document.heading, unknown)), sections=sections)


def _notes(r: PeriodReport, heading: Heading, unknown_currencies: list[str]) -> Iterator[tuple[str, bool]]:
    yield from ((note, bool(r.not_covered)) for note in r.notes)
    if r.findings:
        found = f"with {r.findings} finding(s). These figures are as it records them."
        yield f"The log behind this report fails verification, {found}", True
    elif r.verdict != "pass":
        why = "the sources are partial, do not cover the period, or leave more than routine things unchecked"
        yield f"This report fails the strict test. Nothing wrong was found, but {why}.", True
    elif r.not_covered:
        yield "Nothing wrong was found in what the sources do cover.", False
    else:
        when = " for this period" * bool(r.findings_in_other_periods)
        part = " It is only a part of the operator's log." * (r.coverage == "partial")
        yield f"The log behind this report passes verification{when}.{part}", False
    yield from ((f"Alert: {alert}.", True) for alert in r.alerts)
    if r.omitted:
        yield f"{r.omitted} rows of the lists are left out. Report on a shorter period to see them.", True
    if r.has_settings is False:
        lacking = "The sources lack the start of the house stream"
        yield f"{lacking}, so the time zone and the thresholds may not be the operator's.", True
    if unknown_currencies:
        codes = ", ".join(unknown_currencies)
        yield (
            f"Amounts in {codes} are in minor units, because the sources lack the house's record of the exponent.",
            True,
        )
    if r.coverage:
        span = "" if r.from_ is None else f", from {heading.moment(r.from_)} to {heading.moment(r.to or 0)}"
        witnessed = f" Witnessed until {heading.moment(r.witnessed_until)}." if r.witnessed_until else ""
        yield f"Coverage of the sources: {r.coverage}{span}.{witnessed} Checked by Sabot {r.verifier}.", False


def _section(
    name: str,
    title: str,
    names: str,
    rows: Iterable[Struct | Cells] | None,
    note: str = "",
    if_empty: str = "None.",
) -> Iterator[Section]:
    """No section if `rows` is None."""
    if rows is not None:
        cells = [asdict(row) if isinstance(row, Struct) else row for row in rows]
        yield Section(name, title, columns(names), cells, note, if_empty)


def _money(r: PeriodReport) -> Iterator[Section]:
    # A zero would claim that nothing was deposited, where the cashier was only not read.
    has_cashier = r.coverage != "partial" or r.owed is not None or any(row.deposited for row in r.totals)
    names = f"{PLAY} {CASHIER * (has_cashier and not r.table)} owed_to_wallet".split()
    note = ABOUT_FIGURES + " The cashier's stream was not read, so what is owed is not known." * (
        not has_cashier
    )
    for name, title, key, rows in (
        ("totals", "Totals", "", r.totals),
        ("days", "By day", "day", r.days),
        ("tables", "By table", "table", r.tables),
        ("players", "By player", "player_id", r.players),
    ):
        known = " ".join(each for each in names if not rows or getattr(rows[0], each) is not None)
        about = {"totals": note, "tables": "A row without a table has the cashier's sums." * (not r.table)}
        yield from _section(name, title, f"{key} currency {known}", rows, about.get(name, ""), "No activity.")
    if r.scope and not r.table:
        title = "Held for the player" if r.player_id else "Held for players"
        said = ("", _NO_BALANCES) if r.held_for_players is None else (ABOUT_HOLDINGS, "Nothing.")
        yield from _section("held_for_players", title, HOLDINGS, r.held_for_players or [], *said)
    note = "The period's payouts, refunds and adjustments that the remote wallet does not have where the sources end."
    yield from _section(
        "owed", "Owed to the wallet", "day table player_id currency amount bet adjustment", r.owed, note
    )
    stakes, shown = (
        "table round currency bets staked",
        " that the sources show" * bool(r.not_covered or r.beyond_slice),
    )
    yield from _section(
        "held", "In unfinished rounds", stakes, r.held, "", f"None{shown} at the end of the period."
    )
    note = "A slice ends in the middle of these rounds. What became of their stakes is later in the log."
    yield from _section("beyond_slice", "Beyond this slice", stakes, r.beyond_slice or None, note)


def _play(r: PeriodReport) -> Iterator[Section]:
    yield from _section(
        "pay_tables",
        "By pay table",
        """table pay_table currency rounds bets staked paid actual_return exact_return commission voided_stakes
        cancelled_stakes in_play status available_since rules""",
        r.pay_tables,
        "The exact return is that of the wagers as they were staked. The status is the latest that the sources show.",
        "No activity.",
    )
    yield from _section(
        "spots",
        "Actual against exact return",
        "currency spot rounds staked paid actual_return exact_return low high status",
        r.spots,
        "Honest play at these stakes leaves the band at most 3 times in 1,000.",
        "No bet was settled.",
    )
    yield from _priced("voids", "void_totals", "Voided rounds", r.voids, "")
    note = "Each is priced as a void: the bets of the shoe's last round, on the coup that was withheld."
    if r.early_ends:
        yield from _priced("early_ends", "early_end_totals", "Shoes ended early", r.early_ends, note)
    if r.cancellations and r.cancellations["count"]:
        note = f"{r.cancellations['count']} bet(s) were cancelled. They are priced by the cards revealed."
        rows = _by_currency(r.cancellations, "would_have_paid")
        yield from _section(
            "cancellations", "Cancelled bets", "currency would_have_paid suspicious", rows, note
        )


def _priced(name: str, totals_name: str, title: str, priced: VoidSummary, note: str) -> Iterator[Section]:
    rows = [
        {
            "at": void.opened_at,
            "table": void.stream.rpartition("/")[2],
            "round": void.round,
            "currency": currency,
            "staked": staked,
            "would_have_paid": None
            if void.would_have_paid is None
            else void.would_have_paid.get(currency or "", 0),
            "reason": void.reason,
        }
        for void in priced.rounds
        for currency, staked in void.staked.items() or [("", 0)]
    ]
    note += " Would have paid is empty where the log does not show the cards." * bool(priced.undisclosed)
    note += f" These are the first of {priced.count}." * (priced.count > len(priced.rounds))
    yield from _section(
        name, title, "at table round currency staked would_have_paid reason", rows, note.strip()
    )
    totals = [{"currency": currency} | asdict(each) for currency, each in priced.totals.items()]
    names = "currency staked would_have_paid house_saved favours deviations suspicious"
    yield from _section(totals_name, f"{title}, priced", names, totals or None)


def _large(r: PeriodReport) -> Iterator[Section]:
    note = "Each bet or transaction is held to the threshold of its own time. Where one is empty, nothing is listed."
    yield from _section(
        "thresholds",
        "Thresholds",
        "currency since large_win large_wager large_transaction",
        r.thresholds,
        note,
    )
    yield from _section("large_wins", "Large wins", f"{_BET} paid bet", r.large_wins)
    yield from _section("large_wagers", "Large wagers", f"{_BET} status bet", r.large_wagers)
    names = "at event player_id currency amount by seq"
    yield from _section("large_transactions", "Large transactions", names, r.large_transactions)
    note = (
        "Each player's sums over the period that reach its lowest threshold. A win counts without its stake."
    )
    yield from _section(
        "large_sums", "Large sums", "player_id kind currency amount threshold", r.large_sums, note
    )


def _events(r: PeriodReport, document: Document) -> Iterator[Section]:
    if r.player_id and r.scope:
        none = "None in force." if r.protection == [] else "These sources do not show them."
        names, note = (
            "set_by kind until currency span amount",
            "At the end of the period. Changes are significant events.",
        )
        yield from _section("protection", "Exclusions and limits", names, r.protection or [], note, none)
        yield from _section(
            "refunded_bets", "Voided and cancelled bets", f"{_BET} status bet", r.refunded_bets
        )
    if r.player_id:
        yield from _section(
            "history", "History", "at stream event currency entry change balance detail", r.history
        )
    rows = [asdict(row) | before_and_after(row, document) for row in r.significant_events]
    names = "subject by by_name reason before after approval" if r.scope else "detail"
    yield from _section("significant_events", "Significant events", f"at event {names} stream seq", rows)


def _verdict(r: PeriodReport) -> Iterator[Section]:
    def each_currency(details: Sequence[Cells]) -> list[Cells] | None:
        return [row for each in details for row in _by_currency(each, "at_stake")] or None

    found = "code message stream seq at currency at_stake attributable"
    yield from _section("findings", "Findings", found, each_currency(r.finding_details))
    yield from _section(
        "findings_in_other_periods",
        "Findings in other periods",
        found,
        each_currency(r.findings_in_other_periods),
    )
    gaps = r.unchecked_details or [{"message": text} for text in r.unchecked]
    yield from _section(
        "unchecked", "Not checked", "message stream routine currency at_stake", each_currency(gaps)
    )
    yield from _section("cannot_prove", "What no log can show", "message", r.cannot_prove or None)


def _by_currency(row: Cells, name: str) -> list[Cells]:
    amounts: dict[Any, Any] = row.get(name) or {None: None}
    return [{**row, "currency": currency, name: amount} for currency, amount in amounts.items()]
