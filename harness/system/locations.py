"""Where data, caches and shipped configs live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent / "configs"
WORK_CACHE_VARIABLE = "HARNESS_WORK_CACHE"


def _folder(variable: str, default: str) -> Path:
    chosen = os.environ.get(variable) or platformdirs.user_cache_path("xmc-harness") / default
    return Path(chosen).expanduser().resolve()


def data_folder() -> Path:
    """The folder that holds corpora and other downloads: `HARNESS_DATA`, or one in the cache."""
    return _folder("HARNESS_DATA", "data")


def cache_folder() -> Path:
    return _folder("HARNESS_CACHE", "cache")


def work_cache_folder() -> Path:
    """Where approaches keep work for later runs. A run under a budget gets an empty one."""
    return Path(os.environ.get(WORK_CACHE_VARIABLE) or cache_folder())


def shipped_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted((CONFIGS / "suites").glob("*.yaml"))}
