"""Call Annif's MLLM. This runs in Annif's environment."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import Stemmer
from annif.analyzer.analyzer import Analyzer
from annif.corpus import Document, DocumentList, SubjectSet
from annif.lexical.mllm import MLLMCandidateGenerator, MLLMModel
from annif.parallel import get_pool
from annif.vocab import Subject, SubjectIndexFile
from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer
from rdflib import SKOS, Graph, Literal, URIRef
from scipy import sparse

_LANGUAGE = "und"  # Annif takes the names with one tag. Ours are in one language already.
_DOCUMENTS_A_TASK, _LEAF = 10, -1


class OfflineAnalyzer(Analyzer):  # type: ignore[misc]
    """Annif's Snowball analyzer, without the list of English abbreviations that it downloads."""

    def __init__(self, stemmer: str | None, token_min_length: int) -> None:
        self.token_min_length = token_min_length
        self._sentences, self._words = PunktSentenceTokenizer(), NLTKWordTokenizer()
        self._stem = cache(Stemmer.Stemmer(stemmer).stemWord) if stemmer else str

    def tokenize_sentences(self, text: str) -> list[str]:
        return self._sentences.tokenize(text)

    def tokenize_words(self, text: str) -> list[str]:
        words = (w for part in self.tokenize_sentences(text) for w in self._words.tokenize(part))
        return [self._stem(word.lower()) for word in words if self.is_valid_token(word)]


class RepeatableModel(MLLMModel):  # type: ignore[misc]
    def _prepare_train_index(self, *arguments: Any) -> list[int]:
        """Where two names of a label match, Annif takes one by its address in memory."""
        subjects = super()._prepare_train_index(*arguments)
        by_token = self._index._index
        for token, names in by_token.items():
            by_token[token] = sorted(names, key=lambda n: (n.subject_id, n.is_pref, sorted(n)))
        return subjects


def _tree_arrays(classifier: Any) -> dict[str, np.ndarray]:
    """The nodes of all the bagged trees. A child's number counts from its tree's root."""
    trees = [estimator.tree_ for estimator in classifier.estimators_]
    pairs = zip(trees, classifier.estimators_features_, strict=True)
    return {
        "roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
        "left": np.concatenate([tree.children_left for tree in trees]),
        "right": np.concatenate([tree.children_right for tree in trees]),
        "feature": np.concatenate([columns[tree.feature] for tree, columns in pairs]),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "probability": np.concatenate([tree.value[:, 0, 1] for tree in trees]),
    }


def _probabilities(trees: dict[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    """As the classifier's `predict_proba`. The classifier itself can only be kept as a pickle."""
    total = np.zeros(len(features))
    for root in trees["roots"]:
        nodes = np.full(len(features), root)
        while len(rows := np.flatnonzero(trees["left"][nodes] != _LEAF)):
            at = nodes[rows]
            goes_left = features[rows, trees["feature"][at]] <= trees["threshold"][at]
            nodes[rows] = root + np.where(goes_left, trees["left"][at], trees["right"][at])
        total += trees["probability"][nodes]
    return total / len(trees["roots"])


@dataclass
class Model:
    settings: dict[str, Any]
    seed: int
    threads: int
    device: str

    def __post_init__(self) -> None:
        stemmer = self.settings["analysis"]["stemmer"]
        stemmer = None if stemmer == "auto" else stemmer  # Outside a run, no language is known.
        self.analyzer = OfflineAnalyzer(stemmer, self.settings["token_min_length"])
        self.params = self.settings | {"language": _LANGUAGE, "use_hidden_labels": False}
        self.model = RepeatableModel()

    def read_vocabulary(
        self, names: list[list[str]], broader: list[list[int]], related: list[list[int]]
    ) -> None:
        graph, subjects = Graph(), SubjectIndexFile()
        uris = [URIRef(f"urn:label:{column}") for column in range(len(names))]
        for uri, (name, *others) in zip(uris, names, strict=True):
            subjects.append(Subject(uri=str(uri), labels={_LANGUAGE: name}, notation=None))
            graph.add((uri, SKOS.prefLabel, Literal(name, _LANGUAGE)))
            for other in others:
                graph.add((uri, SKOS.altLabel, Literal(other, _LANGUAGE)))
        for child, parent in broader:
            graph.add((uris[child], SKOS.broader, uris[parent]))
            graph.add((uris[parent], SKOS.narrower, uris[child]))
        for one, another in related:
            graph.add((uris[one], SKOS.related, uris[another]))
        self.vocabulary = SimpleNamespace(subjects=subjects, as_graph=lambda: graph)

    def train(
        self, inputs: list[str], gold: sparse.csr_matrix, refuse: Callable[..., None]
    ) -> None:
        documents = [
            Document(text=text, subject_set=SubjectSet(labels))
            for text, labels in zip(inputs, gold.tolil().rows, strict=True)
        ]
        corpus, model = DocumentList(documents), self.model
        features, is_right = model.prepare_train(
            corpus, self.vocabulary, self.analyzer, self.params, self.threads
        )
        if (right := int(is_right.sum())) in (0, len(is_right)):
            refuse(right=right, wrong=len(is_right) - right)
        np.random.seed(self.seed)  # Annif gives its classifier no seed.
        model.train(features, is_right, self.params)
        labels = range(gold.shape[1])
        self.learned = _tree_arrays(model._classifier) | {
            "documents": np.array(len(inputs)),
            "matched": np.array([model._doc_freq[label] for label in labels]),
            "assigned": np.array([model._subj_freq[label] for label in labels]),
        }

    def predict(self, inputs: list[str]) -> sparse.csr_matrix:
        model = self.model
        jobs, pool_type = get_pool(self.threads if len(inputs) > _DOCUMENTS_A_TASK else 1)
        tools = {"analyzer": self.analyzer, "vectorizer": model._vectorizer, "index": model._index}
        with pool_type(jobs, initializer=MLLMCandidateGenerator.init, initargs=(tools,)) as pool:
            find = MLLMCandidateGenerator.generate_candidates
            found = [row for _, row in pool.starmap(find, enumerate(inputs), _DOCUMENTS_A_TASK)]
        scores = _probabilities(self.learned, np.vstack(model._prepare_features(found, jobs)))
        labels = [candidate.subject_id for row in found for candidate in row]
        shape = (len(inputs), len(self.vocabulary.subjects))
        return sparse.csr_matrix((scores, labels, np.cumsum([0, *map(len, found)])), shape)

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / "model.npz", allow_pickle=False, **self.learned)

    def load(self, folder: Path) -> None:
        with np.load(folder / "model.npz") as stored:
            self.learned = dict(stored)
        model = self.model
        labels = model._prepare_train_index(self.vocabulary, self.analyzer, self.params)
        # Annif tells a label that was never counted from one with a count of 0.
        model._doc_freq, model._subj_freq = (
            +Counter(dict(enumerate(self.learned[key].tolist()))) for key in ("matched", "assigned")
        )
        model._idf = model._calculate_idf(labels, int(self.learned["documents"]))
