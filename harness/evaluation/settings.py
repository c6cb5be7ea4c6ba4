"""What a recipe can say about how a run is evaluated."""

from __future__ import annotations

from harness.core.config import Config
from harness.data.samples import Sample, Size
from harness.metrics.names import ProtocolName


class Measures(Config):
    """Optional measurements."""

    # A tagger is asked the gold subdomains' lists of this sample only. `open` keeps its own.
    lists_on: Size | None = None
    # Ask a tagger the validation lists again, in another order.
    flips: bool = False
    # Also score all test documents that have a label of the zero group.
    zero_shot: bool = False


class EvaluationSettings(Config):
    sample: Sample = Sample()
    # A protocol that is not named here gets its threshold from validation.
    thresholds: dict[ProtocolName, float | None] = {}  # noqa: RUF012  # pydantic copies it
    test_each_epoch: bool = False
    measure: Measures = Measures()
