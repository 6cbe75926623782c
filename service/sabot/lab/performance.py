"""Actual against exact return: by spot over all tables, and for each table and pay table."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from sabot.audit.checks.bets import ReplayedBet
from sabot.audit.checks.observer import ReplayedRound
from sabot.audit.rulebook import describe_rules
from sabot.game.odds import exact_odds, gain_of
from sabot.game.payouts import commission_on, takes_commission
from sabot.lab.facts import Facts
from sabot.lab.report import PayTable, SpotReturn
from sabot.lab.returns import ReturnTally
from sabot.table.solo import game_of

_ID_DIGITS = 12


class Performance:
    def __init__(self) -> None:
        self._spots: dict[tuple[str, str], ReturnTally] = defaultdict(ReturnTally)
        # By table, hash of the rules, and currency.
        self._rows: dict[tuple[str, str, str], PayTable] = {}
        self._expected: dict[tuple[str, str, str], float] = defaultdict(float)

    def _key(self, round_: ReplayedRound, currency: str) -> tuple[str, str, str]:
        key = table, digest, _ = game_of(round_.stream.rpartition("/")[2]), round_.shoe.rules_hash, currency
        if key not in self._rows:
            self._rows[key] = PayTable(
                table, digest[:_ID_DIGITS], currency, describe_rules(round_.shoe.rules)
            )
        return key

    def add_in_play(self, round_: ReplayedRound, currency: str, staked: int) -> None:
        self._rows[self._key(round_, currency)].in_play += staked

    def add(self, round_: ReplayedRound, currency: str, bets: list[ReplayedBet]) -> None:
        rules, row = round_.shoe.rules, self._rows[key := self._key(round_, currency)]
        is_dealt = round_.status == "resolved" and round_.coup.size >= 4
        has_commission = is_dealt and takes_commission(rules.pays.get("banker", ()), round_.coup)
        by_spot = defaultdict[str, Counter[str]](Counter)
        for bet in bets:
            placed = bet.placed
            if bet.cancelled:
                row.cancelled_stakes += placed.stake
            elif bet.settled and round_.status == "voided":
                row.voided_stakes += placed.stake
            elif bet.settled and is_dealt and placed.wagers.keys() <= rules.pays.keys():
                payouts = bet.settled.payouts
                row.bets, row.staked, row.paid = (
                    row.bets + 1,
                    row.staked + placed.stake,
                    row.paid + bet.settled.payout,
                )
                row.commission += (
                    commission_on(placed.wagers.get("banker", 0), payouts) if has_commission else 0
                )
                for spot, stake in placed.wagers.items():
                    by_spot[spot].update(wagers=1, staked=stake, paid=payouts.get(spot, 0))
        row.rounds += bool(by_spot)
        for spot, sums in by_spot.items():
            self._expected[key] += self._spots[currency, spot].add_round(
                exact_odds(rules).spots[spot], gain_of(rules, round_.coup, spot), **sums
            )

    def spots(self) -> list[SpotReturn]:
        return [tally.row(*key) for key, tally in sorted(self._spots.items())]

    def pay_tables(self, facts: Facts) -> list[PayTable]:
        rows = []
        for key, row in sorted(self._rows.items()):
            table, digest = facts.tables[row.table], key[1]
            status = table.status[1]
            if status != "closed" and table.rules_now not in (None, digest):
                status = "replaced"
            # Only the house stream shows whether these are the rules with which the table opened.
            since = (table.rules_since.get(digest) or table.opened_at) if facts.knows_house else None
            rows.append(row := replace(row, status=status, available_since=since))
            if row.staked:
                row.actual_return = round(100 * row.paid / row.staked, 4)
                row.exact_return = round(100 * self._expected[key] / row.staked, 4)
        return rows
