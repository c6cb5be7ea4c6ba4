"""How long `harness --help` and `harness list approaches` take, beside importing torch.

Usage: python benchmarks/start_speed.py
"""

import subprocess
import sys
from functools import partial

from pairs import median_seconds

PEER = "import torch"
COMMANDS = {
    PEER: ["-c", PEER],
    "harness --help": ["-m", "harness", "--help"],
    "harness list approaches": ["-m", "harness", "list", "approaches"],
}


def main() -> None:
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    work = {name: partial(run, [sys.executable, *words]) for name, words in COMMANDS.items()}
    seconds, _ = median_seconds(work, rounds=5)
    for name, taken in seconds.items():
        print(f"{name}: {taken:.2f} s, {taken / seconds[PEER]:.2f} of `{PEER}`")


if __name__ == "__main__":
    main()
