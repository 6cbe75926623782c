"""A table whose limits change and whose shoes are ended early: honest logs, from any shoe on, in both verifiers."""

import random

import pytest
from msgspec.structs import replace

from sabot.audit.explain.search import Complaint, Search
from sabot.cli.inputs import audit_files
from sabot.cli.narration import narrate
from sabot.cli.verdicts import describe
from sabot.game.presets import build_rules
from sabot.table import administration
from sabot.table.duties import next_duty
from sabot.table.limits import CurrencyLimits, Limits, SpotLimits
from tests.support import relay
from tests.support.anchoring import slice_of
from tests.support.api import audit
from tests.support.logs import KEY, Play, sign

pytestmark = pytest.mark.usefixtures("in_both_verifiers")

ADMIN = "a" * 16


def settings(dice, beacon, rules=None):
    side_bets = dice.choice([[], ["big"]])
    rules = rules or replace(
        build_rules({"decks": 6, "cut_card": 260, "side_bets": side_bets}), beacon=beacon
    )
    spots = {spot: SpotLimits(max=dice.choice([40, 400])) for spot in rules.pays if dice.random() < 0.5}
    others = dice.choice([{}, {"USD": CurrencyLimits(spots=spots, max_loss=9000)}])
    most, loss = dice.choice([50, 500]), dice.choice([None, 350, 9000])
    return rules, Limits(max=most, spots=spots, max_loss=loss, other_currencies=others)


def meddle(play, dice, beacon):
    table, choice = play.table, dice.random()
    if choice < 0.3:
        play.apply(administration.change_limits(table, settings(dice, beacon, table.rules)[1], ADMIN))
    elif choice < 0.4:
        play.apply(administration.change_rules(table, *settings(dice, beacon), ["big"], ADMIN))
    elif choice < 0.55 and table.live_shoe:
        play.apply(administration.end_shoe(table, None, "why", ADMIN))
    play.duties()


def played(seed, beacon=None, **timing):
    dice = random.Random(seed)
    play = Play(*settings(dice, beacon), **timing)
    play.deposit("ann", 10**6)
    for _ in range(14):
        play.open()
        meddle(play, dice, beacon)
        spot, stake = dice.choice(sorted(play.table.live.rules.pays)), dice.choice([30, 300])
        if stake <= (play.table.live.limits.most(spot) or stake) and spot != "tie":
            play.bet("ann", {spot: stake})
        play.void() if dice.random() < 0.15 else play.deal()
        play.duties()
        meddle(play, dice, beacon)
        for _ in range(1 + bool(play.table.live_shoe)) if dice.random() < 0.1 else ():
            play.apply(next_duty(play.table, play.dealer, True, 0))
    return play.events


@pytest.mark.parametrize(
    "options",
    [{}, {"betting_seconds": 5}, {"betting_seconds": 5, "beacon": relay.CHAIN}],
    ids=["untimed", "timed", "beacon"],
)
def test_an_honest_table_passes_from_any_shoe_on(options, seed=1):
    events = played(seed, **options)
    assert {"limits_changed", "shoe_ended", "rules_changed"} <= {each["type"] for each in events}
    for first in (each["seq"] for each in events if each["type"] == "shoe_committed"):
        assert audit(KEY, slice_of(events, "table/t", first, len(events), True)).findings == []


def test_verify_prices_an_early_end_and_replay_tells_it(tmp_path):
    def a_round(play, meanwhile=list):
        play.open()
        play.bet("ann", {"player": 100})
        play.apply(meanwhile())
        return play.deal()

    play, unended = Play(), Play()
    for each in (play, unended):
        each.deposit("ann", 1000)
    a_round(play, lambda: administration.change_limits(play.table, Limits(max=700), ADMIN))
    a_round(play, lambda: administration.end_shoe(play.table, None, "new cards", ADMIN))
    withheld = [a_round(unended) for _ in range(3)][-1]
    (path := tmp_path / "t.jsonl").write_bytes(sign(play.events))
    text = "\n".join(describe(audit_files([str(path)], [KEY], [search := Search(Complaint())])))
    paid = {"player": "2.00 EUR", "tie": "1.00 EUR", "banker": "0.00 EUR"}[withheld.winner]
    assert f"next coup: 1\n  test/casino/1/table/t round 2: staked 1.00 EUR, would have paid {paid}" in text
    first, second = ("\n".join(narrate(each)) for each in search.stories())
    assert 'This round keeps its own. From the next they are, in minor units: {"max":700}' in first
    assert """This round's are, in minor units: {"max":700}""" in second
    assert "ends shoe 1 early, so this round is its last. Reason: new cards" in second
