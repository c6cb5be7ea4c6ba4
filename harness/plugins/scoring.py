"""Call an approach's `score`, in batches, and check what it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from harness.core.document_table import read_only
from harness.core.documents import Document
from harness.core.scores import Scores, checked_scores
from harness.plugins.approach import Approach
from harness.plugins.protocols import scores_per_document
from harness.system.progress import track

Scorer = Callable[[Sequence[Document]], Scores]
_CELLS_A_BATCH = 16_000_000


def batch_size(approach: Approach[Any]) -> int:
    fitting = _CELLS_A_BATCH // max(scores_per_document(approach), 1)
    return max(1, min(approach.info.documents_per_batch, fitting))


def score_batch(
    approach: Approach[Any], documents: Sequence[Document], score: Scorer | None = None
) -> Scores:
    """The checked result of `approach.score`, or of another of its ways to score."""
    shape = (len(documents), len(approach.labels))
    scores = (score or approach.score)(read_only(documents))
    return checked_scores(scores, shape, type(approach).__name__)


def score_in_batches(
    approach: Approach[Any], documents: Sequence[Document], score: Scorer | None = None
) -> Iterator[Scores]:
    size = batch_size(approach)
    for start in track(range(0, len(documents), size), "Scoring"):
        yield score_batch(approach, documents[start : start + size], score)
