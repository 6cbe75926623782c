"""Checks bets and deposits against their players' limits, over all tables, in the order of ledger entries."""

from collections.abc import Iterable

from sabot.audit.checks.house import HouseAudit
from sabot.audit.report import Examiner, Fault, Report
from sabot.audit.scratch import Scratch, Spending, Usage
from sabot.table.protection import ON_BETS, Protection, allowances_on


def check_player_limits(
    account: str, usages: Iterable[Usage], house: HouseAudit, report: Report, scratch: Scratch
) -> None:
    """Takes all the bets, payouts, refunds and deposits of one account."""
    _, player_id, currency = account.split(" ", 2)
    if not (protections := house.protections.get(player_id)):
        return
    spent = scratch.past.spending(account) if scratch.past else Spending()

    def is_past(protection: Protection, usage: Usage) -> bool:
        kinds = ON_BETS if usage.call == "bet" else ("deposit",)
        return any(
            sum(sign * getattr(spent, what)[day] for day in each.days for what, sign in each.terms)
            > each.most
            for each in allowances_on(kinds, currency, protection, house.days, usage.at)
        )

    for usage in usages:
        spent.add(usage)
        if usage.call in ("bet", "deposit") and all(
            is_past(it, usage) for it in protections.around(usage.at)
        ):
            examiner = Examiner(report, usage.stream, scratch, usage.seq, usage.round)
            message = f"bet {usage.bet} takes {player_id} past a stake or loss limit"
            if usage.call == "deposit":
                message = f"a deposit takes {player_id} past a deposit limit"
            house.accuse(usage.at, examiner, Fault.PROTECTION_IGNORED, message, {currency: usage.amount})
