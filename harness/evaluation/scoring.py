"""Have an approach score a split, and keep on disk what the evaluation needs of that."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from harness.core.documents import Document, Split
from harness.core.scores import Scores, dense_scores, row_of_entries, scores_at, without_pairs
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import EvaluationProtocol
from harness.evaluation.pruning import Pruner, RisingFloor
from harness.evaluation.score_store import ScoreStore, ScratchScores
from harness.metrics.whole_ranks import WholeRanks
from harness.plugins.approach import Approach
from harness.plugins.scoring import Scorer, score_in_batches


def score_split(
    approach: Approach[Any],
    split: Split,
    place: Path,
    pruner: Pruner,
    at_least: float,
    *,
    score: Scorer | None = None,
    undecided: Sequence[EvaluationProtocol] = (),
    with_loss: bool = False,
    is_stored: bool = False,
) -> ScoredSplit:
    """`at_least` is the lowest threshold so far. The `undecided` protocols have none yet.

    For those, more is kept, and some of it is picked by the gold labels. Such scores are
    therefore scratch. Only with `is_stored` does `place` become a folder of a run's scores.
    """
    floor = RisingFloor(len(split))
    seconds, loss = 0.0, 0.0
    whole_ranks: list[WholeRanks] = []

    def timed_score(documents: Sequence[Document]) -> Scores:
        nonlocal seconds
        started = time.perf_counter()
        scores = (score or approach.score)(documents)
        seconds += time.perf_counter() - started
        return scores

    def pruned_batches() -> Iterator[Scores]:
        nonlocal loss
        batches = score_in_batches(approach, split.documents, timed_score)
        end = 0
        for scores in batches:
            start, end = end, end + scores.shape[0]
            gold = split.gold[start:end]
            if with_loss:
                loss += _summed_cross_entropy(scores, gold)
            if split.excluded is not None:
                scores = without_pairs(scores, split.excluded[start:end])
            whole_ranks.append(WholeRanks.of(scores, gold))
            if undecided:
                floor.add(scores)
                needed = (places for each in undecided for places in each.needed_scores(gold))
                yield pruner.prune(scores, min(at_least, floor.value), needed)
            else:
                yield pruner.prune(scores, at_least)

    kept = pruned_batches()
    store = ScoreStore.write(place, split.ids, kept) if is_stored else ScratchScores(place, kept)
    return ScoredSplit(
        split,
        store,
        complete_from=min(at_least, floor.value) if undecided else at_least,
        seconds=seconds,
        loss=float(loss / (len(split) * split.gold.shape[1])) if with_loss else None,
        whole_ranks=WholeRanks.joined(whole_ranks),
    )


def _summed_cross_entropy(scores: Scores, gold: sparse.csr_array) -> float:
    if isinstance(scores, np.ndarray):
        probabilities = dense_scores(scores, 0)
        likelihood = np.where(gold.toarray() > 0, probabilities, 1 - probabilities)
    else:  # A wrong label with no score has the likelihood 1, and adds nothing.
        of_gold = scores_at(scores, row_of_entries(gold), gold.indices, 0)
        of_wrong_labels = np.asarray(without_pairs(scores, gold).data)
        likelihood = np.concatenate([of_gold, 1 - of_wrong_labels])
    return -np.log(likelihood.clip(1e-12)).sum(dtype=np.float64)
