"""Turn a backbone's name into a checked folder, or fail. No other model ever stands in."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from harness.backbones.checkpoint import (
    SETTINGS,
    VOCABULARY,
    WEIGHTS,
    checkpoint_files,
    weight_files,
)
from harness.core.config import read_yaml
from harness.core.errors import HarnessError, unknown
from harness.core.strings import one_line
from harness.system.files import digest_files
from harness.system.locations import CONFIGS


@dataclass(frozen=True)
class Backbone:
    name: str  # For records and tables. It holds no local path.
    source: str  # What `resolve_backbone` needs to find it again.
    folder: Path
    revision: str  # A hash of weights, config and vocabulary.


def known_backbones() -> dict[str, dict[str, str]]:
    return read_yaml(CONFIGS / "backbones.yaml")


def resolve_backbone(source: str) -> Backbone:
    """A known name, a folder or a Hub id, in that order."""
    known, name = known_backbones(), source
    if source in known:
        folder = _fetch(source, known[source])
    elif (path := Path(source).expanduser()).is_dir():
        folder = path.resolve()
        name, source = f"folder:{folder.name}", str(folder)
    elif re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        name = next((key for key, entry in known.items() if entry.get("hub") == source), source)
        folder = _fetch(source, {"hub": source})
    elif path.name != source:
        raise HarnessError(f"The backbone folder {source} does not exist.")
    else:
        error = unknown("backbone", source, known)
        raise HarnessError(f"{error} A folder, or a Hub id with its owner (owner/name), works too.")
    return Backbone(name, source, folder, digest_files(checkpoint_files(folder)))


def _fetch(name: str, entry: dict[str, str]) -> Path:
    from harness.backbones.internet_archive import fetch_checkpoint

    try:
        if "hub" in entry:
            where = f"it from https://huggingface.co/{entry['hub']}"
            return _from_hub(entry["hub"])
        where = f"{entry['checkpoint']} from https://archive.org/details/{entry['archive_item']}"
        return fetch_checkpoint(entry["archive_item"], entry["checkpoint"])
    except HarnessError as error:
        raise HarnessError(
            f"Cannot get the weights of {name}. {error} Download {where} and pass the unpacked "
            "folder: --backbone FOLDER. `harness list backbones` shows the others."
        ) from None


def _from_hub(repository: str) -> Path:
    from huggingface_hub import snapshot_download

    for weights in WEIGHTS:
        try:
            patterns = [*SETTINGS, *VOCABULARY, weights]
            folder = Path(snapshot_download(repository, allow_patterns=patterns))
        except Exception as error:  # The Hub's errors share no base across its HTTP clients.
            reason = one_line(error)[:200].rstrip(".")
            raise HarnessError(f"The Hub did not give it ({reason}).") from None
        if weight_files(folder):
            return folder
    raise HarnessError("The Hub has no PyTorch weights for it.")
