"""Everything that clients were shown of one operator's tables, and where the final log contradicts it."""

import json
import time
from collections import defaultdict

from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.merkle import Tree
from sabot.log.streams import Origin

SHOWN_TWICE = "coups shown with other cards"
BET_ON_SEEN = "bets on a coup that had been seen"
CONTRADICTED = "receipts and checkpoints that the log contradicts"
FORKED = "of them whose origin went on with another history"
MISFED = "feed lines that the log contradicts"


class Sightings:
    def __init__(self):
        # By table and round: each set of cards that was shown, and when the first card was.
        self.coups, self._seen_at = defaultdict(set), {}
        self.receipts, self.checkpoints, self.lines = set(), set(), set()

    def note_reply(self, table, reply):
        if reply.status >= 300:
            return
        if reply.headers.get_content_type() == "text/plain":
            self.checkpoints.add((table, reply.content.decode()))
        elif "receipt" in (body := reply.json):
            self.receipts.add((table, body["receipt"]))
        elif (round_ := body["round"] if isinstance(body.get("round"), dict) else body).get("winner"):
            self._note_coup(table, round_["round"], round_["player"]["cards"], round_["banker"]["cards"])

    def note_feed(self, table, lines):
        """The lines of one connection, as they arrive."""
        for number, hands in _coups(self._noted(table, line) for line in lines):
            self._note_coup(table, number, *hands)

    def _noted(self, table, line):
        self.lines.add((table, line))
        return json.loads(line)

    def _note_coup(self, table, number, player, banker):
        self._seen_at.setdefault((table, number), time.time() * 1000)
        self.coups[table, number].add((tuple(player), tuple(banker)))

    def contradictions(self, table, log):
        """Yields a kind and a description for each. `log` is the table's final lines."""
        events, logged = list(map(json.loads, log)), set(log)
        dealt = dict(_coups(events))
        for (where, number), shown in self.coups.items():
            if where == table and len(versions := shown | {dealt.get(number)}) > 1:
                yield SHOWN_TWICE, f"round {number}: {versions}"
        # A bet that only a receipt has left was taken all the same. All hosts share one clock.
        for event in map(
            json.loads, logged | {note.split("\n")[3] for where, note in self.receipts if where == table}
        ):
            seen_at = self._seen_at.get((table, event["data"].get("round")), event["at"])
            if event["type"] == "bet_placed" and event["at"] > seen_at:
                yield BET_ON_SEEN, f"bet {event['data']['bet']} on round {event['data']['round']}"
        resumed = [(each["data"]["epoch"], each["seq"]) for each in events if each["type"] == "log_resumed"]
        for origin, seq in self._contradicted(table, log):
            yield CONTRADICTED, f"{origin} at {seq}"
            # A freeze ends the epoch before the lost events, so their origin signs nothing else in their place.
            if not any(epoch > Origin.parse(origin).epoch and at <= seq for epoch, at in resumed):
                yield FORKED, f"{origin} at {seq}"
        yield from ((MISFED, line) for where, line in self.lines if where == table and line not in logged)

    def _contradicted(self, table, log):
        """The origin and `seq` of each receipt and checkpoint that the log does not bear out."""
        tree, roots, logged = Tree(), {}, set(log)
        for line in log:
            tree.append(line.encode())
            roots[tree.size] = tree.root()
        for _, origin, opened, bet, *_ in (
            note.split("\n") for where, note in self.receipts if where == table
        ):
            # A line holds its `seq`, so a line that is in the log is also in its place.
            if not logged >= {opened, bet}:
                yield origin, json.loads(bet)["seq"]
        for where, note in self.checkpoints:
            origin, size, root = SignedCheckpoint.parse(note).checkpoint
            if where == table and roots.get(size) != root:
                yield origin, size


def _coups(events):
    """Each round's number with the cards of Player and Banker. A feed may begin amid a coup, which is left out."""
    hands = None
    for event in events:
        data = event["data"]
        if event["type"] == "card_drawn" and data["to"] != "burn":
            if hands:
                hands[data["to"]] += (data["card"],)
        elif event["type"] == "round_resolved" and hands:
            yield data["round"], (hands["player"], hands["banker"])
            hands = None
        else:
            hands = {"player": (), "banker": ()}
