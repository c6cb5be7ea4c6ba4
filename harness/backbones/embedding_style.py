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
    prompts = _settings(folder / PROMPTS_FILE).get("prompts") or {}
    if not any(prompts.values()) and _E5.fullmatch(name):
        prompts = {"query": "query: ", "passage": "passage: "}
    values = {
        "pooling": (modes if isinstance(modes, str) else " and ".join(modes)) or "mean",
        "query_prefix": prompts.get("query") or "",
        "document_prefix": prompts.get("document") or prompts.get("passage") or "",
    }
    return validate(EmbeddingStyle, values, f"the backbone in {folder}")


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = read_json(path) if path.is_file() else {}
    except ValueError as error:
        raise HarnessError(f"{path} is not valid JSON: {error}.") from None
    if not (isinstance(settings, dict) and isinstance(settings.get("prompts") or {}, dict)):
        raise HarnessError(f"{path} is not in the format of sentence-transformers.")
    return settings
