"""The play of an operator with one timed beacon table. It goes by the real clock, so no seed repeats it."""

from contextlib import suppress

import msgspec

from sabot.app.tables.beacons import deal_with_beacon
from sabot.app.tables.clock import advance_table
from sabot.errors import Refusal
from tests.simulation.play import Play, passing_failures
from tests.support.relay import CHAIN
from tests.support.waiting import until


class BeaconPlay(Play):
    operator, tables, batch_size = "beacon", ("t",), 4

    def set_up(self):
        # The shortest rounds there are: two to three seconds from the opening to the cards.
        self.desk().table(rules={"beacon": msgspec.to_builtins(CHAIN)}, betting_seconds=1, pause_seconds=0)
        self.fund_players()
        self.tick()

    def tick(self):
        """What a worker's clock does: close on time, deal once the beacon is due, and open the next round."""
        service = self.desk().service
        deal_with_beacon(service, advance_table(service, self.operator, "t"))
        advance_table(service, self.operator, "t")

    def step(self):
        with passing_failures(), self.mishaps.troubled():
            self.tick()
        super().step()

    def actions(self, is_open):
        betting = {self.bet: 6, self.batch: 4} if is_open else {self.bet: 1}
        return betting | {self.transfer: 1, self.repeat: 1, self.job: 3}

    def finish(self):
        def has_played_enough():
            self.step()
            # Only a round that follows an interrupted one can show that an old shoe is still in use.
            _, interrupted = self.deployment.restarts[0][self.operator]["t"]
            return self.model.dealt_bets() and self.state("t").round.number > interrupted

        def is_over():
            # A void saves the wait for one more beacon, but only before the round's deadline.
            with suppress(Refusal):
                self.void("t")
            if self.state("t").round.phase != "over":
                self.tick()
            return self.state("t").round.phase == "over"

        until(has_played_enough, every=0.05)
        until(is_over, every=0.05)
        self.catch_up()
