"""`sabot promote`."""

from collections.abc import Iterator
from pathlib import Path

import click

from sabot.app.recovery import promotion
from sabot.app.recovery.deployment import check_deployment
from sabot.app.service import Service
from sabot.cli import options
from sabot.cli.outcome import json_option, say, say_json
from sabot.errors import Unusable
from sabot.house.currencies import in_major_units
from sabot.log.times import show_moment
from sabot.store.derived.outbox import WalletTransfer


@click.command()
@click.argument("operator", required=False)
@click.option(
    "--epoch",
    type=click.IntRange(2, 999_999_999),
    help="The new epoch, if another copy has already been promoted.",
)
@options.store
@json_option
def promote(
    operator: str | None, epoch: int | None, data: Path | None, accept_unsafe_store: bool, as_json: bool
) -> None:
    """Let a frozen operator, or all, play again in a new epoch, and list what to reconcile.

    Only once the original is stopped for good: this deals its open rounds and reveals its shoes.
    """
    service = Service(settings := options.chosen_settings(data, accept_unsafe_store))
    check_deployment(settings, service.store)
    frozen = promotion.frozen_operators(service.store, operator)
    if not frozen:
        raise Unusable(f"no operator{f' {operator}' if operator else ''} awaits promotion")
    done = []
    try:
        for name, cause in frozen.items():
            done.append(promotion.promote(service, name, cause, epoch))
    finally:
        # Print even after an error, because no later command can show this list again.
        if not as_json:
            say(*(line for each in done for line in _describe(each)))
        elif done:
            say_json({"promoted": list(map(_shown, done))})


def _transfer(transfer: WalletTransfer) -> dict[str, object]:
    debit, (call, amount) = transfer.debit, transfer.owed or (None, None)
    return {
        "bet": debit.bet,
        "transaction": debit.transaction,
        "player_id": debit.player_id,
        "currency": debit.currency,
        "stake": debit.amount,
        "call": call,
        "amount": amount,
    }


def _shown(done: promotion.Promotion) -> dict[str, object]:
    losses, transfers = [each._asdict() for each in done.losses], list(map(_transfer, done.transfers))
    return done._asdict() | {"losses": losses, "transfers": transfers}


def _describe(done: promotion.Promotion) -> Iterator[str]:
    yield f"{done.operator} plays in epoch {done.epoch}. It was frozen because {done.cause}."
    yield f"  Reconcile every deposit, withdrawal and wallet call after {show_moment(done.last_event_at)}."
    yield "  Apply again every later key revocation, exclusion, limit, suspension and change of settings."
    yield "  If you have witnesses, tell them of the new epoch: each refuses with 404 until then. See `sabot doctor`."
    for stream, here, signed in done.losses:
        yield f"  {stream} has lost events: it has {here}, and {signed} were signed."
    if done.transfers:
        yield "  Nothing is sent for these debits until each is retried or closed by hand:"
    for each in done.transfers:
        debit = each.debit
        stake = f"{in_major_units(debit.amount, debit.currency)} {debit.currency}"
        yield f"    bet {debit.bet} of {debit.player_id}, {stake}, transaction {debit.transaction}: {each.state}"
