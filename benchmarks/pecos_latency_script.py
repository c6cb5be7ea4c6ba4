"""Time PECOS on one text at a time, with no code of the harness.

Usage, in PECOS's environment: python pecos_latency_script.py TERMS TOP

It reads the files that `predict_speed.py` wrote into the working folder, and writes answers.json.
"""

import json
import sys
import time
from pathlib import Path

from pecos.utils.featurization.text.vectorizers import Tfidf
from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy import sparse


def read_texts(name: str) -> list[str]:
    """PECOS splits words at spaces only, and cannot store a word with a line break."""
    return [" ".join(text.lower().split()) for text in json.loads(Path(name).read_text())]


def train(terms: int) -> None:
    texts = read_texts("train.json")
    settings = {"ngram_range": (1, 2), "max_feature": terms, "sublinear_tf": True}
    tfidf, gold = Tfidf.train(texts, settings), sparse.load_npz("gold.npz")
    features = tfidf.predict(texts)
    tree = Indexer.gen(LabelEmbeddingFactory.create(gold, features, method="pifa"))
    XLinearModel.train(features, gold, C=tree).save("partial/ranker")
    tfidf.save("partial/tfidf")
    Path("partial").rename("model")


def main() -> None:
    terms, top = map(int, sys.argv[1:])
    if not Path("model").exists():
        train(terms)
    tfidf = Tfidf.load("model/tfidf")
    model = XLinearModel.load("model/ranker", is_predict_only=True)
    seconds, firsts = [], []
    for text in read_texts("test.json"):
        started = time.perf_counter()
        # A second thread only slows one document down.
        scores = model.predict(tfidf.predict([text], threads=1), only_topk=top, threads=1)
        seconds.append(time.perf_counter() - started)
        firsts.append(int(scores.indices[scores.data.argmax()]))
    Path("answers.json").write_text(json.dumps({"seconds": seconds, "firsts": firsts}))


if __name__ == "__main__":
    main()
