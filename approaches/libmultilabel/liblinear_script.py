"""The base of the two linear scripts. This runs in LibMultiLabel's environment."""

from dataclasses import dataclass
from typing import Any

import psutil


@dataclass
class LinearModel:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def __post_init__(self) -> None:
        # The library starts a thread for each physical core, whichever cores this process may use.
        vars(psutil)["cpu_count"] = lambda logical=True: self.threads

    @property
    def options(self) -> str:
        """LIBLINEAR's command line."""
        flags = {"-s": "solver", "-c": "cost", "-B": "bias", "-e": "eps"}
        given = {flag: self.settings[key] for flag, key in flags.items()}
        return " ".join(f"{flag} {value}" for flag, value in given.items() if value or flag == "-s")
