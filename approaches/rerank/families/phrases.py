"""Terms that signal a label, learned from its training documents.

A linear classifier spreads a rare label's weight over all the terms of its few documents. Here
the terms compete to explain the label, so that a phrase such as "renal failure" stands out.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from scipy import sparse

from approaches.rerank.config import RerankConfig
from approaches.rerank.families.base import (
    Batch,
    Candidates,
    Evidence,
    Family,
    Features,
    State,
    Training,
)
from harness import LabelSpace, ratio

_PHRASES_IN_ALL = 5_000_000
_FEWEST_A_LABEL, _MOST_A_LABEL = 10, 300
_ROUNDS = 3
# A term counts as seen this many more times without the label.
_SMOOTHING = 2.0
# Weaker phrases propose no candidates. A common word would otherwise propose most labels.
_WEAKEST_PROPOSER = 1e-3
_MEASURES = ("sum", "best", "best_together", "best_alone", "precision", "dice", "recall", "owned")


@njit(nogil=True, cache=True)
def _learn_phrases(
    examples: tuple[np.ndarray, np.ndarray],
    documents: tuple[np.ndarray, np.ndarray],
    frequencies: np.ndarray,
    most: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each label its `most` telling terms, as CSR arrays: pointers, terms, and two values.

    The first is the probability that the term brings the label about, by expectation
    maximisation. The second is the number of documents that have both.
    """
    (example_pointers, rows), (term_pointers, terms) = examples, documents
    together, strength, credit = np.zeros((3, len(frequencies)))
    met, pointers = np.empty(len(frequencies), np.int32), np.zeros(len(example_pointers), np.int64)
    room = most * np.count_nonzero(np.diff(example_pointers))
    kept, values = np.empty(room, np.int32), np.empty((2, room), np.float32)
    for label in range(len(example_pointers) - 1):
        own_rows, count = rows[example_pointers[label] : example_pointers[label + 1]], 0
        for row in own_rows:
            for term in terms[term_pointers[row] : term_pointers[row + 1]]:
                if together[term] == 0:
                    met[count] = term
                    count += 1
                together[term] += 1
        own = met[:count]
        strength[own] = together[own] / (frequencies[own] + _SMOOTHING)
        for _ in range(_ROUNDS):
            for row in own_rows:
                present, total = terms[term_pointers[row] : term_pointers[row + 1]], 1e-30
                for term in present:
                    total += float(strength[term])
                for term in present:
                    credit[term] += strength[term] / total
            strength[own], credit[own] = credit[own] / (frequencies[own] + _SMOOTHING), 0
        best = np.sort(own[np.argsort(-strength[own] * together[own], kind="mergesort")[:most]])
        start, end = pointers[label], pointers[label] + len(best)
        kept[start:end], pointers[label + 1] = best, end
        values[0, start:end], values[1, start:end] = strength[best], together[best]
        together[own] = 0
    end = pointers[-1]
    return pointers, kept[:end].copy(), values[0, :end].copy(), values[1, :end].copy()


@njit(nogil=True, cache=True)
def _measure(
    documents: tuple[np.ndarray, np.ndarray],
    phrases: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    of_terms: tuple[np.ndarray, np.ndarray],
    label_counts: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """The `_MEASURES` by pairs, over the label's phrases that the document has."""
    (term_pointers, terms), (pointers, kept, strengths, together) = documents, phrases
    frequencies, total_strengths = of_terms
    found, holder = np.zeros((len(rows), 8), np.float32), np.full(len(frequencies), -1)
    for pair in range(len(rows)):
        row, label, own = rows[pair], columns[pair], found[pair]
        if pair == 0 or row != rows[pair - 1]:
            holder[terms[term_pointers[row] : term_pointers[row + 1]]] = row
        for entry in range(pointers[label], pointers[label + 1]):
            term, strength, both = kept[entry], strengths[entry], together[entry]
            if holder[term] != row:
                continue
            own[0] += strength
            if strength > own[1]:
                own[1], own[2], own[3] = strength, both, frequencies[term] - both
            own[4] = max(own[4], both / (frequencies[term] + _SMOOTHING))
            own[5] = max(own[5], 2 * both / (frequencies[term] + label_counts[label] + 1))
            own[6] += strength * (frequencies[term] + _SMOOTHING) / label_counts[label]
            own[7] += strength * strength / total_strengths[term]
    return found.T


class Phrases(Family):
    suggests = {"sum": 20}  # noqa: RUF012
    needs_terms = True

    @classmethod
    def learn(cls, training: Training) -> State:
        examples, state = training.split.gold.T.tocsr(), {}
        seen = max(1, int(np.count_nonzero(np.diff(examples.indptr))))
        most = int(np.clip(_PHRASES_IN_ALL // seen, _FEWEST_A_LABEL, _MOST_A_LABEL))
        for view, index in training.indexes.items():
            documents, frequencies = index.postings.T.tocsr(), np.diff(index.postings.indptr)
            pointers, terms, strengths, together = _learn_phrases(
                _arrays(examples), _arrays(documents), frequencies.astype(np.float32), most
            )
            shape = (examples.shape[0], len(frequencies))
            state[f"{view}_strengths"] = sparse.csr_array((strengths, terms, pointers), shape=shape)
            state[f"{view}_together"] = together
            state[f"{view}_frequencies"] = frequencies.astype(np.float32)
        return state

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        super().__init__(labels, gold, state, config)
        views = [key.removesuffix("_strengths") for key in state if key.endswith("_strengths")]
        for view in views:  # Compiled code trusts every index.
            strengths = state[f"{view}_strengths"]
            strengths.check_format()
            sizes = len(state[f"{view}_frequencies"]), len(state[f"{view}_together"])
            if (*strengths.shape, strengths.nnz) != (len(labels), *sizes):
                raise ValueError("the phrases do not fit their terms")
        self._by_term = {view: state[f"{view}_strengths"].T.tocsr() for view in views}
        self._totals = {view: m.sum(axis=1).clip(1e-30) for view, m in self._by_term.items()}
        for by_term in self._by_term.values():
            by_term.data[by_term.data < _WEAKEST_PROPOSER] = 0
            by_term.eliminate_zeros()

    def evidence(self, batch: Batch) -> Evidence:
        sums = [terms.sign() @ self._by_term[view] for view, terms in batch.terms.items()]
        return {"sum": sum(sums[1:], sums[0])}

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        rows, columns = candidates
        for view, terms in batch.terms.items():
            strengths = self.state[f"{view}_strengths"]
            found = _measure(
                _arrays(terms),
                (*_arrays(strengths), strengths.data, self.state[f"{view}_together"]),
                (self.state[f"{view}_frequencies"], self._totals[view]),
                self.counts,
                rows,
                columns,
            )
            yield from zip((f"{view}_{name}" for name in _MEASURES), found, strict=True)
        sums, best = candidates.lookup(evidence["sum"]), np.zeros(len(batch.documents))
        np.maximum.at(best, rows, sums)
        yield "sum", sums
        yield "sum_of_best", ratio(sums, best[rows])


def _arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """With fixed types, so that the loops are compiled only once."""
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
