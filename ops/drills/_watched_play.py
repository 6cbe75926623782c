"""Play in which each API has clients of its own, and all that they are shown is kept."""

import json
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException

from ops.drills._play import TABLES, Play, keep_betting, keep_dealing
from ops.drills._sightings import Sightings
from tests.support.api import Operator, insist


class _Watched(Operator):
    def __init__(self, api, sightings):
        super().__init__(api.name, api.url, api.keys, api.verifier_key)
        self._sightings, self.bets, self.was_told_frozen = sightings, [], False

    def call_once(self, method, path, *more, **options):
        reply = super().call_once(method, path, *more, **options)
        if path.startswith("/tables/") and not path.endswith("/export"):
            self._sightings.note_reply(path.split("/")[2], reply)
        if path.endswith("/bets") and reply.status == 201:
            self.bets.append(reply.json["bet"])
        self.was_told_frozen = b'"code":"operator_frozen"' in reply.content
        return reply


class WatchedPlay(Play):
    def __init__(self, apis):
        self.sightings, self.name = Sightings(), apis[0].name
        super().__init__([_Watched(api, self.sightings) for api in apis], players=len(apis) + 1)

    def clients(self):
        """The last player repeats a request at any API, and the others stay with theirs."""
        routes = [*([api] for api in self.apis), self.apis]
        return [
            *(
                partial(keep_betting, via, who, self.acknowledged, 0.1)
                for via, who in zip(routes, self.players, strict=True)
            ),
            *(partial(keep_dealing, [api], 0.7) for api in self.apis),
            *(partial(keep_checking, api) for api in self.apis),
            *(partial(keep_watching, api, table, self.sightings) for api in self.apis for table in TABLES),
        ]

    def is_frozen(self):
        """Asks again, because the last reply may be from before a promotion."""
        return any(
            api.was_told_frozen and api.get("/tables").json.get("code") == "operator_frozen"
            for api in self.apis
        )

    def contradictions(self):
        for table in TABLES:
            log = self.apis[0].export(f"tables/{table}").decode().splitlines()[1:]
            for kind, what in self.sightings.contradictions(table, log):
                yield kind, f"{self.name}/{table}: {what}"


def keep_checking(api, stop):
    while not stop.wait(0.5):
        for table in TABLES:
            insist(partial(api.get, f"/tables/{table}/checkpoint"))


def keep_watching(api, table, sightings, stop):
    headers = {"Authorization": f"Bearer {api.keys['admin']}"}

    def lines(response):
        for row in response:
            if stop.is_set():
                return
            if row.startswith(b"data: ") and row.endswith(b"\n"):
                yield (line := row[6:-1].decode())
                headers["Last-Event-ID"] = str(json.loads(line)["seq"])

    while not stop.wait(0.2):
        connection = HTTPConnection(api.url.removeprefix("http://"), timeout=30)
        with suppress(OSError, HTTPException), closing(connection):
            connection.request("GET", f"/v1/tables/{table}/feed", headers=headers)
            if (response := connection.getresponse()).status == 200:
                sightings.note_feed(table, lines(response))
            elif response.status < 500:
                # The log no longer reaches that far. The lines that were shown will say so.
                headers.pop("Last-Event-ID", None)
