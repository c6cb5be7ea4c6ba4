"""Find the run in a results folder that computed the same thing on the same data."""

from __future__ import annotations

import re
from pathlib import Path

from harness.core.errors import HarnessError
from harness.store.folders import RECORD, Run, run_folders
from harness.store.records import ChangedRecordError, Identity, RunRecord, read_record


def find_earlier(
    results: Path, identity: Identity, backbone: str | None, dataset: str
) -> Run | None:
    """A complete one if there is any, whatever its folder and recipe are called."""
    # A copy of a backbone or of a data set must not take over the original's record.
    wanted = (digest := identity.identity_digest), backbone, dataset
    folders = run_folders(results)
    # A folder is named after its hash, unless it was renamed or a setting was added since.
    folders.sort(key=lambda folder: not folder.name.endswith(digest[:10]))
    incomplete = None
    for folder in folders:
        record = _record_on(identity, folder)
        if record and (record.identity_digest, record.backbone, record.dataset) == wanted:
            if (run := Run(folder, record)).complete:
                return run
            incomplete = incomplete or run
    return incomplete


def _record_on(identity: Identity, folder: Path) -> RunRecord | None:
    """Searching a record for two words that no migration changes is far quicker than parsing it."""
    words = (identity.data_fingerprint, identity.approach)
    plain = [f'"{word}"'.encode() for word in words if re.fullmatch(r"\w+", word, re.ASCII)]
    try:
        content = (folder / RECORD).read_bytes()
        if not all(word in content for word in plain):
            return None
        record = read_record(folder / RECORD)
    except ChangedRecordError as error:  # It is found, so that its run can replace it.
        record = error.record
    except (OSError, HarnessError):
        return None
    return record if isinstance(record, RunRecord) else None
