"""What the most similar training documents say of a label."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from approaches.rerank.families.base import Batch, Candidates, Evidence, Family, Features
from approaches.rerank.families.examples import over_examples
from harness import ratio, scored_entries, scores_from_entries
from harness.text import nearest, votes

_NEIGHBOURS = 30
# Up to this many examples, all of a label's documents are compared, not just the neighbours.
_FEW_EXAMPLES = 30
_LABELS_AT_ONCE = 5000


def neighbour_evidence(view: str, similarities: np.ndarray, gold: sparse.csr_array) -> Evidence:
    positions, cosines = nearest(similarities, _NEIGHBOURS)
    return {
        f"{view}_nearest": (positions, cosines),
        f"{view}_votes": votes(positions, ratio(cosines, cosines[:, :1]) ** 3, gold),
    }


def neighbour_features(
    view: str, evidence: Evidence, gold: sparse.csr_array, candidates: Candidates
) -> Features:
    (positions, cosines), rows = evidence[f"{view}_nearest"], candidates.rows
    relative = ratio(cosines, cosines[:, :1])
    yield f"{view}_votes", candidates.lookup(evidence[f"{view}_votes"])
    yield f"{view}_sharp_votes", candidates.lookup(votes(positions, relative**16, gold))
    yield f"{view}_nearest", cosines[rows, 0]
    first = candidates.lookup(_first_carriers(positions, gold), positions.shape[1])
    yield f"{view}_first_carrier", first
    yield f"{view}_best_carrier", np.pad(cosines, ((0, 0), (0, 1)))[rows, first.astype(int)]
    if view == "both":
        sizes = np.diff(gold.indptr)[positions]
        yield "labels_expected", ratio(np.sum(sizes * relative**8, 1), np.sum(relative**8, 1))[rows]


def _first_carriers(positions: np.ndarray, gold: sparse.csr_array) -> sparse.csr_array:
    """Documents by labels: the rank of the nearest neighbour that has the label."""
    neighbours, columns, _ = scored_entries(gold[positions.ravel()])
    rows, ranks = np.divmod(neighbours, positions.shape[1])
    _, firsts = np.unique(rows * gold.shape[1] + columns, return_index=True)
    shape = (len(positions), gold.shape[1])
    return scores_from_entries(rows[firsts], columns[firsts], ranks[firsts], shape)


def _views(batch: Batch) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The views whose neighbours vote, and those in which a label's examples are compared."""
    if "title" in batch.similarities:
        return ("text", "both"), ("title", "text")
    return ("both",), ("text",)


class Neighbours(Family):
    suggests = {"both_votes": 25}  # noqa: RUF012
    needs_similarities = True

    def evidence(self, batch: Batch) -> Evidence:
        evidence: Evidence = {}
        for view in _views(batch)[0]:
            evidence |= neighbour_evidence(view, batch.similarities[view], self.gold)
        return evidence

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        voting, compared = _views(batch)
        for view in voting:
            yield from neighbour_features(view, evidence, self.gold, candidates)
        counts = self.counts[candidates.columns]
        is_rare = (counts > 0) & (counts <= _FEW_EXAMPLES)
        for view in compared:
            sums, maxima = over_examples(batch.similarities[view], self.examples, candidates)
            means, best = ratio(sums, counts), self._best_means(batch.similarities[view])
            yield f"{view}_mean", means
            yield f"{view}_mean_of_best", ratio(means, best[candidates.rows])
            yield f"{view}_closest_example", np.where(is_rare, maxima, np.nan)

    def _best_means(self, similarities: np.ndarray) -> np.ndarray:
        """For each document, the highest mean similarity to the examples of any one label."""
        by_example, best = np.ascontiguousarray(similarities.T), []
        for start in range(0, len(self.counts), _LABELS_AT_ONCE):
            part = slice(start, start + _LABELS_AT_ONCE)
            best.append(
                ratio(self.examples[part] @ by_example, self.counts[part, None]).max(axis=0)
            )
        return np.max(best, axis=0)
