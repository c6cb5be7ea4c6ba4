"""How a backbone was trained to turn a text into one vector."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from harness.core.config import Config, validate
from harness.core.errors import HarnessError
from harness.system.files import read_json

# Where sentence-transformers keeps the pooling and the prefixes.
POOLING_FILE, PROMPTS_FILE = "1_Pooling/config.json", "config_sentence_transformers.json"
MODULES_FILE = "modules.json"
STYLE_FILES = (POOLING_FILE, PROMPTS_FILE, MODULES_FILE)
# The modules that `Embedder` stands for, each with its folder. Dropout does nothing to a result.
_APPLIED = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": None, "Dropout": None}
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# These models need prefixes, but name them only in their model cards.
_E5 = re.compile(r"(.*[/:])?(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?", re.I)


class EmbeddingStyle(Config):
    """The defaults also serve a backbone that is no embedder."""

    pooling: str = "mean"
    query_prefix: str = ""  # Put before a label's name.
    document_prefix: str = ""


def read_embedding_style(name: str, folder: Path) -> EmbeddingStyle:
    pooling = _settings(folder / POOLING_FILE)
    modes = pooling.get("pooling_mode") or [m for f, m in _POOLING_FLAGS.items() if pooling.get(f)]
    settings = _settings(folder / PROMPTS_FILE)
    prompts = settings.get("prompts") or {}
    default = prompts.get(str(settings.get("default_prompt_name"))) or ""
    if not any(prompts.values()) and _E5.fullmatch(name):
        prompts = {"query": "query: ", "passage": "passage: "}
    values = {
        "pooling": (modes if isinstance(modes, str) else " and ".join(modes)) or "mean",
        "query_prefix": prompts.get("query") or default,
        "document_prefix": prompts.get("document") or prompts.get("passage") or default,
    }
    return validate(EmbeddingStyle, values, f"the backbone in {folder}")


def embedding_fault(folder: Path, style: EmbeddingStyle) -> str | None:
    """Why this style would give other vectors than sentence-transformers does, with the remedy."""
    modules = _read(folder / MODULES_FILE, [])
    if not (isinstance(modules, list) and all(isinstance(module, dict) for module in modules)):
        raise HarnessError(
            f"{folder / MODULES_FILE} is not in the format of sentence-transformers."
        )
    other = "Choose another backbone, such as --backbone multilingual-minilm."
    for module in modules:
        kind, path = str(module.get("type")), module.get("path") or ""
        name = kind.rpartition(".")[2] if kind.startswith("sentence_transformers.") else kind
        if name not in _APPLIED or _APPLIED[name] not in (None, path):
            return f"its module {name} in {path or '.'}/ cannot be applied. {other}"
        if name == "Pooling" and not (folder / POOLING_FILE).is_file():
            return f"its copy lacks {POOLING_FILE}. Download or copy the whole model again."
    has_prefix = style.query_prefix or style.document_prefix
    if has_prefix and not _settings(folder / POOLING_FILE).get("include_prompt", True):
        return f"its pooling leaves out the prompt, which is not supported. {other}"
    return None


def _read(path: Path, missing: Any) -> Any:
    try:
        return read_json(path) if path.is_file() else missing
    except ValueError as error:
        raise HarnessError(f"{path} is not valid JSON: {error}.") from None


def _settings(path: Path) -> dict[str, Any]:
    settings = _read(path, {})
    if not (isinstance(settings, dict) and isinstance(settings.get("prompts") or {}, dict)):
        raise HarnessError(f"{path} is not in the format of sentence-transformers.")
    return settings
