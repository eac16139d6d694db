"""Undoes a batch from its rows in the change log. docs/history.md lists the guarantees."""

from papers.undo.batch_chain import can_undo_partly
from papers.undo.conflicts import UndoBlocked, UndoConflict
from papers.undo.preview import UndoPreview, preview_undo
from papers.undo.runner import UndoResult, is_long_import, restore_entity, undo_batch

__all__ = [
    "UndoBlocked",
    "UndoConflict",
    "UndoPreview",
    "UndoResult",
    "can_undo_partly",
    "is_long_import",
    "preview_undo",
    "restore_entity",
    "undo_batch",
]
