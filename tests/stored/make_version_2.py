"""Keep models of version 2 of label_tree and ensemble: python -m tests.stored.make_version_2"""

import shutil
import tempfile
from pathlib import Path

import harness
from harness.store.folders import RECORD
from tests.stored import make


def main():
    (target := Path(__file__).with_name("format-1-version-2")).mkdir()
    make.SMALL["label_tree"] = {"arity": 3, "max_leaves": 6}
    with tempfile.TemporaryDirectory() as results:
        tree = make.keep("label_tree", target, results, [])
        match = harness.run("label_match", dataset="demo", sample=24, results=results, mlflow=False)
        make.keep("ensemble", target, results, [tree.record.run, match.record.run])
        shutil.copy(tree.folder / RECORD, target)


if __name__ == "__main__":
    main()
