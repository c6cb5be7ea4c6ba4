"""Strict and relaxed span scoring as an `evaluate` module. Load it by `SPAN_MODULE`."""

from collections.abc import Sequence

import datasets
import evaluate
import numpy as np

from harness.metrics.names import Metrics
from harness.metrics.spans import INSIDE, OUTSIDE, span_counts, span_metrics

_INPUTS = """
Args:
    predictions: for each category list, the tag of each token: "I-CONCEPT" or "O".
    references: the gold tags, in the same shape.
    categories: for each token, the position of its category; -1 for heading and separators.
Returns:
    P, R, F1 and accuracy, under "strict/" and "relaxed/".
"""


class CategorySpans(evaluate.Metric):  # type: ignore[misc]  # evaluate ships no types
    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        positions = datasets.List(datasets.Value("int32"))
        return evaluate.MetricInfo(
            description="seqeval's span scores, as given and after widening to whole categories.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(predictions=tags, references=tags, categories=positions),
        )

    def _compute(
        self,
        predictions: Sequence[Sequence[str]],
        references: Sequence[Sequence[str]],
        categories: Sequence[Sequence[int]],
    ) -> Metrics:
        counts = np.zeros((2, 5), np.int64)
        for predicted, gold, positions in zip(predictions, references, categories, strict=True):
            if other := {*predicted, *gold} - {INSIDE, OUTSIDE}:
                raise ValueError(f"Tags must be {INSIDE} or {OUTSIDE}, not {min(other)!r}.")
            if not len(predicted) == len(gold) == len(positions):
                raise ValueError("Each token needs a prediction, a reference and a category.")
            tags = (np.array([tag == INSIDE for tag in row], bool) for row in (predicted, gold))
            counts += span_counts(next(tags), next(tags), np.array(positions, int))
        return span_metrics(counts[None])
