"""Files in a saved model that say what is true of it, where no installed class can."""

from __future__ import annotations

from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.strings import one_line

HOLDS_DOCUMENTS = "holds_documents.mark"
NO_MODEL = "no_model.mark"  # It holds the reason.


def require_stored(model: Path) -> None:
    """Refuse a model's folder if its approach, or one inside it, could not be saved."""
    for mark in model.rglob(NO_MODEL):
        raise HarnessError(f"This run has no model. {one_line(mark.read_text('utf-8'))}")
