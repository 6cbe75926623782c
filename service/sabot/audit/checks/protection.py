"""Checks a change to a player's protection (docs/books.md)."""

from collections.abc import Iterator

from sabot.audit.report import Fault
from sabot.house.events import ProtectionChanged
from sabot.table.protection import RAISE_DELAY_MS, Protection, own_limits_at


def is_the_player_s_own(event: ProtectionChanged) -> bool:
    before, after = ((it.excluded_until, it.suspended, it.limits) for it in (event.before, event.after))
    return before == after


def flaws_of(event: ProtectionChanged, earlier: Protection, at: int) -> Iterator[tuple[Fault, str]]:
    """`earlier` is the player's protection by the log."""
    player_id, after = event.player_id, event.after
    if event.before != earlier:
        yield Fault.WRONG_SETTING, f"the protection of {player_id} was not what `before` says"
    if len({each.name for each in after.raises}) < len(after.raises):
        yield Fault.WRONG_SETTING, f"{player_id} has two raises of one limit"
    is_shortened = (after.excluded_until or 0) < (earlier.excluded_until or 0) and event.approval is None
    if is_shortened or after.own_exclusion_until < earlier.own_exclusion_until:
        yield Fault.PROTECTION_IGNORED, f"the exclusion of {player_id} is shortened"
    limits = own_limits_at(after, at)
    if any(limits.get(name, most + 1) > most for name, most in own_limits_at(earlier, at).items()) or any(
        each.due_at < at + RAISE_DELAY_MS and each not in earlier.raises for each in after.raises
    ):
        yield Fault.PROTECTION_IGNORED, f"a limit that {player_id} chose is loosened in less than 24 hours"
