"""Train a label-tree library, and import its predictions into the leaderboard.

Usage: python benchmarks/import_peers.py PEER [--dataset D] [--recipe R] [--results DIR]

PEER is a key of `tree_peers.PEERS`, such as "Omikuji, wide". It gets label_tree's features. Its
scores are saved as PECOS saves them, and then read by `harness import`.
"""

import argparse
import tempfile
from importlib.metadata import version
from pathlib import Path

from scipy import sparse
from tree_peers import PEERS

import harness
from approaches.label_tree import LabelTreeConfig
from harness.cli.run import print_run
from harness.runs.plan import make_plan
from harness.runs.request import Request
from harness.text import Tfidf

RANKED = 100  # The largest cut-off of a run.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("--dataset", default="eurlex57k")
    parser.add_argument("--recipe", help="of label_tree")
    parser.add_argument("--results", default="results")
    options = parser.parse_args()
    plan = make_plan(Request.of("label_tree", dataset=options.dataset, recipe=options.recipe))
    data, config = plan.data, plan.settings.config
    assert isinstance(config, LabelTreeConfig)
    train, validation, test = (data.split(name) for name in ("train", "validation", "test"))
    tfidf = Tfidf.fit(config.features, train.documents)
    features, scored = (
        sparse.csr_matrix(tfidf.transform(documents))
        for documents in (train.documents, [*validation.documents, *test.documents])
    )
    scores = PEERS[options.peer](features, sparse.csr_matrix(train.gold), scored, ranked=RANKED)
    library, _, setting = options.peer.partition(", ")
    note = (
        f"{library} {version(library)} with the setting '{setting}' and label_tree's features. "
        f"Made by: python benchmarks/import_peers.py '{options.peer}' --dataset {options.dataset} "
        f"--recipe {plan.recipe}"
    )
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, name) for name in ("validation.npz", "test.npz", "labels.txt")}
        sparse.save_npz(files["validation.npz"], scores[: len(validation)], compressed=False)
        sparse.save_npz(files["test.npz"], scores[len(validation) :], compressed=False)
        files["labels.txt"].write_text("\n".join(data.labels.ids), "utf-8")
        run = harness.import_predictions(
            files["test.npz"],
            library,
            data,
            validation=files["validation.npz"],
            labels=files["labels.txt"],
            documents=test.ids,
            validation_documents=validation.ids,
            note=note,
            results=options.results,
            force=True,
        )
    print_run(run)


if __name__ == "__main__":
    main()
