"""Checks bets against their players' stake and loss limits, over all tables, in the order of ledger entries."""

from collections import Counter
from collections.abc import Iterable

from sabot.audit.checks.house import HouseAudit
from sabot.audit.report import Examiner, Fault, Report
from sabot.audit.scratch import Scratch, Usage
from sabot.table.protection import DAY_MS, Protection, allowances


def check_player_limits(usages: Iterable[Usage], house: HouseAudit, report: Report, scratch: Scratch) -> None:
    """Takes all the bets, payouts and refunds of one account."""
    staked, paid = Counter[int](), Counter[int]()
    open_bets: dict[str, tuple[int, int]] = {}

    def is_past(protection: Protection, currency: str, at: int) -> bool:
        return any(
            sum(staked[day] - paid[day] * each.less_payouts for day in each.days) > each.most
            for each in allowances(protection, currency, at)
        )

    for usage in usages:
        if usage.call == "bet":
            open_bets[usage.bet] = (usage.at // DAY_MS, usage.amount)
            staked[usage.at // DAY_MS] += usage.amount
            _, player_id, currency = usage.account.split(" ", 2)
            if all(
                is_past(each, currency, usage.at) for each in house.protections[player_id].around(usage.at)
            ):
                examiner = Examiner(report, usage.stream, scratch, usage.seq, usage.round)
                message = f"bet {usage.bet} takes {player_id} past a stake or loss limit"
                house.accuse(usage.at, examiner, Fault.PROTECTION_IGNORED, message, {currency: usage.amount})
        elif usage.bet in open_bets:
            day, stake = open_bets.pop(usage.bet)
            # A late payout of just the stake may be a refund, which is the reading that allows the most.
            if usage.call == "rollback" or (usage.call is None and usage.amount == stake):
                staked[day] -= stake
            else:
                paid[day] += usage.amount
