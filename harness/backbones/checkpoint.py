"""The files that make a checkpoint folder."""

from __future__ import annotations

from pathlib import Path

from harness.core.errors import HarnessError

VOCABULARY = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
SETTINGS = ("config.json", "tokenizer_config.json", "*_tokens*.json", "merges.txt", "*.index.json")
# In order of preference. Only the first kind that a checkpoint has is fetched and used.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def _matching(folder: Path, *patterns: str) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})


def weight_files(folder: Path) -> list[Path]:
    return next((paths for pattern in WEIGHTS if (paths := _matching(folder, pattern))), [])


def checkpoint_files(folder: Path) -> list[Path]:
    """Every file that affects the encoder's output, or an error that names a missing one."""
    needed = {
        "config.json": _matching(folder, "config.json"),
        "model.safetensors or pytorch_model.bin": weight_files(folder),
        "tokenizer.json or vocab.txt": _matching(folder, *VOCABULARY),
    }
    if missing := [name for name, paths in needed.items() if not paths]:
        raise HarnessError(f"The checkpoint folder {folder} lacks {', and '.join(missing)}.")
    return _matching(folder, *SETTINGS, *VOCABULARY) + weight_files(folder)
