"""Keep a model of rerank with a network: python -m tests.stored.make_rerank_network"""

import shutil
import tempfile
from pathlib import Path

from harness.store.folders import RECORD
from tests.stored import make


def main():
    (target := Path(__file__).with_name("format-1-network")).mkdir()
    make.SMALL["rerank"] = {
        "candidates.encoder": None,
        "boosting.trees": 5,
        "network": {"width": 4, "layers": 1},
    }
    with tempfile.TemporaryDirectory() as results:
        shutil.copy(make.keep("rerank", target, results, []).folder / RECORD, target)


if __name__ == "__main__":
    main()
