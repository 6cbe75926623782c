"""A copy of an operator's log, the repairs that hide a change to it, and its signing."""

import heapq
import json
from collections import Counter
from typing import NamedTuple

from sabot import canonical
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import header_line
from sabot.log.manifest import Manifest
from sabot.log.merkle import Tree
from sabot.log.receipts import receipt_text
from sabot.log.streams import Origin
from tests.support.logs import SIGNER

_SIGNS = {
    "money_deposited": 1,
    "balance_adjusted": 1,
    "debit_received": 1,
    "adjustment_reversed": -1,
    "money_withdrawn": -1,
    "credit_queued": -1,
}


class NoChance(Exception):
    """This log has nothing that the trick could change."""


class Spot(NamedTuple):
    stream: str
    event: dict


def copied(value):
    return json.loads(json.dumps(value))


def line_of(event):
    # Not the product's encoder, which refuses some of what a forger writes.
    return json.dumps(event, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def change_of(event):
    kind, data = event["type"], event["data"]
    if kind in _SIGNS:
        return _SIGNS[kind] * data["amount"]
    return -sum(data["wagers"].values()) if kind == "bet_placed" else data.get("refund", data.get("payout"))


class Draft:
    def __init__(self, operator, streams, dice):
        self.operator, self.streams, self.dice = operator, copied(streams), dice
        self.is_remote = bool(self.all("wallet_configured"))
        self.epoch = max(each.event["data"]["epoch"] for each in self.all("log_resumed"))
        self.admin = self.key("admin")
        # The checkpoints in `log_resumed` that are signed again to fit the forged events before them.
        self.refitted = {each.event["data"].get("checkpoint") for each in self.all("log_resumed")} - {None}
        # What was changed, in words, and the bet whose receipt would expose it.
        self.note, self.victim = "", None

    def all(self, *kinds, **data):
        return [
            Spot(stream, event)
            for stream, events in self.streams.items()
            for event in events
            if (not kinds or event["type"] in kinds) and data.items() <= event["data"].items()
        ]

    def choose(self, choices):
        if not (choices := list(choices)):
            raise NoChance
        return self.dice.choice(choices)

    def pick(self, *kinds, **data):
        return self.choose(self.all(*kinds, **data))

    def key(self, role):
        return self.all("key_issued", role=role)[0].event["data"]["key_id"]

    def hex(self, digits):
        return f"{self.dice.getrandbits(4 * digits):0{digits}x}"

    @property
    def end(self):
        return max(event["at"] for events in self.streams.values() for event in events)

    def index(self, spot):
        return next(place for place, each in enumerate(self.streams[spot.stream]) if each is spot.event)

    def drop(self, *spots):
        for spot in spots:
            del self.streams[spot.stream][self.index(spot)]

    def put_after(self, spot, event):
        self.streams[spot.stream].insert(self.index(spot) + 1, event | {"at": spot.event["at"]})

    def add(self, stream, at, kind, **data):
        events = self.streams[stream]
        events.insert(sum(each["at"] <= at for each in events), {"at": at, "type": kind, "data": data})

    def repair_request(self, spot):
        """Make the second hash of `request` name the event as it now is, in every event that has that request."""
        kind, data = spot.event["type"], spot.event["data"]
        if kind == "bet_placed":
            asked = [spot.stream.partition("/")[2], data["round"], data["player_id"], None, data["wagers"]]
        elif "bet" in data:
            asked = [data["bet"], data["amount"], data["reason"]]
        else:
            asked = [data["player_id"], data["currency"], data["amount"]]
        request = f"{data['request'][:32]}:{canonical.digest([kind, *asked])[:32]}"
        for each in self.all(request=data["request"]):
            each.event["data"]["request"] = request

    def repair_ledger(self):
        balances, entries = Counter(), Counter()
        moving = [
            [each for each in events if change_of(each) is not None] for events in self.streams.values()
        ]
        for event in list(
            heapq.merge(*moving, key=lambda each: (each["at"], each.get("ledger", {}).get("entry", 0)))
        ):
            account = event["data"]["player_id"], event["data"]["currency"]
            balances[account] += change_of(event)
            entries[account] += 1
            event["ledger"] = {"balance": balances[account], "entry": entries[account]}

    def renumber(self):
        for events in self.streams.values():
            for seq, event in enumerate(events, 1):
                event["seq"] = seq

    def origin(self, stream, epoch=None):
        return Origin("test", self.operator, epoch or self.epoch, stream)

    def sign(self):
        """Returns the files of an export with its manifest, and each stream's checkpoint."""
        files, notes, listed = {}, {}, {}
        for stream, events in self.streams.items():
            tree, lines, origin = Tree(), [], self.origin(stream)
            for event in events:
                if event["type"] == "log_resumed" and event["data"].get("checkpoint") in self.refitted:
                    earlier = Checkpoint(
                        event["data"]["checkpoint"].partition("\n")[0], tree.size, tree.root()
                    )
                    event["data"]["checkpoint"] = SIGNER.sign(earlier.text)
                lines.append(line_of(event))
                tree.append(lines[-1])
            listed[origin] = Checkpoint(str(origin), tree.size, tree.root())
            name, note = stream.replace("/", "-"), SIGNER.sign(listed[origin].text)
            files[f"{name}.jsonl"] = b"\n".join([header_line(note), *lines, b""])
            notes[f"{name}.checkpoint"] = note.encode()
        files["manifest.txt"] = SIGNER.sign(Manifest(self.origin("house"), self.end, listed).text).encode()
        return files, notes

    def receipt(self, bet):
        stream, placed = self.all("bet_placed", bet=bet)[0]
        opened = next(e for s, e in self.all("round_opened", round=placed["data"]["round"]) if s == stream)
        resumed = [
            e["data"]["epoch"] for s, e in self.all("log_resumed") if s == stream and e["seq"] < placed["seq"]
        ]
        origin = self.origin(stream, max(resumed, default=1))
        return SIGNER.sign(receipt_text(origin, line_of(opened), line_of(placed))).encode()
