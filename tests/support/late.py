"""A table whose settlement left bets unpaid and paid them late, and what both verifiers must say of it."""

import copy

from sabot import canonical
from sabot.game.presets import build_rules
from sabot.log.coup_proof import FORMAT as COUP_FORMAT
from sabot.log.coup_proof import ProofFile
from sabot.log.export import FORMAT, ProvenLine, SliceHeader
from sabot.log.merkle import Tree
from sabot.log.proofs import prove_consistency, prove_inclusion
from tests.support.forging import Log
from tests.support.logs import Play, sign


def played():
    """A shoe for each coup. Bo's bets on round 1 and on the void round 2 are paid after round 4."""
    play = Play(build_rules({"shuffle_every_coup": True, "burn": False}))
    for player in ("ann", "bo"):
        play.deposit(player, 10_000)
    for number in range(1, 6):
        play.open()
        play.bet("ann", {"tie": 100})
        play.bet("bo", {"banker": 1010, "player": 500})
        if number <= 2:
            play.overlook()
        play.void() if number == 2 else play.deal()
        if number == 4:
            play.apply(play.owed)
    return play


def repaired():
    return Log(played().events)


def many_repaired(bets):
    play = Play()
    play.deposit("ann", 100 * bets)
    play.open()
    for _ in range(bets):
        play.bet("ann", {"banker": 100})
        play.overlook()
    play.deal()
    play.apply(play.owed)
    return play.events


def _late(log):
    return log.the("bet_settled", late=True)


def _never_paid(log):
    del log[log.where("bet_settled", late=True, round=2) :]


def _paid_again(**which):
    def forge(log):
        again = copy.deepcopy(log.the("bet_settled", **which))
        again["data"]["late"] = True
        log.append(again | {"at": log[-1]["at"]})

    return forge


def _unplayable_rules(log):
    _never_paid(log)
    rules = log[0]["data"]["rules"] | {"cut_card": 1}
    log.append(
        {"at": log[-1]["at"], "type": "rules_changed", "data": {"rules": rules, "limits": {}, "by": "k"}}
    )


# Each edit, and the codes that it must give, apart from `wrong_balance`.
CASES = {
    "repaired": (len, set()),
    "never paid": (_never_paid, {"payout_missing"}),
    "never paid, and the replay stops": (_unplayable_rules, {"payout_missing", "unknown_rule"}),
    "a cent more": (
        lambda log: _late(log)["data"].update(payout=_late(log)["data"]["payout"] + 1),
        {"wrong_payout"},
    ),
    "paid late twice": (_paid_again(late=True), {"payout_doubled"}),
    "paid on time and late": (_paid_again(round=1, player_id="ann"), {"payout_doubled"}),
    "late in a round that owes nothing": (_paid_again(round=3), {"payout_doubled"}),
    "to someone else": (
        lambda log: _late(log)["data"].update(player_id="eve"),
        {"payout_without_bet", "payout_missing"},
    ),
    "late before round_settled": (
        lambda log: log.change("bet_settled", {"round": 3}, late=True),
        {"misplaced_event"},
    ),
    "false on a timely payout": (lambda log: log.change("bet_settled", {"round": 3}, late=False), set()),
    "neither true nor false": (
        lambda log: _late(log)["data"].update(late=1),
        {"malformed_event", "payout_missing"},
    ),
}
# Each takes the mark off a payout that follows its `round_settled`.
UNMARKED = {
    "left out": lambda log: _late(log)["data"].pop("late"),
    "false": lambda log: _late(log)["data"].update(late=False),
}


class Signed:
    """Cuts slices and coup proofs from a log, as a server does."""

    def __init__(self, log):
        self._log = log
        header, *self._lines = sign(log).splitlines()
        self._note = canonical.parse(header)["checkpoint"]

    def _tree(self, start, end):
        tree = Tree()
        for line in self._lines[start:end]:
            tree.append(line)
        return tree

    def _root(self, start, end):
        return self._tree(start, end).root()

    def _proven(self, index):
        return ProvenLine(self._lines[index].decode(), prove_inclusion(self._root, index, len(self._lines)))

    def slice(self, shoe, last_seq=None):
        start, end = self._log.where("shoe_committed", shoe=shoe), last_seq or len(self._lines)
        after = prove_consistency(self._root, end, len(self._lines))
        hashes = (self._tree(0, start).edge, self._root(0, end), after)
        header = SliceHeader(self._note, FORMAT, start + 1, end, *hashes, self._proven(0))
        return b"\n".join([canonical.encode(header), *self._lines[start:end], b""])

    def first_coup(self, without=None):
        """With Bo's bet."""
        indexes = [
            index
            for index, event in enumerate(self._log)
            if (index < self._log.where("round_opened") or event["data"].get("round") == 1)
            and event["data"].get("player_id") != "ann"
            and event["type"] != without
        ]
        return canonical.encode(ProofFile(self._note, COUP_FORMAT, list(map(self._proven, indexes)), []))
