"""What the house cannot rewrite because someone else holds it, and what its voids give away."""

import copy
import json

import pytest

from sabot import canonical
from sabot.errors import Unusable
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.manifest import Manifest
from sabot.log.receipts import receipt_text
from sabot.table import administration
from sabot.table.duties import _deal
from tests.support.api import audit, audited, standard_payout
from tests.support.books import a_house
from tests.support.forging import Log
from tests.support.logs import KEY, SIGNER, Play, sign


def checkpoint(export):
    return json.loads(export.splitlines()[0])["checkpoint"]


def test_a_bet_erased_without_trace_is_caught_by_its_receipt_or_a_kept_checkpoint():
    honest, forged = Play(), Play()
    for play in (honest, forged):
        play.deposit("ann", 100)
        play.open()
    honest.bet("ann", {"tie": 100})
    receipt = SIGNER.sign(receipt_text("test/casino/1/table/t", *map(canonical.encode, honest.events[-2:])))
    kept = checkpoint(sign(honest.events))
    for play in (honest, forged):
        play.deal()
    assert audit(KEY, sign(honest.events), receipts=[receipt], kept=[kept]).passes()
    assert audit(KEY, sign(forged.events)).passes()
    (finding,) = audit(KEY, sign(forged.events), receipts=[receipt]).findings
    assert (finding.code, finding.round, finding.at_stake) == ("receipt_not_in_log", 1, {"EUR": 100})
    assert [each.code for each in audit(KEY, sign(forged.events), kept=[kept]).findings] == [
        "history_rewritten"
    ]
    with pytest.raises(Unusable, match="none of the kept"):
        audit(KEY, sign(honest.cashier, "cashier"), kept=[kept])


def test_under_a_manifest_a_skipped_entry_is_a_finding_with_its_place(played):
    events = Log(copy.deepcopy(played.events))
    start = events.where("bet_placed", round=9, player_id="bo")
    for event in events[start:]:
        if event["data"].get("player_id") == "bo":
            event["ledger"] = {
                "balance": event["ledger"]["balance"] - 9000,
                "entry": event["ledger"]["entry"] + 1,
            }
    house = a_house(1)
    exports = [sign(events), sign(played.cashier, "cashier"), sign(house, "house")]
    signed = [SignedCheckpoint.parse(checkpoint(each)) for each in exports]
    manifest = Manifest(signed[2].origin, events[-1]["at"], {each.origin: each.checkpoint for each in signed})
    assert audit(KEY, *exports).passes()
    (finding,) = audit(KEY, SIGNER.sign(manifest.text).encode(), *exports).findings
    assert (finding.code, finding.seq, finding.round, finding.at_stake) == (
        "wrong_balance",
        start + 1,
        9,
        {"EUR": 9000},
    )


def voiding_play():
    play = Play()
    play.deposit("ann", 10**9)
    play.open()
    play.bet("ann", {"banker": 1000})
    play.void()
    return play


def voids(play):
    return audited(KEY, sign(play.events)).voids.summary()


def test_a_void_says_nothing_of_cards_that_are_still_hidden():
    summary = voids(voiding_play())
    assert (
        summary.undisclosed,
        summary.totals,
        summary.rounds[0].winner,
        summary.rounds[0].would_have_paid,
    ) == (1, {}, None, None)


def test_a_void_is_priced_by_the_next_coup_or_by_the_seed():
    dealt, closed = voiding_play(), voiding_play()
    dealt.open()
    winner = dealt.deal().winner
    closed.apply(administration.close(closed.table, "key", None))
    closed.duties()
    for play in (dealt, closed):
        assert voids(play).rounds[0].would_have_paid == {"EUR": standard_payout(winner, "banker", 1000)}
    assert dict(audit(KEY, sign(closed.events)).retired_early) == {"table_closed": 2}


@pytest.mark.parametrize("peeks", [True, False])
def test_a_house_that_voids_the_rounds_it_would_lose_stands_out(peeks):
    play = Play()
    play.deposit("ann", 10**9)
    for number in range(60):
        play.open()
        play.bet("ann", {"player": 1000})
        if _deal(play.table, play.dealer)[-1].winner == "player" if peeks else number % 2:
            play.void()
            play.open()
        play.deal()
    totals = voids(play).totals["EUR"]
    assert totals.suspicious == peeks
    assert not peeks or (totals.favours, totals.house_saved) == ("house", totals.staked)


@pytest.mark.parametrize(("hours", "codes"), [(1, set()), (25, {"payout_missing", "shoe_not_revealed"})])
def test_what_is_owed_for_more_than_a_day_is_a_finding(hours, codes):
    play = Play()
    play.deposit("ann", 100)
    play.open()
    play.bet("ann", {"tie": 100})
    play.deal()
    del play.events[-2:]
    play.apply(administration.close(play.table, "a" * 16, None))
    play.events[-1]["at"] = play.events[-2]["at"]
    house = a_house(1)
    exports = [sign(play.events), sign(play.cashier, "cashier"), sign(house, "house")]
    signed = [SignedCheckpoint.parse(checkpoint(each)) for each in exports]
    at = play.events[-1]["at"] + hours * 3_600_000
    manifest = Manifest(signed[2].origin, at, {each.origin: each.checkpoint for each in signed})
    assert {each.code for each in audit(KEY, SIGNER.sign(manifest.text).encode(), *exports).findings} == codes
