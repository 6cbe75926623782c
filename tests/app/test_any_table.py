"""Random rule sets and random commands, on the real store."""

import random
from collections import Counter
from contextlib import suppress

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sabot.app.bets import cancelling, placing
from sabot.app.money import cashier
from sabot.app.service import Service
from sabot.app.tables import administration, rounds, tables
from sabot.app.tables.seats import change_seating
from sabot.errors import Refusal
from sabot.game.presets import PRESETS, SIDE_BETS
from sabot.game.spots import SPOTS
from sabot.house.events import MoneyDeposited
from sabot.store.keyspace import Keys
from sabot.table import seats
from sabot.table.administration import close, pause, resume
from sabot.table.limits import CurrencyLimits, Limits
from tests.support.api import audit
from tests.support.desk import Desk

PLAYERS, CURRENCIES, DEPOSIT = ("ann", "bo", "cy"), ("EUR", "JPY"), 20_000

rows = st.sets(st.integers(0, 7)).map(sorted)
odds = st.builds("{}:{}".format, st.integers(0, 30), st.integers(1, 4))
rule_sets = st.fixed_dictionaries(
    {
        "preset": st.sampled_from(list(PRESETS)),
        "side_bets": st.lists(st.sampled_from(list(SIDE_BETS)), max_size=4),
    },
    optional={
        "decks": st.sampled_from([6, 8]),
        "burn": st.booleans(),
        "cut_card": st.integers(14, 260),
        "shuffle_every_coup": st.booleans(),
        "ties": st.sampled_from(["returned", "lost", "naturals-returned"]),
        "rounding": st.sampled_from(["down", "refuse"]),
        "drawing": st.fixed_dictionaries(
            {"player": rows, "banker_if_player_drew": st.fixed_dictionaries({"4": rows})}
        ),
        "pays": st.dictionaries(
            st.sampled_from(["banker", "tie", "big"]), st.fixed_dictionaries({"win": odds})
        ),
    },
)
limit_sets = st.builds(
    Limits,
    max=st.none() | st.integers(500, 2000),
    max_loss=st.none() | st.integers(5000, 20_000),
    both_hands=st.booleans(),
    other_currencies=st.just({"JPY": CurrencyLimits(min=20)}),
)
ACTIONS = (
    ["bet"] * 12
    + ["deal"] * 4
    + ["cancel", "cancel", "void", "work", "seed", "sit", "leave", "pause", "change"]
)


def act(desk, action, dice, placed, later_rules):
    table = desk.do(tables.read_table, "t").table
    player, number = dice.choice(PLAYERS), table.round.number
    if table.round.phase == "over" and action in ("bet", "deal", "void"):
        desk.do(administration.change_status, "t", resume, None, None)
        number = desk.open()
    if action == "bet":
        spots = dice.sample(sorted((table.live_shoe or table).rules.pays), 2)
        wagers = {spot: dice.choice([1, 7, 100, 100, 200, 300]) for spot in spots[: dice.randint(1, 2)]}
        placed.append(
            desk.do(
                placing.place_bet,
                placing.BetRequest("t", number, player, wagers, dice.choice(CURRENCIES)),
                str(dice.random()),
            ).bet
        )
    elif action in ("sit", "leave"):
        command = (
            (lambda seating: seats.sit(seating, player, None))
            if action == "sit"
            else lambda seating: seats.leave(seating, player)
        )
        desk.do(change_seating, "t", command, None)
    else:
        {
            "deal": lambda: desk.deal(number),
            "cancel": lambda: placed and desk.do(cancelling.cancel_bet, dice.choice(placed[-3:]), None),
            "void": lambda: desk.do(rounds.void_round, "t", number, "why", None),
            "work": desk.work,
            "seed": lambda: desk.do(tables.add_client_seed, "t", player, None, None),
            "pause": lambda: desk.do(administration.change_status, "t", pause, None, None),
            "change": lambda: desk.do(
                administration.change_rules, "t", administration.RuleChange(later_rules, None, SPOTS), None
            ),
        }[action]()


def test_money_is_conserved_and_the_log_verifies(deployed):
    service, totals = Service(deployed), Counter()

    @settings(max_examples=12)
    @given(
        rule_sets, rule_sets, limit_sets, st.sampled_from([None, None, 3]), st.integers().map(random.Random)
    )
    def play(rules, later_rules, limits, seat_count, dice):
        desk, placed = Desk(service), []
        try:
            desk.table(rules=rules, limits=limits, acknowledged=tuple(SPOTS), seats=seat_count)
        except Refusal:
            assume(False)
        for player in PLAYERS:
            for currency in CURRENCIES:
                desk.do(cashier.transfer, MoneyDeposited, player, currency, DEPOSIT, currency)
        for action in ["sit"] * 4 + dice.choices(ACTIONS, k=80):
            with suppress(Refusal):
                act(desk, action, dice, placed, later_rules)
        desk.do(administration.change_status, "t", close, None, None)
        desk.work()

        report = audit(service.signer.verifier_key, *desk.exports().values())
        assert (report.findings, report.unchecked) == ([], [])
        played = desk.do(rounds.list_rounds, "t", 0, 1000)[0]
        for currency in CURRENCIES:
            house = sum(
                each.totals[currency].staked - each.totals[currency].paid
                for each in played
                if currency in each.totals
            )
            assert house + sum(
                desk.do(cashier.balances, player)[currency] for player in PLAYERS
            ) == DEPOSIT * len(PLAYERS)
        for player in PLAYERS:
            assert (
                service.store.redis.hmget(Keys(desk.operator).accounts(player), "EUR:pending", "JPY:pending")
                == [b"0"] * 2
            )
        totals.update(report.checked)

    play()
    assert min(totals[what] for what in ("payouts", "bets_cancelled", "rounds_voided", "shoes")) > 20
