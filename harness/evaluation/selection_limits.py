"""Keep a threshold on the scores from selecting labels by the dozen for an unrelated text.

A recipe can fix such a threshold, and a model without a calibrator has no other. It can lie below
the flat scores that an approach gives where there is no evidence. The sign of that is that more
labels pass than for any of the run's own documents.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import pyarrow.compute as pc
from pydantic import BaseModel

from harness.core.document_table import DocumentTable, joined_texts
from harness.core.documents import Document, Split
from harness.core.features import has_features
from harness.core.scores import Scores, reaching_counts, scored_entries
from harness.evaluation.thresholds import SELECT_NOTHING


def are_unread(documents: Sequence[Document], fields: Sequence[str]) -> np.ndarray:
    """For each document, whether an approach that reads these fields finds nothing in it."""
    if isinstance(documents, DocumentTable):
        is_unread = ~documents.source.have_features[documents.rows]
        # Only a text without any visible ASCII character can be all white space.
        is_unread &= ~np.asarray(pc.match_substring_regex(joined_texts(documents, fields), "[!-~]"))
        is_unread[is_unread] = are_unread(list(documents.take(np.flatnonzero(is_unread))), fields)
        return is_unread
    return np.array([not (has_features(d) or d.join(fields).strip()) for d in documents], bool)


class SelectionLimits(BaseModel):
    """No test document reaches a limit, so `predict` repeats the run's figures."""

    most_labels: int
    # For a document with nothing to read. None if the test split has none such: it gets no labels.
    most_if_unread: int | None
    # Past a limit, a label needs this: the median of the scores that were selected on validation.
    strict_threshold: float

    @classmethod
    def of(
        cls,
        validation: tuple[Split, Iterable[Scores]],
        test: tuple[Split, Iterable[Scores]],
        threshold: float,
        fields: Sequence[str] | None,
    ) -> Self:
        """From a run's stored scores, and no gold label. `fields` is None if they are unknown."""
        most = 0
        for split, batches in (validation, test):
            counts = np.concatenate([reaching_counts(scores, threshold) for scores in batches])
            # `predict` selects excluded labels too, and the stored scores lack them.
            if split.excluded is not None:
                counts += np.diff(split.excluded.indptr)
            unread = are_unread(split.documents, fields or ["all"])
            most = max(most, int(counts[~unread].max(initial=0)))
        # These are the test split's now.
        of_unread = counts[unread].tolist() + ([most] if fields is None else [])
        selected = np.concatenate([scored_entries(s, threshold)[2] for s in validation[1]])
        return cls(
            most_labels=most + 1,  # One more is no sign of anything.
            most_if_unread=max(of_unread) + 1 if of_unread else None,
            strict_threshold=float(np.median(selected)) if len(selected) else SELECT_NOTHING,
        )

    def selected_counts(self, scores: Scores, threshold: float, unread: np.ndarray) -> np.ndarray:
        """How many of its best labels each document gets."""
        limits = np.where(unread, self.most_if_unread or 0, self.most_labels)
        counts = reaching_counts(scores, threshold)
        strict = reaching_counts(scores, max(threshold, self.strict_threshold))
        return np.where(counts > limits, np.minimum(strict, limits), counts)
