"""Terms that signal a label, learned from its training documents.

A linear classifier spreads a rare label's weight over all the terms of its few documents. Here
the terms compete to explain the label, so that a phrase such as "renal failure" stands out.
"""

from __future__ import annotations

from functools import partial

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
from approaches.rerank.similarities import arrays_of
from harness import LabelSpace, ratio

_PHRASES_IN_ALL = 5_000_000
_FEWEST_A_LABEL, _MOST_A_LABEL = 10, 300
_ROUNDS = 3
_PARTS = 32  # The labels are divided into so many, for the threads.
# A term counts as seen this many more times without the label.
_SMOOTHING = 2.0
# Weaker phrases propose no candidates. A common word would otherwise propose most labels.
_WEAKEST_PROPOSER = 1e-3
_MEASURES = ("sum", "best", "best_together", "best_alone", "precision", "dice", "recall", "owned")


@njit(nogil=True, cache=True, error_model="numpy")
def _strengths(
    terms: np.ndarray, starts: np.ndarray, together: np.ndarray, frequencies: np.ndarray
) -> np.ndarray:
    """The terms of a label's example n are `terms[starts[n] : starts[n + 1]]`."""
    strength = together / frequencies
    for _ in range(_ROUNDS):
        credit = np.zeros(len(strength))
        for row in range(len(starts) - 1):
            present, total = terms[starts[row] : starts[row + 1]], 1e-30
            for entry in range(len(present)):
                total += strength[present[entry]]
            for entry in range(len(present)):
                credit[present[entry]] += strength[present[entry]] / total
        strength = credit / frequencies
    return strength


@njit(nogil=True, cache=True)
def _are_largest(values: np.ndarray, count: int) -> np.ndarray:
    """Whether each is among the `count` largest. The earlier one wins a tie."""
    lowest = np.partition(values, len(values) - count)[-count] if len(values) > count else -np.inf
    is_kept = values > lowest
    count -= is_kept.sum()
    for place in range(len(values)):
        if count and values[place] == lowest:
            is_kept[place], count = True, count - 1
    return is_kept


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
    # A label's terms are numbered as they are met, so that their values lie close together.
    number_of, met = (
        np.full(len(frequencies), -1, np.int32),
        np.empty(len(frequencies) + 1, np.int32),
    )
    together, pointers = np.zeros(len(frequencies)), np.zeros(len(example_pointers), np.int64)
    room = most * np.count_nonzero(np.diff(example_pointers))
    kept, values = np.empty(room, np.int32), np.empty((2, room), np.float32)
    for label in range(len(example_pointers) - 1):
        own_rows = rows[example_pointers[label] : example_pointers[label + 1]]
        starts, count = np.zeros(len(own_rows) + 1, np.int64), 0
        for place, row in enumerate(own_rows):
            starts[place + 1] = starts[place] + term_pointers[row + 1] - term_pointers[row]
        numbers = np.empty(starts[-1], np.uint32)
        for place, row in enumerate(own_rows):
            present = terms[term_pointers[row] : term_pointers[row + 1]]
            numbered = numbers[starts[place] :]
            for entry in range(len(present)):
                term = np.uint32(present[entry])
                is_new = number_of[term] < 0
                number = np.uint32(count if is_new else number_of[term])
                met[count], number_of[term], numbered[entry] = term, number, number
                together[number] += 1
                count += is_new
        own, both = met[:count], together[:count]
        strength = _strengths(numbers, starts, both, frequencies[own] + _SMOOTHING)
        best, start = np.sort(own[_are_largest(strength * both, most)]), pointers[label]
        for entry, term in enumerate(best, start):
            number = number_of[term]
            kept[entry], values[0, entry], values[1, entry] = term, strength[number], both[number]
        for place in range(count):
            both[place], number_of[own[place]] = 0, -1
        pointers[label + 1] = start + len(best)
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
    found, is_held = np.zeros((len(rows), 8), np.float32), np.zeros(len(frequencies), np.bool_)
    held, hits = terms[:0], np.empty(_MOST_A_LABEL + 1, np.int64)
    for pair in range(len(rows)):
        row, label, own = rows[pair], columns[pair], found[pair]
        if pair == 0 or row != rows[pair - 1]:
            is_held[held] = False
            held = terms[term_pointers[row] : term_pointers[row + 1]]
            is_held[held] = True
        own_phrases, count = kept[pointers[label] : pointers[label + 1]][:_MOST_A_LABEL], 0
        for place in range(len(own_phrases)):  # With no branch, which would often be mispredicted.
            hits[count] = pointers[label] + place
            count += is_held[np.uint32(own_phrases[place])]
        for entry in hits[:count]:
            term, strength, both = kept[entry], strengths[entry], together[entry]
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
        size = -(-examples.shape[0] // _PARTS)
        parts = [arrays_of(examples[n : n + size]) for n in range(0, examples.shape[0], size)]
        for view, index in training.indexes.items():
            documents = arrays_of(index.postings.T.tocsr())
            frequencies = np.diff(index.postings.indptr).astype(np.float32)
            learn = partial(_learn_phrases, documents=documents, frequencies=frequencies, most=most)
            starts, *entries = zip(*training.map_in_threads(learn, parts), strict=True)
            terms, strengths, together = map(np.concatenate, entries)
            pointers = np.cumsum(np.concatenate([[0], *map(np.diff, starts)]))
            shape = (examples.shape[0], len(frequencies))
            state[f"{view}_strengths"] = sparse.csr_array((strengths, terms, pointers), shape=shape)
            state[f"{view}_together"] = together
            state[f"{view}_frequencies"] = frequencies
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
                arrays_of(terms),
                (*arrays_of(strengths), strengths.data, self.state[f"{view}_together"]),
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
