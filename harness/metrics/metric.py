"""What a metric is: its name, meaning, direction, range, statistic and reduction."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.metrics.names import PREFIXES, ProtocolName, cutoff_of, prefixed
from harness.metrics.ratios import Summands, mean_ratio
from harness.metrics.tally import Tally

# A run's `per_document.npz`, for one protocol.
Stored = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class MetricBatch:
    """The predictions for some documents, as `Metric.statistic` gets them. Do not change them.

    Columns past the label space are another system's predictions outside it.

    Parameters
    ----------
    ranking : numpy.ndarray
        Documents by ranks: the columns of the best labels, padded with NO_LABEL. There are 100
        ranks, or as many as the largest cut-off.
    hits, scores : numpy.ndarray
        In the same shape: whether each is a gold label, and its score. Padding has NO_SCORE.
    gold, selected : scipy.sparse.csr_array
        Documents by labels: 1 for a gold label, and for one that reaches the threshold.
    training_counts, inverse_propensity : numpy.ndarray
        For each label.
    """

    ranking: np.ndarray
    hits: np.ndarray
    scores: np.ndarray
    gold: sparse.csr_array
    selected: sparse.csr_array
    training_counts: np.ndarray
    inverse_propensity: np.ndarray


@dataclass(frozen=True)
class Metric:
    """A subclass sets `name` and `description`, and defines `statistic`.

    The harness makes the instances, one for each member of the family that the class stands for.

    Parameters
    ----------
    k : int or None
        The cut-off, if the name has one.
    prefix, variant : str
        For built-in families, such as "few" and "F1" in few/micro-F1.

    Attributes
    ----------
    name : str
        With "@K" at its end, such as "hit@K", the metric is measured at every cut-off of a run.
    description : str
        A sentence for the leaderboard's readers. The word K stands for the cut-off.
    higher_is_better : bool
        True by default.
    range : tuple of float
        The lowest and highest value. Tables show the default, (0, 1), in percent.
    decimals : int
        How many tables show.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    higher_is_better: ClassVar[bool] = True
    range: ClassVar[tuple[float, float]] = (0, 1)
    decimals: ClassVar[int] = 2
    protocol: ClassVar[ProtocolName] = "open"
    # Whether it reads a ranking to its end, and so depends on how many labels have a score.
    reads_whole_ranking: ClassVar[bool] = False
    prefixes: ClassVar[tuple[str, ...]] = ("",)
    # What can stand for a * in the name, and what then stands for it in the description.
    variants: ClassVar[Mapping[str, str]] = {"": "*"}

    k: int | None = None
    prefix: str = ""
    variant: str = ""

    def statistic(self, batch: MetricBatch) -> ArrayLike:
        """Measure each document of a `batch`.

        Returns
        -------
        array-like
            One finite number for each document. Or documents by 2, for a numerator and a
            denominator. Two zeros then leave a document out.
        """
        raise NotImplementedError("It needs a method `statistic`.")

    def reduce(self, statistics: np.ndarray) -> float | None:
        """Turn the `statistics` of all documents into the metric's value, or None for n/a.

        They are documents by 2, with denominators of 1 where `statistic` gave none. The value is
        the ratio of their sums. A metric that reduces them otherwise has no paired test.
        """
        numerator, denominator = statistics.sum(axis=0)
        return float(numerator / denominator) if denominator else None

    @property
    def needs_threshold(self) -> bool:
        """Whether it reads the selected labels. By default, every metric without a cut-off does."""
        return self.k is None

    @property
    def depends_on_calibration(self) -> bool:
        """Whether a run without a calibrator has a value that does not compare with others."""
        return self.needs_threshold and self.protocol == "open"

    @property
    def has_test(self) -> bool:
        """Whether it follows from sums over documents, as intervals and paired tests need."""
        return type(self).reduce is Metric.reduce

    @property
    def is_optional(self) -> bool:
        """Whether only some approaches or settings give it."""
        return False

    def applies_to(self, labels: LabelSpace) -> bool:
        """Whether a run on these `labels` has it."""
        return True

    def value(self, tally: Tally) -> float | None:
        """The metric of all documents in the `tally`. Built-in metrics read its shared counts."""
        return self.reduce(np.concatenate(tally.own[self.full_name]))

    def fraction(self, stored: Stored) -> Sequence[np.ndarray]:
        """Each document's numerator and denominator. KeyError if a run has not `stored` them."""
        return list(stored[f"metric/{self.full_name}"].T)

    def summands(self, stored: Stored) -> Summands:
        """The `fraction` of what is `stored` as one matrix, with a row for each document."""
        return np.column_stack(self.fraction(stored)).astype(float)

    def from_sums(self, sums: np.ndarray) -> np.ndarray:
        """The metric of any documents, from the `sums` of their summands along the last axis."""
        return mean_ratio(sums)

    @classmethod
    def members(cls, cutoffs: Sequence[int]) -> list[Self]:
        """The metrics of this family at these `cutoffs`."""
        ks: Sequence[int | None] = cutoffs if "@K" in cls.name else [cutoff_of(cls.name)]
        every = product(ks, cls.prefixes, cls.variants)
        return [cls(k, prefix, variant) for k, prefix, variant in every if k in (None, *cutoffs)]

    @property
    def full_name(self) -> str:
        """Its key in a record, such as few/RP@5."""
        name = self.name.replace("@K", f"@{self.k}").replace("*", self.variant)
        return prefixed(self.prefix, name)

    @property
    def meaning(self) -> str:
        """The description of this member of the family."""
        text = re.sub(r"\bK\b", str(self.k or "K"), self.description)
        scopes = (PREFIXES[part] for part in self.prefix.split("/") if part)
        return " ".join([text.replace("*", self.variants[self.variant]), *scopes])

    @property
    def scale(self) -> int:
        """What tables multiply it by."""
        return 100 if tuple(self.range) == (0, 1) else 1

    def format(self, value: float | None, decimals: int | None = None) -> str:
        """A `value` as tables show it, or with other `decimals`."""
        decimals = self.decimals if decimals is None else decimals
        return "n/a" if value is None else f"{self.scale * value:.{decimals}f}"
