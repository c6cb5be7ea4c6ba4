"""What a family of features is given, and what it returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
from approaches.rerank.similarities import arrays_of
from harness import Document, LabelSpace, Split, scores_at
from harness.text import DocumentIndex

# Dense arrays and CSR matrices by name. The first stage saves and loads them.
State: TypeAlias = dict[str, Any]
# What a family finds out about a batch, before the candidates are known.
Evidence: TypeAlias = dict[str, Any]
# Named arrays with one value for each candidate. NaN means "does not apply".
Features: TypeAlias = Iterator[tuple[str, np.ndarray]]
# From documents to something with a row for each, of which a slice can be taken.
Reader: TypeAlias = Callable[[Sequence[Document]], Any]


class Candidates(NamedTuple):
    """The (document, label) pairs to describe, in the order of their rows."""

    rows: np.ndarray
    columns: np.ndarray

    def lookup(self, matrix: sparse.csr_array, missing: float = 0) -> np.ndarray:
        """The value of each pair in a sparse matrix of documents by labels."""
        return scores_at(matrix, self.rows, self.columns, missing)


@dataclass(frozen=True)
class Batch:
    """Documents to describe. `guess` is the lead source's scores, each row adding up to 1."""

    documents: Sequence[Document]
    guess: sparse.csr_array
    # Cosines with the training documents, by "title", "text" and "both".
    similarities: Mapping[str, np.ndarray]
    scores: Mapping[str, sparse.csr_array]  # By source.
    # The TF-IDF features, by "title", "text" and "ngrams". Only "text" is always there.
    terms: Mapping[str, sparse.csr_array] = field(default_factory=dict)
    # What the families' `readers` made of the documents, by the readers' names.
    readings: Mapping[str, Any] = field(default_factory=dict)


def _one_by_one(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return list(map(function, items))


class Training(NamedTuple):
    """What a family learns from."""

    split: Split
    labels: LabelSpace
    config: RerankConfig
    indexes: Mapping[str, DocumentIndex]  # Of the split, by the views of `Batch.terms`.
    map_in_threads: Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]] = _one_by_one


class Family(ABC):
    """Learns a state from some training documents, then describes documents not among them."""

    # Sparse evidence whose best labels become candidates too, and how many of them.
    suggests: ClassVar[Mapping[str, int]] = {}
    # The same, among the labels that no training document has.
    suggests_unseen: ClassVar[Mapping[str, int]] = {}
    needs_similarities: ClassVar[bool] = False
    needs_terms: ClassVar[bool] = False
    needs_text: ClassVar[bool] = False  # Ready features are not enough.

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        self.labels, self.gold, self.state = labels, gold, state
        self.counts = gold.sum(axis=0)

    @cached_property
    def examples(self) -> tuple[np.ndarray, np.ndarray]:
        """The training documents of each label, as the pointers and columns of a CSR matrix."""
        return arrays_of(self.gold.T.tocsr())

    @classmethod
    def applies(cls, train: Split, labels: LabelSpace) -> bool:
        """Whether the corpus has what this family reads."""
        return True

    @classmethod
    def learn(cls, training: Training) -> State:
        return {}

    def readers(self) -> dict[str, Reader]:
        """Its work on the text. That is done for many documents at once, since words repeat."""
        return {}

    def evidence(self, batch: Batch) -> Evidence:
        return {}

    @abstractmethod
    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features: ...
