"""Which ranking metrics a file supports. A system often lists only its few best labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from harness.core.scores import sparse_scores
from harness.data.dataset import Dataset
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.outside.batches import RankingLengths
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import CUTOFFS, TRAIN_LABELS, Metrics, cutoff_of
from harness.metrics.registry import metric_named
from harness.metrics.tally import Tally
from harness.system.progress import log

# A file of ten labels a document is complete. Deeper cut-offs apply only if the file reaches them.
_USUAL_DEPTH = 10


def reached_cutoffs(lengths: RankingLengths, cutoffs: Sequence[int] = CUTOFFS) -> tuple[int, ...]:
    ranks_all = lengths.longest >= len(lengths.is_seen)
    return tuple(k for k in cutoffs if ranks_all or k <= max(lengths.longest, _USUAL_DEPTH))


def stored_lengths(stored: ScoredSplit, data: Dataset) -> RankingLengths:
    lengths = RankingLengths(data.frequency.counts > 0)
    for scores in map(sparse_scores, stored.batches):
        lengths.add(scores, int(np.diff(scores.indptr).max()))
    return lengths


def without_threshold(metrics: Metrics) -> Metrics:
    """With n/a for each metric of the selected labels."""
    return metrics | {name: None for name in metrics if metric_named(name).needs_threshold}


class Support:
    """`depths` has the shortest ranking overall and in each group, among the given documents."""

    def __init__(
        self,
        lengths: RankingLengths,
        depths: Mapping[str, int | None],
        frequency: LabelFrequency,
        cutoffs: Sequence[int],
    ) -> None:
        self._cutoffs, self._shortest = cutoffs, depths.get("all")
        self._label_count = len(frequency.counts)
        depths = {**depths, TRAIN_LABELS: lengths.fewest_seen}
        # A list cut to the overall best says nothing of the order within a group.
        sizes = {group: len(columns) for group, columns in frequency.groups.items()}
        sizes[TRAIN_LABELS] = int(np.count_nonzero(frequency.counts))
        self._shallow = {
            (group, k)
            for group, size in sizes.items()
            for k in cutoffs
            if (depth := depths.get(group)) is not None and depth < min(k, size)
        }

    @classmethod
    def of_stored(
        cls, stored: ScoredSplit, data: Dataset, cutoffs: Sequence[int], lacks_documents: bool
    ) -> Support:
        """Of an import. If its file `lacks_documents`, those are the rows without a score."""
        lengths = stored_lengths(stored, data)
        tally = Tally(data.labels, data.frequency, cutoffs)
        for scores, gold in stored.with_gold():
            is_given = (np.diff(sparse_scores(scores).indptr) > 0) | (not lacks_documents)
            for ranks in tally.ranks.values():
                ranks.add(scores[is_given], gold[is_given])
        return cls(lengths, tally.depths(), data.frequency, reached_cutoffs(lengths, cutoffs))

    def warn(self) -> None:
        if self._shortest is not None and self._shortest < min(
            max(self._cutoffs), self._label_count
        ):
            log.warning(
                "The shortest ranking has %d labels. Ranks that a document lacks count as misses, "
                "which lowers the metrics at a larger K.",
                self._shortest,
            )
        if self._shallow:
            log.info("Metrics of a label group are n/a where the file ranks too few of its labels.")

    def restrict(self, metrics: Metrics) -> Metrics:
        """With n/a for each ranking metric that the file does not support."""

        def is_supported(name: str) -> bool:
            k, group = cutoff_of(name), name.partition("/")[0]
            return k is None or (k in self._cutoffs and (group, k) not in self._shallow)

        return {name: value if is_supported(name) else None for name, value in metrics.items()}
