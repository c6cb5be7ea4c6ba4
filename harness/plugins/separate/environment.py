"""A virtual environment for a library whose dependencies may clash with ours."""

from __future__ import annotations

import os
import platform
import sys
import sysconfig
import venv
from importlib.metadata import distributions
from pathlib import Path
from typing import Annotated

from filelock import FileLock
from pydantic import Field

from harness.core.config import Config
from harness.core.errors import HarnessError
from harness.plugins.separate.process import Process
from harness.system.files import digest, read_json, remove, write_json
from harness.system.locations import cache_folder
from harness.system.progress import log

CACHE_PART = "environments"
_PACKAGES = "packages.json"  # Written last, so an installation that was cut short lacks it.
# Where one of these has no wheel, building it would fail only after many minutes.
_NEVER_BUILT = "numpy,pandas,scikit-learn,scipy,torch"
_Requirement = Annotated[str, Field(pattern=r"^[A-Za-z0-9]")]  # And so no option of pip.


class Environment(Config):
    """The packages that an approach's library needs. The harness installs them on first use.

    Parameters
    ----------
    name : str
        For messages, records and the folder in the cache.
    requirements : tuple of str
        As pip takes them, such as "numpy==1.26.4". Pin each, so that all users get the same.
    without_dependencies : tuple of str
        Installed last, and without the packages that they ask for.
    """

    name: str = Field(pattern=r"^\w[\w.-]*$")
    requirements: tuple[_Requirement, ...] = ()
    without_dependencies: tuple[_Requirement, ...] = ()

    @property
    def folder(self) -> Path:
        """Where it is kept. Machines that share a cache get one for each Python and platform."""
        python = [sys.base_prefix, sys.version, sysconfig.get_platform(), platform.libc_ver()]
        return cache_folder() / CACHE_PART / f"{self.name}-{digest([self.model_dump(), python])}"

    @property
    def python(self) -> Path:
        """Its interpreter."""
        return self._path("scripts") / ("python.exe" if os.name == "nt" else "python")

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables of a process in it, which sees none of our packages."""
        kept = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
        search_path = os.pathsep.join([str(self.python.parent), *os.get_exec_path()])
        return kept | {"PATH": search_path, "VIRTUAL_ENV": str(self.folder)}

    def install(self) -> dict[str, str]:
        """Create it unless it is there, and return the version of each of its packages.

        Raises a HarnessError if a package cannot be fetched or built.
        """
        folder = self.folder
        if not (folder / _PACKAGES).is_file():
            folder.parent.mkdir(parents=True, exist_ok=True)
            # An environment cannot be moved, so it is made in its place and under a lock.
            with FileLock(folder.with_name(f".{folder.name}.lock")):
                if not (folder / _PACKAGES).is_file():
                    self._create()
        return read_json(folder / _PACKAGES)

    def _path(self, kind: str) -> Path:
        return Path(
            sysconfig.get_path(kind, "venv", dict.fromkeys(("base", "platbase"), self.folder))
        )

    def _create(self) -> None:
        listed = ", ".join([*self.without_dependencies, *self.requirements]) or "no package"
        log.info("Installing %s, once, into %s: %s.", self.name, self.folder, listed)
        venv.create(self.folder, clear=True, symlinks=os.name != "nt")
        pip = [sys.executable, "-P", "-m", "pip", "--python", str(self.python), "install"]
        pip += ["--quiet", "--no-input", "--disable-pip-version-check", "--retries", "2"]
        pip += ["--only-binary", _NEVER_BUILT]
        process = Process("pip")
        try:
            if self.requirements:
                process.run([*pip, *self.requirements], variables=self.variables)
            if self.without_dependencies:
                command = [*pip, "--no-deps", *self.without_dependencies]
                process.run(command, variables=self.variables)
        except HarnessError:
            remove(self.folder)
            system = f"Python {platform.python_version()} on {sysconfig.get_platform()}"
            raise HarnessError(
                f"Cannot install {self.name}. That needs the network once, and for each package a "
                f"build for {system} or a compiler. pip says:\n{process.end_of_log()}"
            ) from None
        finally:
            process.close()
        places = sorted({str(self._path(kind)) for kind in ("purelib", "platlib")})
        versions = {found.name.lower(): found.version for found in distributions(path=places)}
        write_json(self.folder / _PACKAGES, dict(sorted(versions.items())))
