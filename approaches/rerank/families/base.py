"""What a family of features is given, and what it returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
from harness import Document, LabelSpace, Split, scores_at
from harness.text import DocumentIndex

# Dense arrays and CSR matrices by name. The first stage saves and loads them.
State: TypeAlias = dict[str, Any]
# What a family finds out about a batch, before the candidates are known.
Evidence: TypeAlias = dict[str, Any]
# Named arrays with one value for each candidate. NaN means "does not apply".
Features: TypeAlias = Iterator[tuple[str, np.ndarray]]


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


class Training(NamedTuple):
    """What a family learns from."""

    split: Split
    labels: LabelSpace
    config: RerankConfig
    indexes: Mapping[str, DocumentIndex]  # Of the split, by the views of `Batch.terms`.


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
    def examples(self) -> sparse.csr_array:
        """Labels by training documents."""
        return self.gold.T.tocsr()

    @classmethod
    def applies(cls, train: Split, labels: LabelSpace) -> bool:
        """Whether the corpus has what this family reads."""
        return True

    @classmethod
    def learn(cls, training: Training) -> State:
        return {}

    def evidence(self, batch: Batch) -> Evidence:
        return {}

    @abstractmethod
    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features: ...
