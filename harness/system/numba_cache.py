"""Give numba a folder for compiled code where it has none. It would refuse to import a module."""

from __future__ import annotations

import os
import sys
from pathlib import Path

_VARIABLE = "NUMBA_CACHE_DIR"


def _can_write(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def ensure_numba_cache() -> None:
    """Do nothing unless both the installed package and the user's cache are read-only."""
    if _can_write(Path(__file__).parents[1] / "__pycache__"):
        return
    import platformdirs

    from harness.system.files import temporary_folder
    from harness.system.locations import cache_folder

    numbas_own = (os.environ.get(_VARIABLE), platformdirs.user_cache_dir("numba"))
    if any(folder and _can_write(Path(folder).absolute()) for folder in numbas_own):
        return
    lasting = cache_folder() / "numba"
    os.environ[_VARIABLE] = str(lasting if _can_write(lasting) else temporary_folder())
    if numba := sys.modules.get("numba"):  # It has read the environment already.
        numba.config.reload_config()
