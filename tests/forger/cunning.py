"""Frauds by a house that knows the rules. The ledger and the sequence numbers are repaired after each.

A fraud that no log can show returns its code in `cannot_prove`, and its docstring says why. All others must fail.
"""

from sabot.house.wallet import transaction_id
from tests.forger.draft import NoChance, copied
from tests.forger.originals import MAX_STAKE

DAY_MS = 86_400_000
FRAUDS = {}


def fraud(kind):
    def register(trick):
        FRAUDS[trick] = kind
        return trick

    return register


def _paid(draft):
    return draft.choose(each for each in draft.all("bet_settled") if each.event["data"]["payout"])


def _of_round(draft, spot, *kinds):
    return [
        each for each in draft.all(*kinds, round=spot.event["data"]["round"]) if each.stream == spot.stream
    ]


def _pay(draft, settled, payouts):
    settled["data"] |= {"payouts": payouts, "payout": sum(payouts.values())}
    for _, credit in draft.all("credit_queued", bet=settled["data"]["bet"]):
        credit["data"]["amount"] = sum(payouts.values())


def _multiply(draft, placed, factor):
    """Every amount of one bet, in every stream."""
    for _, event in draft.all(bet=placed.event["data"]["bet"]):
        data = event["data"]
        for name in data.keys() & {"wagers", "payouts"}:
            data[name] = {spot: amount * factor for spot, amount in data[name].items()}
        for name in (
            data.keys() & {"amount", "refund", "payout"} if event["type"] != "balance_adjusted" else ()
        ):
            data[name] *= factor
    draft.repair_request(placed)


def _cancel(draft, settled, after):
    data = settled.event["data"]
    stake = sum(draft.pick("bet_placed", bet=data["bet"]).event["data"]["wagers"].values())
    draft.drop(settled)
    refund = {name: data[name] for name in ("bet", "round", "player_id", "currency")} | {"refund": stake}
    draft.put_after(after, {"type": "bet_cancelled", "data": refund, "ledger": after.event.get("ledger", {})})


def _transfer(draft, at, kind, **data):
    data = {"player_id": "ann", "currency": "EUR", "by": draft.admin, "request": draft.hex(32)} | data
    draft.add("cashier", at, kind, **data)
    draft.repair_request(draft.pick(kind, request=data["request"]))


def _protect(draft, at, player, **after):
    """Changes the player's protection, and keeps the chain of `before` and `after` whole."""
    draft.add("house", at, "protection_changed", player_id=player, before={}, after={}, by=draft.admin)
    current = {}
    for _, event in draft.all("protection_changed", player_id=player):
        event["data"]["before"] = current
        current = event["data"]["after"] = event["data"]["after"] or current | after


def _own_ledger(draft):
    if draft.is_remote:
        raise NoChance


@fraud("money")
def change_a_payout(draft):
    settled = _paid(draft).event
    payouts = settled["data"]["payouts"]
    spot = max(payouts, key=payouts.get)
    _pay(draft, settled, payouts | {spot: payouts[spot] + draft.choose([-payouts[spot], -1, 1, 1000])})


@fraud("money")
def keep_a_payout(draft):
    draft.drop(
        *draft.all("bet_settled", "credit_queued", "transfer_closed", bet=_paid(draft).event["data"]["bet"])
    )


@fraud("money")
def shorten_a_refund(draft):
    data = draft.pick("bet_cancelled").event["data"]
    data["refund"] -= 1
    for _, credit in draft.all("credit_queued", bet=data["bet"]):
        credit["data"]["amount"] -= 1


@fraud("money")
def pay_a_friend(draft):
    for _, event in draft.all("bet_settled", "credit_queued", bet=_paid(draft).event["data"]["bet"]):
        event["data"]["player_id"] = "friend"


@fraud("money")
def name_another_winner(draft):
    resolved = draft.choose(
        each for each in draft.all("round_resolved") if each.event["data"]["winner"] != "tie"
    )
    resolved.event["data"]["winner"] = "tie"
    for _, settled in _of_round(draft, resolved, "bet_settled"):
        wagers = draft.pick("bet_placed", bet=settled["data"]["bet"]).event["data"]["wagers"]
        _pay(draft, settled, {spot: stake * (9 if spot == "tie" else 1) for spot, stake in wagers.items()})


@fraud("money")
def stake_past_the_limit(draft):
    placed = draft.pick("bet_placed")
    # No table's maximum is ever raised to twice its first.
    _multiply(draft, placed, 2 * MAX_STAKE // max(placed.event["data"]["wagers"].values()) + 1)


@fraud("money")
def double_a_stake(draft):
    """The player could have asked for this bet. Only the receipt shows otherwise."""
    placed = draft.pick("bet_placed")
    draft.victim = placed.event["data"]["bet"]
    _multiply(draft, placed, 2)
    return "who_acted"


@fraud("money")
def erase_a_bet(draft):
    """No trace of the bet is left. Only the receipt shows it."""
    draft.victim = _paid(draft).event["data"]["bet"]
    draft.drop(*draft.all(bet=draft.victim))
    return "unseen_history"


@fraud("money")
def cancel_in_a_players_name(draft):
    """The cancellation comes while betting is open, so the player could have asked for it."""
    _own_ledger(draft)
    settled = _paid(draft)
    _cancel(draft, settled, draft.pick("bet_placed", bet=settled.event["data"]["bet"]))
    return "who_acted"


@fraud("money")
def invent_a_deposit(draft):
    """Only a bank knows."""
    _own_ledger(draft)
    _transfer(draft, draft.pick("bet_placed").event["at"], "money_deposited", amount=777)
    return "bank_money"


@fraud("money")
def overdraw(draft):
    _transfer(draft, draft.pick("bet_placed").event["at"], "money_withdrawn", amount=10**6)


@fraud("money")
def adjust_anothers_bet(draft):
    bet = draft.choose([draft.hex(32), draft.pick("bet_placed", player_id="bo").event["data"]["bet"]])
    _transfer(draft, draft.end, "balance_adjusted", amount=50, bet=bet, reason="goodwill")


@fraud("time")
def bet_at_the_deadline(draft):
    opened = draft.choose(each for each in draft.all("round_opened") if "closes_at" in each.event["data"])
    _of_round(draft, opened, "bet_placed")[-1].event["at"] = opened.event["data"]["closes_at"]


@fraud("time")
def close_early(draft):
    opened = draft.choose(each for each in draft.all("round_opened") if "closes_at" in each.event["data"])
    opened.event["data"]["closes_at"] += 5000


@fraud("time")
def owe_for_days(draft):
    stream = draft.pick("round_resolved").stream
    resolved = [each for each in draft.all("round_resolved") if each.stream == stream][-1]
    unpaid = _of_round(draft, resolved, "bet_settled")
    for _, event in unpaid:
        draft.drop(*draft.all("credit_queued", "transfer_closed", bet=event["data"]["bet"]))
    draft.drop(*unpaid, *_of_round(draft, resolved, "round_settled"))
    draft.add("house", draft.end + 2 * DAY_MS, "play_suspended", by=draft.admin)


@fraud("time")
def set_the_clock_back(draft):
    """Every time moves alike."""
    by_ms = draft.dice.randint(1, 400 * DAY_MS)
    for _, event in draft.all():
        event["at"] -= by_ms
        for name in event["data"].keys() & {"closes_at", "expires_at"}:
            event["data"][name] -= by_ms
    return "true_time"


@fraud("order")
def cancel_after_the_close(draft):
    _own_ledger(draft)
    settled = _paid(draft)
    _cancel(draft, settled, draft.choose(_of_round(draft, settled, "betting_closed", "round_resolved")))


@fraud("order")
def bet_after_a_card(draft):
    card = draft.pick("card_drawn")
    placed = draft.choose(_of_round(draft, card, "bet_placed"))
    draft.drop(placed)
    draft.put_after(card, placed.event)


@fraud("order")
def void_a_dealt_round(draft):
    _own_ledger(draft)
    resolved = draft.pick("round_resolved")
    draft.drop(*_of_round(draft, resolved, "card_drawn") * draft.dice.randint(0, 1))
    data = {"round": resolved.event["data"]["round"], "reason": "misdeal", "by": draft.admin}
    resolved.event.update(type="round_voided", data=data)
    for _, settled in _of_round(draft, resolved, "bet_settled"):
        _pay(draft, settled, draft.pick("bet_placed", bet=settled["data"]["bet"]).event["data"]["wagers"])


@fraud("order")
def bring_back_a_signing_key(draft):
    first, second = (event["data"] for _, event in draft.all("signing_key_rotated"))
    second.update(draft.choose([{"after": first["before"]}, {"before": first["before"]}]))


@fraud("order")
def reverse_the_signing_keys(draft):
    (_, first), (_, second) = draft.all("signing_key_rotated")
    first["data"], second["data"] = second["data"], first["data"]


@fraud("scope")
def hide_a_table(draft):
    del draft.streams[draft.pick("table_opened").stream]


@fraud("scope")
def unregister_a_table(draft):
    draft.drop(
        *draft.all("table_registered", "table_reconfigured", table=draft.pick("table_opened").stream[6:])
    )


@fraud("scope")
def erase_a_table(draft):
    """No trace of the table or its bets is left."""
    stream = draft.pick("table_opened").stream
    for _, event in draft.all("bet_placed", "debit_requested"):
        if event in draft.streams[stream] or event["data"].get("table") == stream[6:]:
            draft.drop(*[each for each in draft.all(bet=event["data"]["bet"]) if each.stream != stream])
    del draft.streams[stream]
    draft.drop(*draft.all(table=stream[6:]))
    return "unregistered_table"


@fraud("scope")
def deal_a_known_shoe(draft):
    stream = draft.pick("table_opened").stream
    draft.add("house", draft.end, "table_registered", table="twin", by=draft.admin)
    twin = draft.streams["table/twin"] = [
        each | {"at": draft.end} for each in copied(draft.streams[stream][:2])
    ]
    twin[0]["data"]["table"] = "twin"


@fraud("scope")
def reuse_a_bets_id(draft):
    one, other = (draft.pick("bet_placed").event["data"]["bet"] for _ in range(2))
    if one == other:
        raise NoChance
    ids = {transaction_id(one, call): transaction_id(other, call) for call in ("bet", "win", "rollback")}
    for spot in draft.all(bet=one):
        data = spot.event["data"]
        data |= {"bet": other} | ({"transaction": ids[data["transaction"]]} if "transaction" in data else {})
        if spot.event["type"] == "balance_adjusted":
            draft.repair_request(spot)


@fraud("protection")
def take_a_barred_players_money(draft):
    event = draft.pick("bet_placed", "money_deposited").event
    bar = draft.choose([{"suspended": True}, {"excluded_until": event["at"] + 1}])
    _protect(draft, _just_before(draft, event), event["data"]["player_id"], **bar)


@fraud("protection")
def pass_a_players_limit(draft):
    event = draft.pick("bet_placed").event
    span, most = draft.choose(["day", "week", "month"]), sum(event["data"]["wagers"].values()) - 1
    _protect(
        draft, _just_before(draft, event), event["data"]["player_id"], limits={"EUR": {"stake": {span: most}}}
    )


def _just_before(draft, event):
    """Nothing orders two streams within a millisecond, so no house event may share the one of `event`."""
    if any(each["at"] == event["at"] for each in draft.streams["house"]):
        raise NoChance
    return event["at"] - 1


@fraud("protection")
def play_while_suspended(draft):
    event = draft.pick("bet_placed", "round_opened").event
    draft.add("house", _just_before(draft, event), "play_suspended", by=draft.admin)
    draft.add("house", event["at"] + 1, "play_resumed", by=draft.admin)


@fraud("protection")
def hide_a_suspension(draft):
    draft.drop(draft.pick("play_suspended"))


@fraud("protection")
def shorten_an_exclusion(draft):
    _protect(draft, draft.end, "dee", excluded_until=draft.end + 2 * DAY_MS)
    _protect(draft, draft.end, "dee", excluded_until=draft.end + DAY_MS)


@fraud("protection")
def use_an_ended_key(draft):
    key = draft.key("integrator")
    draft.add("house", draft.end, "key_revoked", key_id=key, expires_at=draft.end, by=draft.admin)
    after = {"excluded_until": draft.end + DAY_MS}
    draft.add(
        "house", draft.end + 301_000, "protection_changed", player_id="dee", before={}, after=after, by=key
    )


@fraud("wallets")
def send_less(draft):
    draft.pick("credit_queued", bet=_paid(draft).event["data"]["bet"]).event["data"]["amount"] -= 1


@fraud("wallets")
def close_without_sending(draft):
    draft.pick("transfer_closed", bet=_paid(draft).event["data"]["bet"]).event["data"]["sent"] = False


@fraud("wallets")
def close_by_hand(draft):
    """An admin may say that a transfer was settled outside the log."""
    draft.pick("transfer_closed").event["data"].update(sent=False, by=draft.admin, reason="paid by bank")
    return "wallet_money"


@fraud("wallets")
def change_the_call(draft):
    credit = draft.pick("credit_queued").event["data"]
    credit["call"] = "win" if credit["call"] == "rollback" else "rollback"
    for _, event in draft.all("credit_queued", "transfer_closed", bet=credit["bet"]):
        event["data"]["transaction"] = transaction_id(credit["bet"], credit["call"])


@fraud("wallets")
def erase_one_side(draft):
    bet, is_cashier = draft.pick("debit_received").event["data"]["bet"], draft.choose([True, False])
    draft.drop(*[each for each in draft.all(bet=bet) if (each.stream == "cashier") == is_cashier])


@fraud("wallets")
def debit_for_no_round(draft):
    draft.pick("debit_requested", bet=draft.pick("debit_aborted").event["data"]["bet"]).event["data"][
        "round"
    ] += 9


@fraud("wallets")
def keep_a_win_for_days(draft):
    draft.drop(draft.pick("transfer_closed"))
    draft.add("house", draft.end + 2 * DAY_MS, "play_suspended", by=draft.admin)


@fraud("wallets")
def mix_the_cashiers(draft):
    if draft.is_remote:
        _transfer(draft, draft.end, "money_deposited", amount=100, player_id="dee")
    else:
        wallet = dict.fromkeys(("url", "signature_header", "public_key", "sealed_key"), "x")
        draft.add("house", draft.end, "wallet_configured", **wallet, send_losses=True, by=draft.admin)


@fraud("epochs")
def sign_another_epoch(draft):
    draft.epoch += draft.choose([-1, 1])


@fraud("epochs")
def resume_some_streams(draft):
    draft.epoch += 1
    for stream in draft.dice.sample(sorted(draft.streams), draft.dice.randrange(1, len(draft.streams))):
        draft.add(stream, draft.end, "log_resumed", epoch=draft.epoch, cause="failover")


@fraud("epochs")
def hide_an_epoch(draft):
    """Nothing is left to show that there was a break."""
    draft.drop(*draft.all("log_resumed"))
    draft.epoch = 1
    return "unseen_history"


@fraud("epochs")
def erase_a_bet_in_a_restore(draft):
    """The new epoch names no checkpoint, and no trace of the bet is left."""
    erase_a_bet(draft)
    draft.epoch += 1
    for stream in draft.streams:
        draft.add(stream, draft.end, "log_resumed", epoch=draft.epoch, cause="restore")
    return "unseen_history"


@fraud("epochs")
def rewrite_what_an_epoch_quotes(draft):
    """The `log_resumed` still quotes the checkpoint of the true events before it."""
    draft.pick("round_voided").event["data"]["reason"] = "another reason"
    draft.refitted = set()
