"""Names for metrics and parameters that every MLflow store accepts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import count

_LONGEST_NAME_BYTES = 240  # MLflow allows 250 characters, and a file's name 255 bytes.


def mlflow_names(names: Iterable[str]) -> dict[str, str]:
    """A valid and distinct MLflow name for each of ours. One that is valid stays as it is.

    The file store makes a file of each name, so `a` and `a/b` cannot both exist, and on some
    systems neither can `a` and `A`.
    """
    valid = {name: _with_valid_characters(name) for name in names}
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(valid, key=lambda name: (valid[name].count("/"), valid[name] != name, name)):
        stem, *parts = valid[name].split("/")
        for part in parts:
            stem += f"_{part}" if stem.casefold() in taken else f"/{part}"
        candidate, numbers = stem, count(2)
        while candidate.casefold() in taken:
            candidate = f"{stem}_{next(numbers)}"
        chosen[name] = candidate
        taken.add(candidate.casefold())
    return chosen


def _with_valid_characters(name: str) -> str:
    allowed = re.sub(r"[^\w./ -]", "_", name.replace("@", "_at_"))
    short = allowed.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    return "/".join(part if part.strip(". ") else "_" for part in short.split("/"))
