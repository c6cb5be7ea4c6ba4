"""Score a file of predictions from any system."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import sparse

from harness.core.config import validate
from harness.core.documents import Split, indicator_matrix
from harness.core.errors import HarnessError
from harness.core.labels import LabelSpace
from harness.core.scores import select
from harness.data.dataset import Dataset, load_dataset
from harness.data.names import split_named
from harness.data.readers.rows import normal_label
from harness.data.samples import Sample, sample_rows
from harness.evaluation.predictions import Prediction, read_predictions
from harness.metrics.category_lists import list_metrics, selection_counts
from harness.metrics.frequency import LabelFrequency
from harness.metrics.label_space import LabelSpaceMetrics
from harness.metrics.names import CUTOFFS, Metrics
from harness.metrics.ranking import DEPTH
from harness.system.progress import log

_DOCUMENTS_AT_ONCE = 500


@dataclass
class _Accumulators:
    """Both protocols, fed from predictions in any order."""

    labels: LabelSpace
    split: Split
    open: LabelSpaceMetrics
    threshold: float | None
    list_threshold: float | None
    decided: bool = False
    list_counts: list[np.ndarray] = field(default_factory=list)

    def add(self, batch: dict[int, Prediction]) -> None:
        column = self.labels.category_column
        entries = [
            (row, column[label.id], label.score)
            for row, prediction in enumerate(batch.values())
            for label in prediction.labels
        ]
        rows, columns, values = np.array(entries).reshape(-1, 3).T
        places = (rows.astype(int), columns.astype(int))
        scores = sparse.csr_array((values, places), shape=(len(batch), len(column)))
        chosen = [
            [column[id_] for id_ in self._selected(prediction)] for prediction in batch.values()
        ]
        selected, gold = indicator_matrix(chosen, len(column)), self.split.gold[list(batch)]
        # Listed terms outside the label space count against a system only in the lists.
        self.open.add(scores[:, : len(self.labels)], selected[:, : len(self.labels)], gold)
        if self.list_threshold is not None:
            selected = select(scores, self.list_threshold)
        if self.labels.lists:
            self.list_counts.append(selection_counts(self.labels, selected, gold))

    def _selected(self, prediction: Prediction) -> list[str]:
        if self.threshold is not None:
            self.decided = True
            return [label.id for label in prediction.labels if label.score >= self.threshold]
        self.decided |= any(label.selected is not None for label in prediction.labels)
        return [label.id for label in prediction.labels if label.selected]


def evaluate(
    predictions: str | Path,
    dataset: str | Path | Dataset = "eurlex57k",
    *,
    task: str = "concepts",
    split: str = "test",
    sample: str | int = "full",
    threshold: float | None = None,
    list_threshold: float | None = None,
) -> Metrics:
    """Score a file of predictions from any system, as `harness evaluate` does.

    Parameters
    ----------
    predictions : str or Path
        JSON Lines, one document a line.
    dataset, task
        As for `run`.
    split : {"test", "validation", "train"}
    sample : str or int
        "full", "z95" or a number of documents.
    threshold : float, optional
        Select labels by their score, and not by the file's "selected".
    list_threshold : float, optional
        A second threshold, for the gold-subdomains protocol.

    Returns
    -------
    dict
        Fractions by metric name. None where the file cannot support a metric.

    Raises
    ------
    HarnessError
        If a line is malformed, or names an unknown document or label.
    """
    name, size = split_named(split), validate(Sample, {"test": sample}, "--sample").test
    data = dataset if isinstance(dataset, Dataset) else load_dataset(dataset, task)
    evaluated, frequency = data.split(name, size), LabelFrequency.of(data.splits["train"])
    if not evaluated.gold.nnz:
        raise HarnessError(f"No {name} document of {data.name} has a label to compare with.")
    accumulators = _Accumulators(
        data.labels, evaluated, LabelSpaceMetrics(data.labels, frequency), threshold, list_threshold
    )
    waiting = {id_: row for row, id_ in enumerate(evaluated.ids)}
    in_split, seen = set(data.splits[name].ids), set()
    known = data.labels.category_column
    batch: dict[int, Prediction] = {}
    for place, written in read_predictions(Path(predictions)):
        prediction = _with_normal_labels(written, known, place)
        if prediction.id in seen:
            raise HarnessError(f"{place} repeats the document {prediction.id!r}.")
        if prediction.id not in in_split:
            raise HarnessError(
                f"{place}: the {name} split of {data.name} has no document {prediction.id!r}. "
                "Check --dataset and --split."
            )
        if invalid := [label.id for label in prediction.labels if label.id not in known]:
            raise HarnessError(
                f"{place}: {min(invalid)!r} is not a label id of {data.name} ({data.task})."
            )
        seen.add(prediction.id)
        if prediction.id in waiting:
            batch[waiting.pop(prediction.id)] = prediction
        if len(batch) == _DOCUMENTS_AT_ONCE:
            accumulators.add(batch)
            batch = {}
    if not seen:
        raise HarnessError(f"{predictions} holds no predictions.")
    if batch:
        accumulators.add(batch)
    # Taken before the missing documents come in, whose empty rankings are simply misses.
    depths = accumulators.open.depths() if len(waiting) < len(evaluated) else {}
    if waiting:
        common = {evaluated.ids[row] for row in sample_rows(evaluated.ids, "z95")} == seen
        hint = " The file covers just the z95 sample: pass --sample z95." if common else ""
        log.warning(
            "%d of %d documents have no prediction and count as missed.%s",
            *(len(waiting), len(evaluated), hint),
        )
        accumulators.add({row: Prediction(id_, []) for id_, row in waiting.items()})
    return _ranking_metrics(accumulators.open, depths, frequency) | _set_metrics(accumulators)


def _with_normal_labels(prediction: Prediction, known: Container[str], place: str) -> Prediction:
    """Another system may spell a label as the corpus's file does."""
    labels = [
        label if label.id in known else label._replace(id=normal_label(label.id))
        for label in prediction.labels
    ]
    if len({label.id for label in labels}) < len(labels):
        raise HarnessError(f"{place} gives a label twice, in two spellings.")
    return Prediction(prediction.id, labels)


def _ranking_metrics(
    accumulator: LabelSpaceMetrics, depths: dict[str, int | None], frequency: LabelFrequency
) -> Metrics:
    if (shortest := depths.get("all")) is not None and shortest < min(DEPTH, len(frequency.counts)):
        log.warning(
            "The shortest ranking has %d labels. Ranks that a document lacks count as misses, "
            "which lowers the metrics at a larger K.",
            shortest,
        )
    # A list cut to the overall best says nothing of the order within a group.
    shallow = {
        f"{group}/{metric}@{k}"
        for group, columns in frequency.groups.items()
        for k in CUTOFFS
        for metric in ("P", "R", "RP", "nDCG")
        if (depth := depths.get(group)) is not None and depth < min(k, len(columns))
    }
    if shallow:
        log.info("Metrics of a label group are n/a where the file ranks too few of its labels.")
    return {
        name: None if "/".join(name.split("/")[:2]) in shallow else value
        for name, value in accumulator.ranking_metrics().items()
    }


def _set_metrics(accumulators: _Accumulators) -> Metrics:
    sets = accumulators.open.set_metrics()
    lists = (
        list_metrics(np.concatenate(accumulators.list_counts)) if accumulators.list_counts else {}
    )
    shared = accumulators.list_threshold is None
    if not accumulators.decided:
        log.warning("Set metrics are n/a: mark labels as 'selected', or pass --threshold.")
        return dict.fromkeys(sets) | (dict.fromkeys(lists) if shared else lists)
    if lists and shared:
        log.info(
            "strict and relaxed use the open protocol's decisions. A run has a second threshold "
            "for them: pass --list-threshold to compare with one."
        )
    return sets | lists
