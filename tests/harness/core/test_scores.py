import numpy as np
import pytest
from scipy import sparse

from harness import HarnessError
from harness.core.rankings import Rankings
from harness.core.scores import (
    best_scores,
    checked_scores,
    dense_scores,
    ranks_at,
    scores_at,
    select,
    top_k,
)


def as_sparse(dense):
    rows, columns = np.nonzero(dense > -np.inf)
    return sparse.csr_array((dense[rows, columns], (rows, columns)), shape=dense.shape)


@pytest.mark.parametrize("levels", [1, 3, 1000])
@pytest.mark.parametrize("k", [1, 5, 210])
def test_dense_and_sparse_rank_like_a_plain_sort(levels, k):
    rng = np.random.default_rng(levels)
    dense = (rng.integers(levels, size=(40, 203)) - 1).astype(np.float32)
    dense[rng.random(dense.shape) < np.linspace(0, 1, 40)[:, None]] = -np.inf
    expected = [
        (sorted(np.flatnonzero(row > -np.inf), key=lambda c: -row[c]) + [-1] * k)[:k]
        for row in dense
    ]
    assert top_k(dense, k).tolist() == top_k(as_sparse(dense), k).tolist() == expected


def test_a_stored_zero_is_a_score_and_an_absent_one_is_not():
    dense = np.array([[0, -np.inf, -1]])
    scores = checked_scores(as_sparse(dense), (1, 3), "x")
    assert scores_at(scores, np.zeros(3, int), np.arange(3)).tolist() == [0, -np.inf, -1]
    assert select(scores, -5).toarray().tolist() == [[1, 0, 1]]
    assert dense_scores(scores, 9).tolist() == dense_scores(dense, 9).tolist() == [[0, 9, -1]]


def test_double_precision_is_not_rounded_into_ties():
    assert top_k(checked_scores([[1 - 1e-12, 1.0]], (1, 2), "x"), 2).tolist() == [[1, 0]]


@pytest.mark.parametrize("scores", [[[np.nan, 0]], [[np.inf, 0]], [[1, 2, 3]]])
def test_broken_scores_are_refused(scores):
    with pytest.raises(HarnessError, match="Mine returned"):
        checked_scores(scores, (1, 2), "Mine")


@pytest.mark.parametrize("levels", [1, 3, 1000])
@pytest.mark.parametrize("k", [1, 100, 1300])
@pytest.mark.parametrize("masked", [False, True])
def test_counted_ranks_are_the_places_in_the_ranking(levels, k, masked):
    rng = np.random.default_rng(levels)
    dense = (rng.integers(levels, size=(20, 1203)) - 1).astype(np.float32)
    dense[rng.random(dense.shape) < np.linspace(0, 1, 20)[:, None]] = -np.inf
    among = rng.random(1203) < 0.5 if masked else None
    is_wanted = rng.random(dense.shape) < 0.1
    is_wanted[3] = False
    rows, columns = np.nonzero(is_wanted)
    ranked = top_k(dense, k, among)
    expected = [[*np.flatnonzero(ranked[r] == c), k][0] for r, c in zip(rows, columns, strict=True)]
    for scores in (dense, dense.astype(float), as_sparse(dense)):
        ranks, lengths = ranks_at(scores, rows, columns, k, among)
        assert ranks.tolist() == expected
        assert lengths.tolist() == np.delete((ranked >= 0).sum(axis=1), 3).tolist()


def plain_order(row):
    return sorted(np.flatnonzero(row > -np.inf).tolist(), key=lambda column: -row[column])


def mixed_rows(dtype):
    """With no ties, many ties, both zeros, and values that only 64 bits tell apart."""
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(4, 700))
    dense = np.vstack([plain, plain.round(1), plain * 0, 1 + plain * 1e-12, plain * 1e37])
    dense[rng.random(dense.shape) < np.tile([0, 0.5, 0.99, 1], 5)[:, None]] = -np.inf
    return dense.astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [0, 3, 100, 256, 10**12])
def test_rankings_and_best_scores_are_those_of_a_plain_sort(dtype, k):
    dense, groups = mixed_rows(dtype), np.arange(700) % 7 // 3
    for scores in (dense, as_sparse(dense)):
        best, kept = Rankings.of(scores, k, 1.5), best_scores(scores, k, groups, 1.5)
        for row, own in enumerate(dense):
            order, high = plain_order(own), np.flatnonzero(own >= 1.5).tolist()
            places = slice(*best.pointers[row : row + 2])
            assert best.columns[places].tolist() == order[: max(k, len(high))]
            assert (best.scores[places] == own[best.columns[places]]).all()
            of_groups = [[c for c in order if groups[c] == group][:k] for group in range(3)]
            assert kept[[row]].indices.tolist() == sorted(set(high).union(*of_groups))
        assert (kept.data == dense[kept.tocoo().coords]).all()


@pytest.mark.parametrize(
    ("part", "value"), [("indices", 3), ("indices", -1), ("data", np.nan), ("data", np.inf)]
)
def test_broken_sparse_scores_are_refused(part, value):
    scores = sparse.csr_array(np.ones((2, 3)))
    getattr(scores, part)[0 if value < 0 else -1] = value
    with pytest.raises(HarnessError, match="Mine returned"):
        checked_scores(scores, (2, 3), "Mine")


@pytest.mark.parametrize(("columns", "sums"), [([0, 2], [1, 0, 2]), ([2, 2], [0, 0, 3])])
def test_checked_scores_share_nothing_with_the_approach(columns, sums):
    scores = sparse.csr_array(([1.0, 2.0], columns, [0, 2]), (1, 3))
    checked = checked_scores(scores, (1, 3), "x")
    scores.data[:], scores.indices[:], scores.indptr[:] = 9, 1, 0
    assert (checked.toarray().tolist(), checked.nnz) == ([sums], len(set(columns)))
