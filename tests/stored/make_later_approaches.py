"""Keep models of dual_encoder, llm_rerank, and the recipes that build on newer parts.

python -m tests.stored.make_later_approaches
"""

import os
import shutil
import tempfile
from pathlib import Path

from harness.store.folders import RECORD
from tests.language_model import chat_endpoint
from tests.stored import make


def main():
    (target := Path(__file__).with_name("format-1-later")).mkdir()
    shutil.copytree(target.with_name("format-1") / "backbone", target / "backbone")
    residual = {"approach": "label_tree", "residual": {}}
    make.SMALL["qa_multianswer"] = {"pooling": "category", "candidates": residual}
    make.SMALL["rerank"] = {"candidates.encoder.config.static.width": 4, "boosting.trees": 5}
    with tempfile.TemporaryDirectory() as results, chat_endpoint() as chat:
        os.environ["HARNESS_LLM_ENDPOINT"] = chat.url
        make.SMALL["llm_rerank"] = chat.settings
        for approach in ("llm_rerank", "qa_multianswer", "rerank", "dual_encoder"):
            run = make.keep(approach, target, results, [])
        shutil.copy(run.folder / RECORD, target)


if __name__ == "__main__":
    main()
