"""What the most similar training documents say of a label."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from approaches.rerank.families.base import Batch, Candidates, Evidence, Family, Features
from approaches.rerank.similarities import means_over_examples, nearest, over_examples
from harness import ratio, scored_entries, scores_from_entries
from harness.text import votes

NEIGHBOURS = 30
# Up to this many examples, all of a label's documents are compared, not just the neighbours.
_FEW_EXAMPLES = 30


def neighbour_evidence(
    view: str,
    similarities: np.ndarray,
    gold: sparse.csr_array,
    fading: tuple[np.ndarray, np.ndarray] | None = None,
) -> Evidence:
    positions, cosines = nearest(similarities, NEIGHBOURS, fading)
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
        (rows, columns), counts = candidates, self.counts[candidates.columns]
        is_rare = (counts > 0) & (counts <= _FEW_EXAMPLES)
        for view in compared:
            similarities, closest = batch.similarities[view], np.full(len(rows), np.nan)
            means, best = means_over_examples(similarities, self.examples, rows, columns)
            rare_pairs = rows[is_rare], columns[is_rare]
            _, closest[is_rare] = over_examples(similarities, self.examples, *rare_pairs)
            yield f"{view}_mean", means
            yield f"{view}_mean_of_best", ratio(means, best[rows])
            yield f"{view}_closest_example", closest
