"""Lines of the log in plain words and real money. web/static/verifier/telling.js says the same, word for word."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from sabot.game.cards import total
from sabot.game.coup import Coup
from sabot.house import events as h
from sabot.house import wallet as w
from sabot.house.currencies import EXPONENTS
from sabot.log.case_file import WITHHELD
from sabot.log.lines import Record
from sabot.table import events as e

_YEAR_10000_MS = 253_402_300_800_000
_RANKS = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}
_SUITS = {"S": "spades", "H": "hearts", "D": "diamonds", "C": "clubs"}
_AT_WALLET = {h.AdjustmentOwed.type: "credited", h.ReversalOwed.type: "debited"}


def moment(at: int) -> str:
    if at >= _YEAR_10000_MS:
        return f"{at} ms after 1970"
    return f"{datetime.fromtimestamp(at // 1000, UTC):%Y-%m-%d %H:%M:%S}.{at % 1000:03} UTC"


def _named(code: str) -> str:
    return code.replace("_", " ").capitalize()


class Teller:
    def __init__(self, records: Sequence[Record] = ()) -> None:
        added = (each.event for each in records if isinstance(each.event, h.CurrencyAdded))
        self._exponents = {
            each.currency: each.exponent for each in added if 0 <= each.exponent <= 18
        } | EXPONENTS
        self._records = records
        # By the `seq` of what is owed.
        self._done_at_wallet = {
            each.seq: _AT_WALLET[each.event.type] for each in records if each.event.type in _AT_WALLET
        }
        self._coup = Coup()

    def money(self, amount: int, currency: str) -> str:
        if currency not in self._exponents:
            return f"{amount:,} of the smallest unit of {currency}"
        return f"{Decimal(amount).scaleb(-self._exponents[currency]):,f} {currency}"

    def tell(self) -> Iterator[str]:
        for record in self._records:
            if words := self._words(record):
                yield f"{moment(record.at)}: {words}"

    def _spots(self, amounts: dict[str, int], currency: str) -> str:
        return ", ".join(
            f"{self.money(amounts[spot], currency)} on {_named(spot)}" for spot in sorted(amounts)
        )

    def _hand(self, cards: Sequence[str]) -> str:
        names = (f"{_RANKS.get(card[0], card[0])} of {_SUITS[card[1]]}" for card in cards)
        return f"{total(cards)} ({', '.join(names)})"

    def _words(self, record: Record) -> str | None:
        match event := record.event:
            case e.RoundOpened():
                return f"Round {event.round} opened, with the cards of shoe {event.shoe}."
            case e.BetPlaced():
                return f"{event.player_id} bet {self._spots(event.wagers, event.currency)}."
            case e.BetCancelled():
                return f"The bet was cancelled, and {self.money(event.refund, event.currency)} was returned."
            case e.BettingClosed():
                return "Betting closed."
            case e.BeaconReceived():
                return f"Round {event.beacon_round} of the public beacon fixed the order of the cards."
            case e.CardDrawn(to="player" | "banker" as side):
                self._coup = self._coup.with_card(side, event.card)
            case e.RoundResolved():
                result = "It was a tie" if event.winner == "tie" else f"{_named(event.winner)} won"
                player, banker = self._hand(self._coup.player), self._hand(self._coup.banker)
                return f"Player had {player}. Banker had {banker}. {result}."
            case e.RoundVoided() | e.RoundAbandoned():
                return (
                    f"The house called the round off, so every stake is due back. Its reason: {event.reason}"
                )
            case e.BetSettled(payout=0):
                return "The bet lost, and nothing was paid."
            case e.BetSettled():
                paid, spots = (
                    self.money(event.payout, event.currency),
                    self._spots(event.payouts, event.currency),
                )
                return f"The bet was paid {paid}{', late' * event.late}, stakes included: {spots}."
            case e.ShoeCommitted() if len(self._records) == 2:
                return f"The house committed to the seed of shoe {event.shoe}."
            case e.ClientSeedAdded():
                return f"A player's seed with the hash {event.seed_hash} was added to shoe {event.shoe}."
            case w.WalletEvent():
                return self._wallet_words(event)
            case h.Adjustment():
                return self.tell_adjustment(event)
        return None

    def _wallet_words(self, event: w.WalletEvent) -> str | None:
        match event:
            case w.DebitReceived():
                taken = self.money(event.amount, event.currency)
                return f"The wallet took {taken} from {event.player_id} (transaction {event.transaction})."
            case w.DebitAborted():
                asked = f"{self.money(event.amount, event.currency)} from {event.player_id}"
                then = "A rollback is due." if event.rollback else "The wallet said that it took nothing."
                return f"The debit of {asked} failed (transaction {event.transaction}), so no bet was placed. {then}"
            case w.CreditQueued():
                owed = self.money(event.amount, event.currency)
                return (
                    f"A {event.call} of {owed} was queued for the wallet (transaction {event.transaction})."
                )
            case w.TransferClosed(by=str()):
                return f"Staff closed transaction {event.transaction} by hand; the wallet did not confirm it."
            case w.TransferClosed(sent=True):
                return f"The wallet confirmed transaction {event.transaction}."
            case w.TransferClosed():
                return "Nothing was sent to the wallet, which has chosen not to be told of losses."
        return None

    def tell_adjustment(self, event: h.Adjustment) -> str:
        approved = " A second admin approved it." if getattr(event, "approval", None) else ""
        why = "" if event.reason == WITHHELD else f" Its reason: {event.reason}"
        return self._adjustment_words(event) + approved + why

    def _adjustment_words(self, event: h.Adjustment) -> str:
        amount = self.money(event.amount, event.currency)
        took_back = f"The house took back an adjustment of {amount}"
        match event:
            case h.AdjustmentOwed():
                return f"The house granted {amount} as an adjustment, for staff to credit at the wallet."
            case h.ReversalOwed(cancels=True):
                return f"{took_back}, before it was credited."
            case h.ReversalOwed():
                return f"{took_back}, for staff to debit at the wallet."
            case h.AdjustmentReversed():
                return f"{took_back}."
            case h.AdjustmentCarriedOut():
                done = self._done_at_wallet.get(event.adjustment, "moved")
                return f"The house logged that staff have {done} {amount} at the wallet."
        return f"The house credited {amount} as an adjustment."
