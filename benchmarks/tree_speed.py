"""label_tree beside three label-tree libraries, from raw text to test scores.

Usage: python benchmarks/tree_speed.py [--sample N] [--profile]

Each library has its default settings, all cores and scikit-learn's TF-IDF of the whole text.
"""

import argparse
import cProfile
import pstats
import tempfile
from functools import partial
from typing import Literal

import libmultilabel.linear
import numpy as np
import omikuji
from napkinxc.models import PLT
from pairs import median_seconds
from scipy.sparse import csr_matrix
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

import harness
from approaches.label_tree import LabelTree, LabelTreeConfig
from harness import NO_SCORE, Dataset, Split

RANKED = 5  # All that RP@5 needs, and the least work for a library that prunes its search.
Ranking = list[tuple[int, float]]


def ours(data: Dataset, train: Split, test: Split) -> np.ndarray:
    approach = LabelTree(LabelTreeConfig(), harness.Context(data.labels))
    approach.fit(train, data.splits["validation"])
    starts = range(0, len(test), size := approach.documents_per_batch)
    return np.concatenate([approach.score(test.documents[n : n + size]) for n in starts])


def tfidf(train: Split, test: Split) -> tuple[csr_matrix, csr_matrix]:
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2), max_features=200_000, sublinear_tf=True, dtype=np.float32
    )
    known = vectorizer.fit_transform(document.text for document in train.documents)
    new = vectorizer.transform(document.text for document in test.documents)
    return known.sorted_indices(), new.sorted_indices()


def _dense(rankings: list[Ranking], labels: int) -> np.ndarray:
    scores = np.full((len(rankings), labels), NO_SCORE)
    for row, ranking in zip(scores, rankings, strict=True):
        for column, score in ranking:
            row[column] = score
    return scores


def _pairs(row: csr_matrix) -> Ranking:
    return list(zip(row.indices.tolist(), row.data.tolist(), strict=True))


def napkinxc(known: csr_matrix, gold: csr_matrix, new: csr_matrix) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        model = PLT(folder)
        model.fit(known, gold)
        return _dense(model.predict_proba(new, top_k=RANKED), gold.shape[1])


def omikuji_trees(known: csr_matrix, gold: csr_matrix, new: csr_matrix) -> np.ndarray:
    with tempfile.NamedTemporaryFile() as file:  # It trains from a file only.
        file.write(b"%d %d %d\n" % (*known.shape, gold.shape[1]))
        dump_svmlight_file(known, gold, file, multilabel=True)
        file.flush()
        model = omikuji.Model.train_on_data(file.name)
    return _dense([model.predict(_pairs(row), top_k=RANKED) for row in new], gold.shape[1])


def libmultilabel_tree(known: csr_matrix, gold: csr_matrix, new: csr_matrix) -> np.ndarray:
    model = libmultilabel.linear.train_tree(gold, known.astype(np.float64), verbose=False)
    return model.predict_values(new)


PEERS = {"napkinXC": napkinxc, "Omikuji": omikuji_trees, "LibMultiLabel": libmultilabel_tree}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--profile", action="store_true", help="where label_tree's time goes")
    options = parser.parse_args()
    size: int | Literal["full"] = options.sample or "full"
    data = harness.load_dataset("eurlex57k")
    train, test = data.split("train", size), data.split("test", size)
    if options.profile:
        with cProfile.Profile() as profile:
            ours(data, train, test)
        pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(20)
        return
    # The features are made once, and their time counts for each library.
    shared, made = median_seconds({"features": partial(tfidf, train, test)}, rounds=1)
    (known, new), gold = made["features"], csr_matrix(train.gold)
    work = {"label_tree": partial(ours, data, train, test)}
    work |= {name: partial(peer, known, gold, new) for name, peer in PEERS.items()}
    seconds, scores = median_seconds(work, rounds=1)
    print(f"scikit-learn's TF-IDF: {shared['features']:.0f} s")
    for name, taken in seconds.items():
        whole = taken + shared["features"] * (name in PEERS)
        figure = harness.ranking_metrics(scores[name], test.gold)["RP@5"] or 0
        ratio = whole / seconds["label_tree"]
        print(f"{name}: {whole:.0f} s, {ratio:.2f} times ours, RP@5 {100 * figure:.2f}")


if __name__ == "__main__":
    main()
