"""`result.json`: what was run or imported, and with which results."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.names import SPLITS, LabelSpaceName, SplitName
from harness.data.splitting.samples import Size
from harness.evaluation.decisions import ON_SCORES, Decider
from harness.evaluation.evaluations import Evaluation
from harness.evaluation.rules import Rule
from harness.metrics.names import Metrics, ProtocolName
from harness.store.added_settings import with_added_settings
from harness.store.format_1.records import migrate_record
from harness.store.tracks import Track, Tuning, with_track
from harness.store.versions import FORMAT_VERSION, format_of, is_intact, sealed
from harness.system.files import digest, read_json, write_json


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Subject(_Stored):
    """Whose scores were evaluated, and on what."""

    approach: str
    seed: int
    data_fingerprint: str
    thesaurus_fingerprint: str | None
    task: str
    sample: dict[SplitName, Size]
    headline: str  # Of the open protocol. It also picks the best epoch.
    # Set where `harness rescore` made this record from another one's scores.
    rule: Rule | None = Field(default=None, exclude_if=lambda value: value is None)


class Identity(_Subject):
    """All that decides a run's metrics. Two runs with the same identity are the same run."""

    approach_version: str
    config: dict[str, Any]  # Every setting, so that defaults are free to change.
    members: list[str]  # The `results_digest` of each run that it builds on.
    backbone_revision: str | None
    embedding_style: dict[str, str]  # The backbone's, where it is not the plain mean.
    fixed_thresholds: dict[ProtocolName, float]
    test_each_epoch: bool
    measure: dict[str, Any]  # The recipe's further measurements, if any.
    device_type: str  # A GPU computes in another precision.
    # Whether the model that scored test was fitted on train and validation together.
    refit: bool = Field(default=False, exclude_if=lambda value: not value)
    tuning: Tuning | None = Field(default=None, exclude_if=lambda value: value is None)

    @property
    def identity_digest(self) -> str:
        # A run of the tuned track is never the same as one that was only given its settings.
        left_out = set() if self.tuning and self.tuning.is_standard else {"tuning"}
        return digest(self.model_dump(mode="json", include=set(Identity.model_fields) - left_out))


class Hardware(_Stored):
    processor: str
    cores: int
    memory_bytes: int
    gpu: str | None
    system: str
    processes: int = 1

    def __str__(self) -> str:
        each = self.gpu or f"{self.cores} cores, {self.processor}"
        return each if self.processes == 1 else f"{self.processes} processes on {each}"


class Imported(_Stored):
    """Where another system's predictions came from, and how they fit the test split."""

    file: str
    note: str
    missing_documents: int
    outside_labels: int


class CopiesInTest(_Stored):
    """The test documents whose text is also in the training split."""

    share: float
    headline_without: float | None  # On the other test documents, if there are any.


class Rescoring(_Stored):
    """What one `harness rescore` added to a record, and with which software."""

    metrics: list[str]  # Empty if it added only statistics for paired tests.
    results_digest: str  # The record's, from before.
    packages: dict[str, str]
    commit: str | None
    finished: str


class _Results(_Subject):
    """What a run and an import both record."""

    format_version: int = FORMAT_VERSION
    run: str
    track: Track = "free"  # See `harness.runs.tracks`.
    # Whether `harness verify` added it. Its figures then come from another person's rankings.
    submitted: bool = Field(default=False, exclude_if=lambda value: not value)
    dataset: str
    synthetic: bool
    split_sizes: dict[SplitName, int]
    label_space: LabelSpaceName
    # These three are unknown in the earliest records.
    label_count: int | None
    label_fingerprints: dict[str, str]  # See `Dataset.label_fingerprints`.
    corpus_fields: list[str] | None
    language: str | None
    # Earlier records lack these two.
    copies_left_out: int | None = None  # See `Dataset`.
    copies_in_test: CopiesInTest | None = None
    evaluations: list[Evaluation]
    # Turns the stored scores and the open protocol's threshold into selected labels.
    decider: Decider = Field(default=ON_SCORES, exclude_if=lambda value: value == ON_SCORES)
    # With a `rule`: the hash of the record whose scores it was applied to.
    rule_applied_to: str | None = Field(default=None, exclude_if=lambda value: value is None)
    packages: dict[str, str]
    commit: str | None
    finished: str
    files: dict[str, str] = {}  # A hash of its statistics, its labels and each file of its scores.
    rescored: list[Rescoring] = Field(default=[], exclude_if=lambda value: not value)

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        """Damage can leave valid JSON, which the reports would then trip over."""
        if not set(self.sample) == set(self.split_sizes) == set(SPLITS):
            raise ValueError("it lacks a split")
        if not (self.own_evaluations() and all(result.metrics for result in self.evaluations)):
            raise ValueError("it lacks metrics")
        return self

    @property
    def hash(self) -> str:
        """The end of its name, by which a user can call it."""
        return self.run.rpartition("-")[2]

    @property
    def refit_mark(self) -> str:
        """What follows its name in a sentence. A run's name does not show a refit."""
        return " (refit on train and validation)" if getattr(self, "refit", False) else ""

    @property
    def is_uncalibrated(self) -> bool:
        """True for an earlier record, and for an import without validation scores."""
        return self.decider.calibrator is None and self.rule is None

    @property
    def results_digest(self) -> str:
        """It changes when a repeat of the run gives other figures, and not by rescoring."""
        if self.rescored:
            return self.rescored[0].results_digest
        return digest([self.hash, [result.model_dump(mode="json") for result in self.evaluations]])

    def agrees_with(self, other: _Results) -> bool:
        """Whether two records have the same figures. One may have metrics that the other lacks."""
        return len(self.evaluations) == len(other.evaluations) and all(
            (one.threshold, one.documents_fingerprint) == (two.threshold, two.documents_fingerprint)
            and all(two.metrics.get(name, value) == value for name, value in one.metrics.items())
            for one, two in zip(self.evaluations, other.evaluations, strict=True)
        )

    def own_evaluations(self, split: SplitName = "test") -> list[Evaluation]:
        """Each protocol's metrics on the run's own sample, which is stored before any other."""
        first: dict[ProtocolName, Evaluation] = {}
        for evaluation in self.evaluations:
            if evaluation.split == split:
                first.setdefault(evaluation.protocol, evaluation)
        return list(first.values())

    def cut_at(self, split: SplitName = "test") -> tuple[int, int] | None:
        """How deep the rankings behind the MAP and MRR of `metrics` went. See `Evaluation`."""
        return next((own.cut_at for own in self.own_evaluations(split) if own.cut_at), None)

    def metrics(self, split: SplitName = "test") -> Metrics:
        """The metrics of both protocols on the run's own sample of a split."""
        return {k: v for result in self.own_evaluations(split) for k, v in result.metrics.items()}


class RunRecord(_Results, Identity):
    """Of an approach that was trained here."""

    recipe: str
    overrides: dict[str, Any]
    backbone: str | None
    # By option, the user's own files that a command must name, from the folder where it ran.
    paths: dict[str, str] = {}
    recipe_digest: str | None = None  # Of the file that --config named, which may change later.
    # True where the approach was a class in memory, which no command can name.
    approach_in_memory: bool
    # False where the run used code or other runs that its identity does not cover.
    identity_is_complete: bool
    train_documents: int
    history: list[Metrics]
    approach_metrics: dict[str, float]
    # By setting, the value that the approach chose where the config says "auto".
    choices: dict[str, Any] = Field(default={}, exclude_if=lambda value: not value)
    # Of the command that finished it, if it was resumed. Earlier records lack it.
    started: str | None = Field(default=None, exclude_if=lambda value: value is None)
    seconds: float
    stage_seconds: dict[str, float]
    warm_cache: bool
    peak_memory_bytes: int | None
    # In the approach's `score`, on the test split. None where cached work would flatter it.
    test_documents_per_second: float | None
    model_bytes: int | None
    hardware: Hardware
    # The versions of the packages in each separate environment that it used.
    environments: dict[str, dict[str, str]] = {}
    imported: None = None


class ImportRecord(_Results):
    """Of another system's predictions. `approach` is that system's name."""

    imported: Imported
    tuning: None = Field(default=None, exclude=True)
    predictions: dict[SplitName, str]  # A hash of the scores of each split that was given.


Record = RunRecord | ImportRecord


def data_fields(data: Dataset) -> dict[str, Any]:
    """What a record says of its data set, beyond its identity."""
    same = ("synthetic", "label_fingerprints", "language", "label_space", "copies_left_out")
    return {name: getattr(data, name) for name in same} | {
        "dataset": data.name,
        "split_sizes": {split: len(documents) for split, documents in data.splits.items()},
        "label_count": len(data.labels),
        "corpus_fields": data.fields,
    }


def write_record(path: Path, record: Record) -> None:
    first = {"format_version": FORMAT_VERSION, "run": record.run}
    write_json(path, sealed(first | record.model_dump(mode="json")), indent=1)


class ChangedRecordError(HarnessError):
    """The record can be read, and is not what its run wrote."""

    def __init__(self, message: str, record: Record) -> None:
        super().__init__(message)
        self.record = record


def read_record(path: Path) -> Record:
    try:
        stored = read_json(path)
        is_first_format = format_of(stored, path) == 1
        content = migrate_record(stored) if is_first_format else with_added_settings(stored)
        content = with_track(content)
        record = (ImportRecord if content.get("imported") else RunRecord).model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = [".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")]
        raise HarnessError(f"{path} is damaged: {': '.join(filter(None, cause))}.") from None
    except KeyError as error:
        raise HarnessError(f"{path} is damaged: it lacks {error}.") from None
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise HarnessError(f"{path} is damaged: {error}.") from None
    if not is_intact(stored):
        message = f"{path} has changed since its run wrote it. Repeat that run."
        raise ChangedRecordError(message, record)
    return record
