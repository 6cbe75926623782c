"""One seeded run of three operators on one real Redis: with a ledger, with a remote wallet, and with a beacon table.

Their requests and replies are lost and their jobs overlap, while Redis is killed, rebuilt and archived, and its clock
steps.

For the ledger and the wallet operator, the seed fixes the commands, the cards, every fault, and the moments of the
restarts, rebuilds and archiving. So their failures repeat. It does not fix ids, times, or the order of the bets within
a wallet's batch. A stall of two seconds, or midnight, makes a decision stale, and so changes the rest of a run.

The seed cannot fix the beacon table. That goes by Redis's clock, which decides its cards and the step at which each
round closes. It has an operator and dice of its own, so that it changes nothing for the other two. A failure there may
need several runs of its seed to show again.
"""

import random
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sabot.log.streams import table_stream
from sabot.store.keyspace import Keys
from tests.simulation.beacon_play import BeaconPlay
from tests.simulation.checks import check_end
from tests.simulation.deployment import deployed
from tests.simulation.inspector import Inspector
from tests.simulation.play import Play
from tests.simulation.wallet_play import WalletPlay
from tests.support import peers


class Outcome(NamedTuple):
    # How often each thing happened.
    counts: Counter
    # All that another run of the seed must repeat.
    seeded: list
    # The verifier key, and by operator the zips that an inspector took.
    key: str
    exports: dict


def simulate(seed, inspected=False):
    with ExitStack() as cleanup:
        inspector = Inspector(Path(cleanup.enter_context(TemporaryDirectory())))
        deployment = cleanup.enter_context(deployed(inspector if inspected else None))
        wallet = cleanup.enter_context(peers.wallet(seed=seed))
        plays = Play(deployment, seed), WalletPlay(deployment, seed, wallet), BeaconPlay(deployment, seed)
        for play in plays[:2]:
            play.await_time_zone()
        for number, step in enumerate(_steps(random.Random(seed), deployment, *plays), 1):
            try:
                step()
            except Exception as error:
                again = f"SIMULATION_SEED={seed} ops/test tests/simulation"
                raise AssertionError(f"step {number} failed: {error!r}. To see it again: {again}") from error
        seeded = [(play.history, vars(play.model), play.archived) for play in plays[:2]]
        counts = _count(deployment, *plays)
        counts["nights"] = sum(map(inspector.finish, plays if inspected else ()))
        key = str(plays[0].service.signer.verifier_key)
        return Outcome(counts, [*seeded, wallet.injected], key, inspector.exports)


def _steps(dice, deployment, ledger, remote, beacon):
    """Random play, shuffled with a fixed list of trouble, so that every run has every kind."""

    def mixed(*trouble):
        dice.shuffle(steps := [*[ledger.step] * 30, *[remote.step] * 15, *[beacon.step] * 8, *trouble])
        return steps

    def plan(play, mishap, kind):
        return partial(play.mishaps.planned.append, (mishap, kind))

    def restart():
        # So that a beacon round is under way.
        beacon.tick()
        deployment.restart()

    plays, (one, other) = (ledger, remote, beacon), dice.sample([ledger, remote], 2)
    rebuilds = [plan(play, "rebuild", kind) for play in plays for kind in ("command", "settlement")]
    yield from mixed(restart, one.settle_during_rebuilds, plan(other, "restart", "command"))
    yield from mixed(plan(one, "restart", "settlement"), plan(remote, "rebuild", "transfer"), remote.archive)
    yield deployment.step_clock
    yield ledger.archive
    yield from _until(lambda: ledger.archived, [*[ledger.step] * 10, ledger.archive])
    # From here on, rebuilds and repeats have to read the archive.
    yield from mixed(restart, deployment.rebuild, *rebuilds)
    yield from _until(lambda: not ledger.mishaps.planned, [ledger.step])
    yield from _until(lambda: not remote.mishaps.planned, [remote.step])
    for play in plays:
        yield from (play.finish, play.archive, partial(check_end, play))


def _until(condition, steps):
    """Gives up in the end, and the counts then show what did not happen."""
    for _ in range(200 // len(steps)):
        if condition():
            return
        yield from steps


def _count(deployment, ledger, remote, beacon):
    notes, client = [each for play in deployment.plays for each in play.history], deployment.server.client
    counts, keys = Counter(each for each in notes if isinstance(each, str)), Keys(ledger.operator)
    counts["clock steps"] = ledger.desk().exports()["house"].count(b'"clock_stepped"')
    counts["restarts"] = len(deployment.restarts)
    counts["archived events"] = sum(play.archived for play in deployment.plays)
    counts["table lines out of Redis"] = len(ledger.desk().events()) - client.xlen(
        keys.stream(table_stream("t"))
    )
    counts["indexed bets out of Redis"] = len(ledger.taken) - client.hlen(keys.bets)
    counts["solo bets"] = len(ledger.desk().events("bet_settled", ledger.tables[-1]))
    counts["wallet wins"] = sum(each["amount"] > 0 for each in remote.applied("win"))
    counts["wallet rollbacks"] = len(remote.applied("rollback"))
    counts["wallet faults"] = remote.wallet.injected.total()
    counts["cosignatures"], counts["witness conflicts"] = map(deployment.witness.answers.count, (200, 409))
    counts["beacon rounds"] = len(beacon.desk().events("beacon_received"))
    counts["beacon bets"] = len(beacon.model.dealt_bets())
    return counts
