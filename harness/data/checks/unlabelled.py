"""Tell documents that no label fits from those that nobody has labelled yet."""

from __future__ import annotations

from collections.abc import Mapping

from harness.core.errors import HarnessError
from harness.data.examples import Examples
from harness.data.names import SPLITS, SplitName

# Fewer such documents, or a smaller lead over train, can be chance.
_FEWEST, _LEAD = 5, 0.25


def refuse_half_labelled(splits: Mapping[SplitName, Examples]) -> None:
    """Each label that is selected for a document without labels counts as wrong."""
    if not splits["train"]:
        return
    counts = {name: int((own.labels.sizes == 0).sum()) for name, own in splits.items()}
    usual = counts["train"] / len(splits["train"])
    for name in SPLITS[1:]:
        if counts[name] >= _FEWEST and usual + _LEAD < counts[name] / len(splits[name]) < 1:
            raise HarnessError(
                f"{counts[name]} of the {len(splits[name])} {name} documents have no label, "
                f"against {usual:.0%} in train. In a dataset.yaml, put 'unlabelled: drop' if they "
                "are not labelled yet, or 'unlabelled: keep' if no label fits them."
            )
