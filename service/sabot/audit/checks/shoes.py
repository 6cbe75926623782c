"""Re-derives every shoe of a table from its commitment, client seeds and links."""

from dataclasses import dataclass, field
from itertools import islice

from sabot import canonical
from sabot.audit.report import OVERDUE_MS, Examiner, Fault, Gap
from sabot.game.cards import Card
from sabot.game.coup import MAX_COUP_CARDS, Coup
from sabot.game.drawing import next_side, play_coup
from sabot.game.rules import Rules
from sabot.game.shoe import Shuffle, beacon_at, burn_count, chain, deal_shoe, link_before, mix_salt, shoe_size
from sabot.table import events as e
from sabot.table.commands import MAX_CLIENT_SEEDS
from sabot.table.dealer import Dealer
from sabot.table.limits import Limits, for_live_shoe
from sabot.table.public import public_limits


@dataclass
class ReplayedShoe:
    committed: e.ShoeCommitted
    committed_seq: int | None
    seed_hashes: list[bytes] = field(default_factory=list)
    # Set once the seed is revealed and matches the commitment.
    seed: bytes | None = None
    is_outdated: bool = False
    # A restart has retired the table's other shoe, so this one must go too.
    is_restarted: bool = False

    @property
    def salt(self) -> bytes:
        return mix_salt(bytes.fromhex(self.committed.commitment), self.seed_hashes)


class LiveShoe:
    def __init__(self, shoe: ReplayedShoe, rules: Rules, limits: Limits) -> None:
        self.shoe = shoe
        self.number = shoe.committed.shoe
        self.size = shoe_size(shoe.committed.decks)
        self.rules = rules
        self.rules_hash = canonical.digest(rules)
        self.limits = limits
        # Whether rounds must name their limits. None in a coup's proof, where the round's own are taken.
        self.has_new_limits: bool | None = False
        self.salt = shoe.salt
        # The number of cards drawn according to the log. After a false link, fewer cards than this are proven.
        self.drawn = 0
        self.burn_size = 1 if rules.burn else 0
        self.coups = 0
        self.beacons: list[tuple[int, str]] = []
        # A timed round may close before its deadline only for a reason that also retires the shoe.
        self.closed_early = False
        self.ending: e.RetireReason | None = None
        self.ended_at: int | None = None
        self._shuffle = Shuffle(shoe.committed.decks, self.salt)
        self._link = bytes.fromhex(shoe.committed.commitment)
        self._cards: list[Card] = []

    def prove(self, position: int, link: bytes) -> Card | None:
        """The card that stands at `position`, or None if `link` is not the committed chain's."""
        if position <= len(self._cards):
            return self._cards[position - 1]
        links = [link]
        for _ in range(position - len(self._cards)):
            links.append(link_before(links[-1]))
        if links.pop() != self._link:
            return None
        self._link = link
        for each in reversed(links):
            self._cards.append(self._shuffle.draw(each, beacon_at(self.beacons, len(self._cards) + 1)))
        return self._cards[-1]

    def skip_to(self, first: e.CardDrawn, beacons: list[tuple[int, str]]) -> None:
        """For a coup's proof: deal the burn and the coups before its `first` card again, from that card's link.

        This stops where the coup before ends, so a round that starts elsewhere has the wrong position.
        """
        self.beacons, before = list(beacons), min(first.position, self.size) - 1
        if before and self.prove(before, link_before(bytes.fromhex(first.link))) is None:
            self.drawn, self.burn_size = before, 0
        elif before:
            self.burn_size = burn_count(self._cards[0]) if self.rules.burn else 0
            self.drawn, coup = min(self.burn_size, before), Coup()
            for card in self._cards[self.drawn :]:
                coup = coup.with_card(next_side(self.rules.drawing, coup) or "player", card)
                if next_side(self.rules.drawing, coup) is None:
                    self.ending = "finished" if self.rules.is_last_coup(self.size - self.drawn) else None
                    self.drawn, self.coups, coup = self.drawn + coup.size, self.coups + 1, Coup()
        # Ignore `max_loss`: the proof lacks the other bets of the round, which may offset this one.
        self.limits, self.has_new_limits = public_limits(self.limits), None

    def coup_at(self, position: int) -> Coup | None:
        """The coup that starts at `position`, computed from the revealed seed. None if it cannot be known."""
        if self.shoe.seed is None or self.rules.beacon or position + MAX_COUP_CARDS > self.size:
            return None
        cards = deal_shoe(self.shoe.seed, self.shoe.committed.decks, self.salt)
        return play_coup(self.rules.drawing, (card for card, _ in islice(cards, position - 1, None)))


class ShoeAudit:
    def __init__(self, examiner: Examiner, opened: e.TableOpened, midway: bool) -> None:
        self._examiner = examiner
        # When the replay starts midway through a log, accept the first shoe's number and rules unchecked.
        self._settings = None if midway else (opened.rules, opened.limits)
        self._shoes = None if midway else 0
        self._waiting: ReplayedShoe | None = None
        self.live: LiveShoe | None = None
        self.closed_at: int | None = None
        self._sandbox_seed = opened.sandbox_seed

    def change_rules(self, event: e.RulesChanged) -> None:
        if self._settings == (event.rules, event.limits):
            # It would let the house throw away a waiting shoe that it dislikes.
            self._examiner.find(Fault.WRONG_SETTING, "the change of rules changes nothing")
        self._settings = (event.rules, event.limits)
        if self._waiting:
            self._waiting.is_outdated = True

    def change_limits(self, event: e.LimitsChanged) -> None:
        if self._settings:
            rules = self._settings[0]
            self._settings = (rules, event.limits)
            if live := self.live:
                live.limits, live.has_new_limits = for_live_shoe(event.limits, rules, live.limits), True

    def commit(self, event: e.ShoeCommitted) -> None:
        examiner = self._examiner
        if self._waiting:
            examiner.find(Fault.SHOE_NOT_REVEALED, f"shoe {self._shoes} is dropped without its seed")
        if self._shoes is not None:
            examiner.agrees(Fault.MISPLACED_EVENT, "the shoe's number", self._shoes + 1, event.shoe)
        if self._settings:
            examiner.agrees(Fault.WRONG_RULES, "the number of decks", self._settings[0].decks, event.decks)
        if self._sandbox_seed:
            derived = Dealer("", "", {}, sandbox_seed=self._sandbox_seed).commit(event.shoe, event.decks)
            what = "the commitment, by the sandbox seed,"
            examiner.agrees(Fault.WRONG_COMMITMENT, what, derived.commitment, event.commitment)
        elif examiner.used_elsewhere(event.commitment):
            examiner.find(Fault.SHOE_REUSED, f"shoe {event.shoe} has the commitment of another shoe")
        self._shoes = event.shoe
        self._waiting = ReplayedShoe(event, examiner.seq)

    def add_client_seed(self, event: e.ClientSeedAdded) -> None:
        if self._waiting and event.shoe == self._shoes:
            self._waiting.seed_hashes.append(bytes.fromhex(event.seed_hash))
            if len(self._waiting.seed_hashes) == MAX_CLIENT_SEEDS + 1:
                message = f"shoe {event.shoe} takes more than {MAX_CLIENT_SEEDS} client seeds"
                self._examiner.find(Fault.LATE_CLIENT_SEED, message)
        else:
            self._examiner.find(Fault.LATE_CLIENT_SEED, f"shoe {event.shoe} is not waiting for client seeds")

    def shuffle(self, event: e.ShoeShuffled) -> None:
        examiner, shoe = self._examiner, self._waiting
        if shoe is None or event.shoe != self._shoes:
            examiner.find(Fault.SHOE_REUSED, f"shoe {event.shoe} is shuffled but is not the one waiting")
            return
        if self.live:
            examiner.find(Fault.SHOE_NOT_REVEALED, f"shoe {self.live.number} is dropped without its seed")
        examiner.agrees(Fault.WRONG_SALT, "the salt", shoe.salt.hex(), event.salt)
        if shoe.is_outdated:
            examiner.find(Fault.WRONG_RULES, f"shoe {event.shoe} was committed before the rules changed")
        if shoe.is_restarted:
            examiner.find(Fault.SHOE_CUT_SHORT, "a restart retired the live shoe but not the waiting one")
        self._settings = self._settings or (event.rules, event.limits)
        has_its_decks = event.decks == event.rules.decks == shoe.committed.decks
        if not has_its_decks or (event.rules, event.limits) != self._settings:
            examiner.find(Fault.WRONG_RULES, f"shoe {event.shoe} does not have the table's rules and limits")
        self.live, self._waiting = LiveShoe(shoe, *self._settings), None
        examiner.count("shoes")

    def draw(self, event: e.CardDrawn, at_stake: dict[str, int] | None) -> Card | None:
        """Check one card. Returns the card that the chain yields, or None if it yields none."""
        examiner, live = self._examiner, self.live
        if live is None or event.shoe != live.number:
            examiner.find(Fault.MISPLACED_EVENT, f"a card is drawn from shoe {event.shoe}, which is not live")
            return None
        if event.position > live.size:
            examiner.find(Fault.DEALT_PAST_END, f"the shoe has no card {event.position}", at_stake=at_stake)
            return None
        examiner.agrees(Fault.WRONG_POSITION, "the card's position", live.drawn + 1, event.position, at_stake)
        live.drawn = max(live.drawn, event.position)
        card = live.prove(event.position, bytes.fromhex(event.link))
        if card is None:
            message = f"the link of card {event.position} does not lead to the commitment"
            examiner.find(Fault.WRONG_LINK, message, recorded=event.link, at_stake=at_stake)
        else:
            examiner.agrees(Fault.WRONG_CARD, f"card {event.position}", card, event.card, at_stake)
        if card and event.position == 1 and live.rules.burn:
            live.burn_size = burn_count(card)
        if (event.to == "burn") != (event.position <= live.burn_size):
            message = f"the burn takes {live.burn_size} cards, but card {event.position} goes to {event.to}"
            examiner.find(Fault.WRONG_BURN, message, at_stake=at_stake)
        examiner.count("cards")
        return card

    def retire(self, event: e.ShoeRetired) -> None:
        examiner, ending = self._examiner, None
        if self.live and event.shoe == self.live.number:
            shoe, ending, self.live = self.live.shoe, self.live.ending, None
        elif self._waiting and event.shoe == self._shoes:
            shoe, self._waiting = self._waiting, None
            ending = "rules_changed" if shoe.is_outdated else None
        else:
            examiner.find(Fault.MISPLACED_EVENT, f"shoe {event.shoe} is retired but is not at the table")
            return
        if event.reason == "restart" and (other := self.live.shoe if self.live else self._waiting):
            other.is_restarted = True
        # A restart leaves no other trace in the log, so that reason can only be counted.
        is_lost, is_closed = event.seed is None, self.is_table_closed
        if event.reason not in (ending, "restart", is_lost and "secret_lost", is_closed and "table_closed"):
            message = f"shoe {event.shoe} is retired as {event.reason}, which the log does not bear out"
            examiner.find(Fault.SHOE_CUT_SHORT, message, ending, event.reason)
        if ending != "finished":
            examiner.count("shoes_retired_early")
            examiner.report.retired_early[event.reason] += 1
        if event.seed is None:
            examiner.find(Fault.SHOE_NOT_REVEALED, f"shoe {event.shoe} is retired without its seed")
        elif chain(bytes.fromhex(event.seed), shoe.committed.decks)[0].hex() != shoe.committed.commitment:
            message = f"the seed of shoe {event.shoe} does not lead to its commitment"
            examiner.find(Fault.WRONG_SEED, message, recorded=event.seed)
        else:
            shoe.seed = bytes.fromhex(event.seed)

    @property
    def is_table_closed(self) -> bool:
        return self.closed_at is not None

    @property
    def next_rules(self) -> Rules | None:
        """None while a slice has not shown them."""
        return self._settings and self._settings[0]

    def require_next_commitment(self) -> None:
        if self._waiting is None:
            self._examiner.find(Fault.WRONG_COMMITMENT, "the next shoe's commitment is not in the log")

    def finish(self, goes_on: bool) -> None:
        owed: list[tuple[str, int | None]] = []
        if live := self.live:
            message = f"shoe {live.number} is live: its cards so far are proven, its seed is still to come"
            owed.append((message, live.ended_at or self.closed_at))
        if self.is_table_closed and self._waiting:
            owed.append((f"shoe {self._shoes} is not yet revealed", self.closed_at))
        for message, since in owed:
            if since is None or (goes_on and self._examiner.now <= since + OVERDUE_MS):
                self._examiner.leave_unchecked(Gap.LIVE_SHOE, message, routine=True)
            else:
                self._examiner.leave_owed(since + OVERDUE_MS, Fault.SHOE_NOT_REVEALED, Gap.LIVE_SHOE, message)
