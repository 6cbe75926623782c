"""A house that serves any log, honest or forged, and an auditor who checks it night after night."""

import json
from functools import cache
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

from sabot import canonical
from sabot.auditor.nightly.nights import Choices
from sabot.auditor.nightly.run import run_night
from sabot.log.checkpoints import Checkpoint
from sabot.log.cosignatures import NO_WITNESSES
from sabot.log.export import FORMAT, SliceHeader, Tie
from sabot.log.manifest import Manifest, Start
from sabot.log.merkle import Tree
from sabot.log.proofs import prove_consistency
from sabot.log.streams import Origin
from sabot.log.times import parse_zone
from sabot.remote.client import Client
from tests.forger.draft import line_of
from tests.support.logs import SIGNER


class House(Client):
    """At any time it shows each stream up to its first event that is not yet due."""

    def __init__(self, streams, operator="casino"):
        self.streams, self.operator, self.now, self.sent = streams, operator, 0, 0
        # The epoch that it signs in, if that is not the one that its log gives.
        self.epoch = None
        self._lines = {name: list(map(line_of, events)) for name, events in streams.items()}
        self._tree = cache(self._tree)

    def size(self, name, at):
        events = self.streams.get(name, [])
        return next((place for place, each in enumerate(events) if each["at"] >= at), len(events))

    def _tree(self, name, start, end):
        (tree := Tree()).extend(self._lines.get(name, [])[start:end])
        return tree

    def origin(self, name):
        house = self.streams["house"][: self.size("house", self.now)]
        epochs = [each["data"]["epoch"] for each in house if each["type"] == "log_resumed"]
        return Origin("test", self.operator, self.epoch or max(epochs, default=1), name)

    def checkpoint(self, name, size):
        return Checkpoint(str(self.origin(name)), size, self._tree(name, 0, size).root())

    def stream(self, method, path, *_):
        route, query = urlsplit(path).path.removeprefix("/v1/"), dict(parse_qsl(urlsplit(path).query))
        name, _, call = route.replace("tables/", "table/").rpartition("/")
        yield getattr(self, f"_{call}")(name, query)

    def _checkpoint(self, name, _):
        return SIGNER.sign(self.checkpoint(name, self.size(name, self.now)).text).encode()

    def _events(self, *_):
        return json.dumps({"events": [], "next": None}).encode()

    def _period(self, _, query):
        start, end = int(query.get("from", 0)), int(query["to"])
        names = [name for name in self.streams if self.size(name, end) or name in ("house", "cashier")]
        ends = {self.origin(name): self.checkpoint(name, self.size(name, end)) for name in names}
        sizes = {origin: self.size(origin.stream, start) for origin in ends}
        return SIGNER.sign(Manifest(self.origin("house"), end, ends, Start(start, sizes)).text).encode()

    def _slice(self, name, query):
        first, last, size = int(query["first_seq"]), int(query["last_seq"]), self.size(name, self.now)
        last = size if query.get("widen") else last

        def head(of):
            proof = prove_consistency(lambda *span: self._tree(name, *span).root(), of, size) if of else []
            return self._tree(name, 0, of).root(), proof

        ties = [each for each in map(int, query.get("ties", "0").split(",")) if 0 < each <= size]
        header = SliceHeader(
            self._checkpoint(name, None).decode(),
            FORMAT,
            first,
            last,
            self._tree(name, 0, first - 1).edge,
            *head(last),
            ties=tuple(Tie(each, *head(each)) for each in ties),
        )
        self.sent += last - first + 1
        return b"\n".join([canonical.encode(header), *self._lines.get(name, [])[first - 1 : last], b""])


def choices(witnesses=NO_WITNESSES, zone="UTC"):
    return Choices([SIGNER.verifier_key], witnesses, parse_zone(zone), {None: 5})


def night(house, folder, at, chosen=None, **options):
    """One run, by a clock that says `at`."""
    house.now = at
    with patch("sabot.auditor.nightly.fetching.time") as clock:
        clock.time_ns.return_value = at * 1_000_000
        return run_night(house, folder, chosen or choices(), **options)
