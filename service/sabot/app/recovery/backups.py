"""Takes backups. A whole backup has each operator's export at one instant, and an incremental one joins a chain."""

import gzip
import shutil
from contextlib import suppress
from pathlib import Path

from sabot.app.history.exports import export, read_manifest
from sabot.app.recovery.chain import Chain
from sabot.app.recovery.chain_names import BACKUPS, FROZEN_CHAIN
from sabot.app.recovery.deployment import check_deployment
from sabot.app.recovery.increments import Taken, add_backup
from sabot.app.recovery.reading import CONTENTS_FILE, Backup, Contents
from sabot.app.service import Caller, Service, open_store
from sabot.app.settings import Settings
from sabot.auditor.downloads import MANIFEST_FILE, file_name
from sabot.errors import Unusable
from sabot.files import new_file, new_folder, require_parent, write_durably, write_json
from sabot.log.manifest import SignedManifest
from sabot.log.notes import Note
from sabot.store.connection import StoreError
from sabot.store.registry import list_operators
from sabot.store.unlogged.backups import note_backup
from sabot.store.unlogged.deployment import Identity
from sabot.store.unlogged.webhooks import Deliveries


def back_up(settings: Settings, place: str, incremental: bool = False, check: bool = False) -> Taken:
    """Take a backup, and note in the store how it went, for the alerts. A bucket takes only incremental ones."""
    is_complete = False
    try:
        service = Service(settings)
        identity = check_deployment(settings, service.store)
        if incremental or "://" in place:
            taken = add_backup(
                service, identity, _chain_to_write(place), list_operators(service.store), check
            )
        else:
            taken = take_backup(service, identity, Path(place))
        is_complete = not taken.left_out
        return taken
    finally:
        # If this fails, the last complete backup grows old, which is an alert too.
        with suppress(StoreError):
            note_backup(open_store(settings), is_complete)


def _chain_to_write(place: str) -> Chain:
    if "://" not in place:
        require_parent(folder := Path(place))
        allowed = {BACKUPS, "events", "operators", "lost+found"}
        if folder.is_file() or any(each.name not in allowed for each in folder.glob("[!.]*")):
            raise Unusable(f"{place} is neither an empty folder nor a chain of backups")
    return Chain(place)


def take_backup(service: Service, identity: Identity, folder: Path) -> Taken:
    """Write a whole backup. The folder gets its final name only after it has been read back and verified."""
    taken, store, operators = Taken(str(folder)), service.store, {}
    with new_folder(folder.absolute()) as partial:
        for operator in list_operators(store):
            with taken.alone(store, operator):
                if (caller := taken.caller(store, operator)) and caller.epoch:
                    # Read the webhook positions before the export, so that no position is past the end of its stream.
                    delivered = Deliveries(store, operator).positions()
                    _export_operator(service, caller, partial / operator)
                    operators[operator] = delivered
        for operator in taken.left_out:
            shutil.rmtree(partial / operator, ignore_errors=True)
        # An export needs a new signature, which a frozen operator must not give.
        if taken.frozen:
            apart = add_backup(service, identity, Chain(str(partial / FROZEN_CHAIN)), list(taken.frozen))
            taken.left_out |= apart.left_out
        contents = Contents("sabot-backup/1", identity, operators, bool(taken.frozen), taken.left_out)
        write_json(partial / CONTENTS_FILE, contents)
        taken.events = Backup(partial).check()
        taken.copied = sum(taken.events.values())
        taken.require_any()
    return taken


def _export_operator(service: Service, caller: Caller, folder: Path) -> None:
    folder.mkdir()
    note = read_manifest(service, caller)
    for origin, (_, size, _) in SignedManifest.parse(Note.parse(note)).manifest.streams.items():
        path = folder / file_name(origin.stream, zipped=True)
        with new_file(path) as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
            zipped.writelines(export(service, caller, origin.stream, size))
    write_durably(folder / MANIFEST_FILE, note.encode())
