"""Checks bets against their players' stake and loss limits, over all tables, in the order of ledger entries."""

from collections.abc import Iterable

from sabot.audit.checks.house import HouseAudit
from sabot.audit.report import Examiner, Fault, Report
from sabot.audit.scratch import Scratch, Spending, Usage
from sabot.table.protection import Protection, allowances


def check_player_limits(
    account: str, usages: Iterable[Usage], house: HouseAudit, report: Report, scratch: Scratch
) -> None:
    """Takes all the bets, payouts and refunds of one account."""
    _, player_id, currency = account.split(" ", 2)
    if not (protections := house.protections.get(player_id)):
        return
    spent = scratch.past.spending(account) if scratch.past else Spending()

    def is_past(protection: Protection, at: int) -> bool:
        return any(
            sum(spent.staked[day] - spent.paid[day] * each.less_payouts for day in each.days) > each.most
            for each in allowances(protection, currency, at)
        )

    for usage in usages:
        spent.add(usage)
        if usage.call == "bet" and all(is_past(each, usage.at) for each in protections.around(usage.at)):
            examiner = Examiner(report, usage.stream, scratch, usage.seq, usage.round)
            message = f"bet {usage.bet} takes {player_id} past a stake or loss limit"
            house.accuse(usage.at, examiner, Fault.PROTECTION_IGNORED, message, {currency: usage.amount})
