"""Keep the documents that are scored out of the splits that an approach learns from."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from harness.core.errors import HarnessError
from harness.data.corpus import Corpus
from harness.data.names import SPLITS
from harness.data.splitting.copies import copy_groups
from harness.system.progress import log


def without_copies(corpus: Corpus) -> tuple[Corpus, int]:
    """The corpus with each text in its last split only, and how many documents that leaves out."""
    splits, end = dict(corpus.tables), 0
    # In a split by date, last year's edition of a notice is what a model in use would know too.
    groups = copy_groups(*(splits[name].documents for name in SPLITS), near=not corpus.dates)
    for name in SPLITS[:-1]:
        examples = splits[name]
        start, end = end, end + len(examples)
        is_copy = np.isin(groups[start:end], groups[end:])
        if not is_copy.any():
            continue
        if is_copy.all():
            own = "ignore_splits: [validation]" if name == "validation" else "keep_copies: true"
            raise HarnessError(
                f"Every {name} document repeats a text of a later split, so none is left. Give "
                f"each split texts of its own, or put '{own}' in a dataset.yaml."
            )
        log.info(
            "Leaving out %d of the %d %s documents, such as %r: they are copies or near-copies of "
            "texts in %s.",
            *(is_copy.sum(), len(examples), name, examples[int(is_copy.argmax())].document.id),
            " or ".join(SPLITS[SPLITS.index(name) + 1 :]),
        )
        splits[name] = examples.where(~is_copy)
    left_out = len(groups) - sum(map(len, splits.values()))
    return replace(corpus, splits=splits) if left_out else corpus, left_out
