"""Turn a backbone's name into a checked folder, or fail. No other model is ever used."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from harness.backbones.checkpoint import checkpoint_files
from harness.backbones.embedding_style import EmbeddingStyle, embedding_fault, read_embedding_style
from harness.backbones.hub import fetch_from_hub
from harness.core.config import read_yaml
from harness.core.errors import HarnessError, unknown
from harness.system.files import digest_files
from harness.system.locations import CONFIGS


@dataclass(frozen=True)
class Backbone:
    name: str  # For records and tables. It holds no local path.
    source: str  # What `resolve_backbone` needs to find it again.
    folder: Path
    revision: str  # A hash of weights, config and vocabulary.
    embedding_style: EmbeddingStyle = field(default_factory=EmbeddingStyle)
    # Its token states are right even so, and a saved model has the style that it was trained with.
    embedding_fault: str | None = None

    def require_whole_embedder(self) -> None:
        """For a new run that turns texts into vectors."""
        if self.embedding_fault:
            raise HarnessError(f"{self.name} cannot embed texts: {self.embedding_fault}")


@cache
def known_backbones() -> dict[str, dict[str, str]]:
    return read_yaml(CONFIGS / "backbones.yaml")


def resolve_backbone(source: str) -> Backbone:
    """A known name, NAME:FILE for a file of its archive item, a folder or a Hub id."""
    known, name, fault = known_backbones(), source, None
    known_name, _, chosen_file = source.partition(":")
    if source in known or "archive_item" in known.get(known_name, ()):
        folder, fault = _fetch(known_name, known[known_name], chosen_file or None)
    elif (path := Path(source).expanduser()).is_dir():
        folder = path.resolve()
        name, source = f"folder:{folder.name}", str(folder)
    elif re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        name = next((key for key, entry in known.items() if entry.get("hub") == source), source)
        folder, fault = _fetch(source, {"hub": source})
    elif path.name != source:
        raise HarnessError(f"The backbone folder {source} does not exist.")
    else:
        error = unknown("backbone", source, known)
        raise HarnessError(f"{error} A folder, or a Hub id with its owner (owner/name), works too.")
    revision = digest_files(checkpoint_files(folder))
    style = read_embedding_style(name, folder)
    return Backbone(name, source, folder, revision, style, fault or embedding_fault(folder, style))


def same_backbone(source: str, revision: str | None) -> Backbone:
    """The backbone that a model was trained with, wherever it is now."""
    if (backbone := resolve_backbone(source)).revision != revision:
        raise HarnessError(
            f"{source} is not the backbone that this run was trained with (revision "
            f"{backbone.revision}, not {revision}). Pass that one: --backbone FOLDER."
        )
    return backbone


def _fetch(
    name: str, entry: dict[str, str], chosen_file: str | None = None
) -> tuple[Path, str | None]:
    """The folder, and the `embedding_fault` if only the download shows it."""
    from harness.backbones.internet_archive import CheckpointNotFoundError, fetch_checkpoint

    try:
        if "hub" in entry:
            where = f"it from https://huggingface.co/{entry['hub']}"
            return fetch_from_hub(entry["hub"])
        where = f"{entry['checkpoint']} from https://archive.org/details/{entry['archive_item']}"
        return fetch_checkpoint(entry["archive_item"], entry["checkpoint"], chosen_file), None
    except HarnessError as error:
        remedy = "Download"
        if isinstance(error, CheckpointNotFoundError):
            remedy = f"Name the right one with --backbone {name}:FILE. Or download"
        raise HarnessError(
            f"Cannot get the weights of {name}. {error} {remedy} {where} and pass the unpacked "
            "folder: --backbone FOLDER. `harness list backbones` shows the others."
        ) from None
