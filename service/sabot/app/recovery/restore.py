"""Restores a backup into an empty store, with its operators frozen, and audits the result. It needs no secret."""

from sabot.app.history.store_audit import StoreAudit
from sabot.app.recovery.deployment import check_store
from sabot.app.recovery.reading import Backup, Saved
from sabot.app.service import open_store
from sabot.app.settings import Settings
from sabot.audit.report import Fault, Finding
from sabot.errors import Unusable
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.merkle import Tree
from sabot.store.connection import Store
from sabot.store.formats import require_known
from sabot.store.log.freeze import freeze, note_later_epoch
from sabot.store.log.merkle import StoredTree
from sabot.store.recovery.load_backup import erase_operator, load_stream
from sabot.store.recovery.rebuild import Rebuild, operators_with_a_log
from sabot.store.unlogged.deployment import (
    claim_archive,
    read_identity,
    restore_stage,
    set_restore_stage,
    write_identity,
)
from sabot.store.unlogged.webhooks import Deliveries

# These findings mean that the restore is wrong. Any other finding was in the log before the backup.
_NOT_THE_BACKUP = (Fault.ROOT_MISMATCH, Fault.CUT_SHORT, Fault.STREAM_MISSING, Fault.LIVE_STATE_DIFFERS)


def restore(settings: Settings, backup: Backup) -> list[Finding]:
    """Nothing can start on the store until this has finished. If it is interrupted, run it again."""
    store, identity = open_store(settings), backup.identity
    require_known("the backup's store", identity.format)
    check_store(store, settings)
    if restore_stage(store) != "loading" and (read_identity(store) or operators_with_a_log(store)):
        raise Unusable("this store is not empty; a restore never overwrites one")
    claim_archive(store, identity.name)
    set_restore_stage(store, "loading")
    for operator in operators_with_a_log(store):
        erase_operator(store, operator)
    findings, later_epochs = [], backup.later_epochs()
    for saved in backup.operators():
        _load(store, settings, saved)
        if saved.operator in later_epochs:
            note_later_epoch(store, saved.operator, later_epochs[saved.operator])
        audit = StoreAudit(store, saved.operator, saved.keys).run(
            saved.checkpoints, saved.manifest, settings.bet_key_seconds * 1000
        )
        findings += audit.report.findings
        store.confirm(saved.operator)
    if wrong := next((each for each in findings if each.code in _NOT_THE_BACKUP), None):
        raise Unusable(f"the store does not serve what the backup holds: {wrong.stream}: {wrong.message}")
    write_identity(store, identity, replace=True)
    set_restore_stage(store, "awaiting secrets")
    return findings


def _load(store: Store, settings: Settings, saved: Saved) -> None:
    """Load one operator and rebuild its derived keys."""
    erase_operator(store, operator := saved.operator)
    freeze(store, operator, "it was restored from a backup")
    for name, size in saved.sizes.items():
        load_stream(store, operator, name, saved.lines(name), size, settings.archive_events)
    job = Rebuild(store, operator, settings.bet_key_seconds * 1000)
    with job.rebuilding():
        job.run(job.streams())
    for name in saved.sizes:
        (stored := StoredTree(store, operator, name)).grow(afresh=True)
        if note := saved.checkpoints.get(name):
            size = SignedCheckpoint.parse(note).checkpoint.size
            stored.keep_checkpoint(Tree(size, stored.edge(size)), note)
    for name, seq in saved.deliveries.items():
        Deliveries(store, operator).advance(name, seq)
