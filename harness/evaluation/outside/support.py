"""Which ranking metrics a file supports. A system often lists only its few best labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from harness.evaluation.outside.batches import SplitPredictions
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import CUTOFFS, TRAIN_LABELS, Metrics, cutoff_of
from harness.metrics.registry import metric_named
from harness.system.progress import log

# A file of ten labels a document is complete. Deeper cut-offs apply only if the file reaches them.
_USUAL_DEPTH = 10


def reached_cutoffs(predictions: SplitPredictions, label_count: int) -> tuple[int, ...]:
    reached = max(CUTOFFS) if predictions.longest >= label_count else predictions.longest
    return tuple(k for k in CUTOFFS if k <= max(reached, _USUAL_DEPTH))


def without_threshold(metrics: Metrics) -> Metrics:
    """With n/a for each metric of the selected labels."""
    return metrics | {name: None for name in metrics if metric_named(name).needs_threshold}


class Support:
    """`depths` has the shortest ranking overall and in each group, among the given documents."""

    def __init__(
        self,
        predictions: SplitPredictions,
        depths: Mapping[str, int | None],
        frequency: LabelFrequency,
        cutoffs: Sequence[int],
    ) -> None:
        self._cutoffs, self._shortest = cutoffs, depths.get("all")
        self._label_count = len(frequency.counts)
        depths = {**depths, TRAIN_LABELS: predictions.fewest_seen}
        # A list cut to the overall best says nothing of the order within a group.
        sizes = {group: len(columns) for group, columns in frequency.groups.items()}
        sizes[TRAIN_LABELS] = int(np.count_nonzero(frequency.counts))
        self._shallow = {
            (group, k)
            for group, size in sizes.items()
            for k in cutoffs
            if (depth := depths.get(group)) is not None and depth < min(k, size)
        }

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
