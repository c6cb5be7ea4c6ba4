"""A fitted approach with its threshold, which labels new documents without the corpus."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from harness.core.documents import Document, spelt_out
from harness.core.errors import HarnessError, unknown
from harness.core.explaining import Explainer, Explanation
from harness.core.scores import NO_LABEL, Scores, ranking
from harness.data.inputs import as_documents
from harness.evaluation.predictions import PredictedLabel, Prediction
from harness.evaluation.selection_limits import SelectionLimits, are_unread, passing_counts
from harness.plugins.approach import Approach
from harness.plugins.protocols import TakesNewLabels, fields_read
from harness.plugins.scoring import batch_size, score_batch
from harness.system.progress import log

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Model:
    """A saved run that labels new documents. `load_model` makes one.

    Parameters
    ----------
    approach : Approach
        The fitted approach.
    threshold : float
        A label is selected when its score reaches it.
    name : str
        The approach's name.
    corpus_fields : tuple of str
        The text fields that its training corpus has.
    limits : SelectionLimits, optional
        Where more labels reach the threshold than for any of the run's own documents, the text is
        unlike those, and only its strong labels are selected.
    """

    approach: Approach[Any]
    threshold: float
    name: str = ""
    corpus_fields: tuple[str, ...] = ("title", "body")
    limits: SelectionLimits | None = None

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {len(self.approach.labels):,} labels)"

    def predict(self, documents: Any, top: int | None = 10) -> Iterator[Prediction]:
        """Label documents, batch by batch.

        Parameters
        ----------
        documents : str, Document, iterable of those, DataFrame or datasets.Dataset
            A string is read as a text file is, and gets its position from 1 as its id. A table has
            the columns of a corpus.
        top : int or None
            How many labels to give, besides all selected ones. None gives every label that has a
            score.

        Yields
        ------
        Prediction
            With `id` and `labels`. Each label has `id`, `name`, `score` and `selected`.
        """
        labels, waiting = self.approach.labels, as_documents(documents, self.corpus_fields)
        while batch := list(islice(waiting, batch_size(self.approach))):
            unread = self._find_unread(batch)
            scores = score_batch(self.approach, batch)
            if self.limits:
                chosen = self.limits.selected_counts(scores, self.threshold, unread)
            else:
                chosen = passing_counts(scores, self.threshold)
            depths = np.maximum(chosen, min(top or len(labels), len(labels)))
            if not isinstance(scores, np.ndarray):
                depths = np.minimum(depths, np.diff(scores.indptr))
            if not self._labels_unread_documents:
                depths[unread] = 0
            rankings = _rankings(scores, int(depths.max()))
            for row, (document, best) in enumerate(zip(batch, rankings, strict=True)):
                count = int(chosen[row])
                columns = [column for column, _ in best[: depths[row]]]
                named = zip(labels.ids_at(columns), labels.names_at(columns), best, strict=False)
                predicted = [
                    PredictedLabel(id_, name, score, rank < count)
                    for rank, (id_, name, (_, score)) in enumerate(named)
                ]
                yield Prediction(document.id, predicted)

    def predict_table(self, documents: Any, top: int | None = 10) -> pandas.DataFrame:
        """`predict` for these `documents` and `top`, as a DataFrame with one label in each row."""
        import pandas

        rows = [(id_, *label) for id_, labels in self.predict(documents, top) for label in labels]
        return pandas.DataFrame(rows, columns=["document", "label", "name", "score", "selected"])

    @property
    def _labels_unread_documents(self) -> bool:
        """Only where the run's own figures may rest on that."""
        return self.limits is None or self.limits.most_if_unread is not None

    def _find_unread(self, documents: Sequence[Document]) -> np.ndarray:
        fields = list(dict.fromkeys(fields_read(self.approach)))
        unread = are_unread(documents, fields)
        if unread.any() and not fields:
            raise HarnessError("This run was trained on ready features, and cannot read text.")
        if unread.any():
            log.warning(
                "This run reads only the %s. %d documents have none, such as %r, so they get %s.",
                " and ".join(dict.fromkeys(spelt_out(fields, self.corpus_fields))),
                unread.sum(),
                documents[int(unread.argmax())].id,
                "the labels of an empty text" if self._labels_unread_documents else "no labels",
            )
        return unread

    def with_labels(self, names: Mapping[str, str]) -> Model:
        """Add labels that are known by name only. It trains nothing, and changes no model.

        Parameters
        ----------
        names : mapping of str to str
            The name of each new label, by its id. Labels that the model has are passed over.

        Returns
        -------
        Model

        Raises
        ------
        HarnessError
            If the approach cannot score a label from its name.
        """
        if not isinstance(self.approach, TakesNewLabels):
            name = self.name or "This approach"
            raise HarnessError(f"{name} cannot take labels after training. dual_encoder can.")
        return replace(self, approach=self.approach.with_labels(self.approach.labels.plus(names)))

    def explain(
        self, document: Document | str, labels: Sequence[str], method: str | None = None
    ) -> list[Explanation]:
        """Show which text counted for some labels.

        Parameters
        ----------
        document : Document or str
        labels : sequence of str
            Label ids.
        method : str, optional
            By default, the approach's first.

        Returns
        -------
        list of Explanation

        Raises
        ------
        HarnessError
            If the approach gives no explanations, or a label or the method is unknown.
        """
        explainer, columns = self.approach, self.approach.labels.column
        if not isinstance(explainer, Explainer):
            raise HarnessError(f"{self.name or 'This approach'} gives no explanations.")
        method = method or explainer.explanation_methods[0]
        if method not in explainer.explanation_methods:
            raise unknown("explanation method", method, explainer.explanation_methods)
        if unknown_names := [label for label in labels if label not in columns]:
            raise HarnessError(f"This model has no label with the id {unknown_names[0]!r}.")
        wanted = [columns[label] for label in labels]
        (document,) = as_documents([document], self.corpus_fields)
        return explainer.explain(document, wanted, method) if wanted else []


def _rankings(scores: Scores, depth: int) -> Iterator[list[tuple[int, float]]]:
    """The best columns of each row, with their scores."""
    for columns, row_scores in zip(*ranking(scores, depth), strict=True):
        # The shortest decimal of a float32 keeps its order and its ties.
        yield [
            (c, float(str(v))) for c, v in zip(columns, row_scores, strict=True) if c != NO_LABEL
        ]
