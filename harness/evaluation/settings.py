"""What a recipe can say about how a run is evaluated."""

from __future__ import annotations

from typing import Any

from pydantic import field_validator

from harness.core.config import Config
from harness.core.errors import HarnessError
from harness.data.splitting.samples import Sample, Size
from harness.metrics.names import CUTOFFS, ProtocolName, checked_cutoffs


class Measures(Config):
    """Optional measurements."""

    # A tagger is asked the gold subdomains' lists of this sample only. `open` keeps its own.
    lists_on: Size | None = None
    # Ask a tagger the validation lists again, in another order.
    flips: bool = False
    # Also score all test documents that have a label of the zero group.
    zero_shot: bool = False
    # Cut-offs of the ranking metrics, besides those that every run has.
    k: tuple[int, ...] = ()

    @field_validator("k", mode="before")
    @classmethod
    def _further_cutoffs(cls, k: Any) -> tuple[int, ...]:
        if k in ([], ()):
            return ()
        try:
            return tuple(n for n in checked_cutoffs(k) if n not in CUTOFFS)
        except HarnessError as error:
            raise ValueError(str(error).removesuffix(".")) from None

    @property
    def cutoffs(self) -> tuple[int, ...]:
        return tuple(sorted(CUTOFFS + self.k))


class EvaluationSettings(Config):
    sample: Sample = Sample()
    # A protocol that is not named here gets its threshold from validation.
    thresholds: dict[ProtocolName, float | None] = {}  # noqa: RUF012  # pydantic copies it
    test_each_epoch: bool = False
    # When validation has made every choice, fit again on train and validation together.
    refit: bool = False
    measure: Measures = Measures()
