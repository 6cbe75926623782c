"""Saves external checkpoints seldom, and in between keeps them in memory, where they detect a loss just as well."""

import time
from contextlib import suppress

from sabot.errors import Refusal
from sabot.log.checkpoints import SignedCheckpoint
from sabot.store.backends.folder import ArchiveError
from sabot.store.connection import Store, StoreError
from sabot.store.log.external_checkpoints import (
    extends,
    is_pausing,
    later_of,
    latest_checkpoints,
    rescue,
    take_turn,
)
from sabot.store.log.freeze import freeze, save_external
from sabot.store.unlogged.deployment import read_epoch


class CheckpointKeeper:
    def __init__(self, store: Store, pause_seconds: int) -> None:
        self._store, self._pause_seconds = store, pause_seconds
        # By operator and stream: the checkpoints that need no more saving, and those that only this process may have.
        self._done: dict[str, dict[str, str]] = {}
        self._unsaved: dict[str, dict[str, str]] = {}
        self._next_full_rescue = 0.0

    def waiting(self) -> list[str]:
        """The operators for which `keep` must be called again, even if nothing happens to them."""
        return list(self._unsaved)

    def keep(self, operator: str, at_once: bool = False) -> None:
        try:
            self._keep(operator, at_once)
        except Refusal:
            # The store may be a copy, whose checkpoints must not replace the original's.
            self._unsaved.pop(operator, None)
            raise
        except StoreError as error:
            if operator in self._unsaved and not isinstance(error, ArchiveError):
                self._rescue(operator)
            raise

    def _keep(self, operator: str, at_once: bool) -> None:
        store = self._store
        latest, unsaved = latest_checkpoints(store, operator), self._unsaved.get(operator, {})
        if lost := self._lost(operator, dict(unsaved.items() - latest.items())):
            # Freeze first, because the archive may be down. `sabot promote` learns from it what was lost.
            freeze(store, operator, f"{min(lost)} lacks events that a checkpoint kept outside Redis has")
            rescue(store, operator, lost, are_lost=True)
            del self._unsaved[operator]
            return
        if not unsaved and latest == self._done.get(operator):
            return
        self._unsaved[operator] = wanted = later_of(unsaved, latest)
        if wanted == unsaved and not at_once and is_pausing(store, operator, self._pause_seconds):
            return
        if save_external(
            store, operator, wanted, lambda: at_once or take_turn(store, operator, self._pause_seconds)
        ):
            self._done[operator] = latest
            del self._unsaved[operator]

    def _lost(self, operator: str, notes: dict[str, str]) -> dict[str, str]:
        """Those of this epoch that the log does not extend. A promotion has dealt with earlier epochs."""
        epoch = notes and read_epoch(self._store, operator)
        return {
            name: note
            for name, note in notes.items()
            if SignedCheckpoint.parse(note).origin.epoch == epoch and not extends(self._store, operator, note)
        }

    def _rescue(self, failing: str) -> None:
        """Save at once. Redis may come back with less, and whoever admits an operator then reads only the archive."""
        operators = [failing]
        # Save the others too, because learning of each one's failure could take a timeout.
        if time.monotonic() >= self._next_full_rescue:
            operators, self._next_full_rescue = self.waiting(), time.monotonic() + self._pause_seconds
        with suppress(ArchiveError):
            for operator in operators:
                if self._unsaved[operator]:
                    rescue(self._store, operator, self._unsaved[operator])
                del self._unsaved[operator]
