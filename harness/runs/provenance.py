"""The software that a run used: package versions and the commit."""

from __future__ import annotations

import platform
import re
import subprocess
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from harness.system.entry_points import registered

_DISTRIBUTION = "xmc-harness"


def package_versions() -> dict[str, str]:
    return dict(_versions(frozenset(e.dist for e in registered("harness.approaches") if e.dist)))


@cache
def _versions(plugins: frozenset[metadata.Distribution]) -> dict[str, str]:
    """Read once, since an upgrade does not change the code that this process has imported."""
    required = [line for line in metadata.requires(_DISTRIBUTION) or () if "extra ==" not in line]
    versions = {"python": platform.python_version()}
    for name in sorted(
        {
            *(plugin.name for plugin in plugins),
            *(re.split(r"[^\w.-]", line)[0] for line in required),
        }
    ):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def source_commit() -> str | None:
    """The checkout's commit, with `-dirty` if its code has changes. None for an installed copy."""
    checkout = Path(__file__).parents[2]
    if not (checkout / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        # A run that was killed while git held its lock would block the user's next commit.
        command = ["git", "--no-optional-locks", "-C", str(checkout), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        changes = git("status", "--porcelain", "approaches", "configs", "eurovoc", "harness")
        return git("rev-parse", "HEAD") + ("-dirty" if changes else "")
    except (OSError, subprocess.CalledProcessError):
        return None
