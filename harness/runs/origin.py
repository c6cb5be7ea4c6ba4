"""Where a run's own files were, so that its row's command finds them again."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple, Self

from harness.plugins.registry import file_approach
from harness.runs.request import Request
from harness.system.files import digest_files


class Origin(NamedTuple):
    """The fields of a record that have these names."""

    paths: dict[str, str]
    recipe_digest: str | None

    @classmethod
    def of(cls, request: Request, results: Path) -> Self:
        found = request.anchored(Path())
        own = file_approach(found.approach)
        given = found.model_dump(include={"dataset", "backbone", "config"}, exclude_none=True)
        paths = {key: Path(value) for key, value in given.items() if Path(value).is_absolute()}
        paths |= {"results": results.resolve()} | ({"approach": own[0]} if own else {})
        recipe = paths.get("config")
        return cls(
            {key: near for key, path in paths.items() if (near := _relative(path))},
            digest_files([recipe]) if recipe and recipe.is_file() else None,  # Not of a pipe.
        )


def _relative(path: Path) -> str | None:
    """From the working folder. None where that would spell out the whole path, or a user's name."""
    here = Path.cwd().resolve()
    if path.anchor != here.anchor:
        return None
    shared = Path(os.path.commonpath([here, path]))
    if shared == Path(here.anchor) or shared in Path.home().resolve().parents:
        return None
    return Path(os.path.relpath(path, here)).as_posix()
