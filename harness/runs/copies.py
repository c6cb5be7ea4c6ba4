"""How far a test split that repeats training texts flatters a headline."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from harness.data.dataset import Dataset
from harness.data.splitting.copies import repeated_in
from harness.data.splitting.samples import Size
from harness.evaluation.protocols import OpenProtocol
from harness.metrics.registry import find_metric
from harness.store.records import CopiesInTest


def copies_in_test(
    data: Dataset, sample: Size, statistics: Mapping[str, np.ndarray]
) -> CopiesInTest:
    """`statistics` are an evaluation's, for each document of this `sample` of the test split."""
    is_copy = repeated_in(data.split("test", sample).documents, data.splits["train"].documents)
    prefix, metric = f"{OpenProtocol.name}/", find_metric(data.headline)
    assert metric is not None
    own = {key.removeprefix(prefix): v for key, v in statistics.items() if key.startswith(prefix)}
    others = metric.summands(own)[~is_copy]
    return CopiesInTest(
        share=is_copy.mean(), headline_without=metric.reduce(others) if len(others) else None
    )
