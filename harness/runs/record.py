"""`result.json`, and the folder around it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError
from scipy import sparse

from harness.core.errors import HarnessError, unknown
from harness.core.scores import sparse_scores
from harness.data.dataset import Dataset
from harness.data.names import SPLITS, LabelSpaceName, SplitName, split_named
from harness.data.splitting.samples import Size
from harness.evaluation.evaluations import Evaluation
from harness.evaluation.score_store import ScoreStore
from harness.metrics.names import Metrics, ProtocolName
from harness.system.files import digest, read_json, write_json

if TYPE_CHECKING:
    import pandas

FORMAT_VERSION = 1
RECORD, STATISTICS, SCORES, MODEL = "result.json", "per_document.npz", "scores", "model"
LABELS = "labels.json"
IMPORTED = "imported"  # The recipe and the version of a run that another system made.


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Identity(_Stored):
    """All that decides a run's metrics. Two runs with the same identity are the same run."""

    approach: str
    approach_version: str
    config: dict[str, Any]
    backbone_revision: str | None
    data_fingerprint: str
    thesaurus_fingerprint: str | None
    task: str
    sample: dict[SplitName, Size]
    fixed_thresholds: dict[ProtocolName, float]
    test_each_epoch: bool
    seed: int
    device_type: str  # A GPU computes in another precision.
    measure: dict[str, Any] = {}  # The recipe's further measurements, if any.
    embedding_style: dict[str, str] = {}  # The backbone's, where it is not the plain mean.

    @property
    def hash(self) -> str:
        # A field that is added later gets a default, and so leaves earlier hashes as they are.
        fields = set(Identity.model_fields)
        return digest(self.model_dump(mode="json", include=fields, exclude_defaults=True))[:10]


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


class Record(Identity):
    format_version: int
    run: str
    recipe: str
    overrides: dict[str, Any]
    backbone: str | None
    dataset: str
    synthetic: bool
    train_documents: int | None  # None in an imported run, as are time, memory and hardware.
    split_sizes: dict[SplitName, int]
    evaluations: list[Evaluation]
    history: list[Metrics]
    approach_metrics: dict[str, float]
    seconds: float | None
    stage_seconds: dict[str, float]
    warm_cache: bool
    peak_memory_bytes: int | None
    hardware: Hardware | None
    packages: dict[str, str]
    commit: str | None
    finished: str
    # See `Dataset.label_fingerprints`. Earlier records have none.
    label_fingerprints: dict[str, str] = {}
    # See `Dataset`. They chose the defaults in `config`.
    general_defaults: bool = False
    language: str | None = None
    label_space: LabelSpaceName = "observed"
    label_count: int | None = None
    headline: str = "RP@5"  # Of the open protocol.
    # In the approach's `score`, on the test split. None where cached work would flatter it.
    test_documents_per_second: float | None = None
    model_bytes: int | None = None
    imported: Imported | None = None
    # True where the approach was a class in memory, which no command can name.
    approach_in_memory: bool = False

    def own_evaluations(self, split: SplitName = "test") -> list[Evaluation]:
        """Each protocol's metrics on the run's own sample, which is stored before any other."""
        first: dict[ProtocolName, Evaluation] = {}
        for evaluation in self.evaluations:
            if evaluation.split == split:
                first.setdefault(evaluation.protocol, evaluation)
        return list(first.values())

    def picks_beyond_labels(self, evaluation: Evaluation) -> bool:
        """Whether a tagger could pick listed terms that are no labels, as no other approach can."""
        if evaluation.choices:
            return evaluation.choices == "listed"
        # Earlier records do not say. Only a tagger has token accuracy, and every domain is a label.
        return evaluation.metrics.get("strict/accuracy") is not None and self.task != "domains"

    def metrics(self, split: SplitName = "test") -> Metrics:
        """The metrics of both protocols on the run's own sample of a split."""
        return {k: v for result in self.own_evaluations(split) for k, v in result.metrics.items()}


def data_fields(data: Dataset) -> dict[str, Any]:
    """What a record says of its data set, beyond its identity."""
    same = ("synthetic", "label_fingerprints", "general_defaults", "language", "label_space")
    return {name: getattr(data, name) for name in (*same, "headline")} | {
        "dataset": data.name,
        "split_sizes": {split: len(documents) for split, documents in data.splits.items()},
        "label_count": len(data.labels),
    }


def folder_name(*parts: str) -> str:
    return "-".join(re.sub(r"[^A-Za-z0-9_-]", "_", part)[:40] for part in parts if part)


def write_record(folder: Path, record: Record) -> None:
    first = {"format_version": FORMAT_VERSION, "run": record.run}
    write_json(folder / RECORD, first | record.model_dump(mode="json"), indent=1)


def check_format(content: Any, path: Path) -> None:
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise HarnessError(f"{path} has format {version}. Upgrade xmc-harness to read it.")


def _whole(record: Record) -> Record:
    """Damage can leave valid JSON, which the reports would then trip over."""
    if not set(record.sample) == set(record.split_sizes) == set(SPLITS):
        raise ValueError("it lacks a split")
    if not (record.own_evaluations() and all(result.metrics for result in record.evaluations)):
        raise ValueError("it lacks metrics")
    if not record.imported and None in (record.seconds, record.hardware, record.train_documents):
        raise ValueError("it lacks its time, hardware or training size")
    return record


class StoredScores(NamedTuple):
    """The scores that a run keeps for one split.

    Attributes
    ----------
    matrix : scipy.sparse.csr_array
        Documents by labels. A label with no entry has no score, and a stored zero is a score.
    document_ids, label_ids : list of str
        By row, and by column. An imported run's last columns may be outside the label space.
    """

    matrix: sparse.csr_array
    document_ids: list[str]
    label_ids: list[str]


@dataclass(frozen=True)
class Run:
    """A finished run.

    Parameters
    ----------
    folder : Path
    record : Record
        The content of its `result.json`.
    """

    folder: Path
    record: Record

    @property
    def metrics(self) -> Metrics:
        """The test metrics of both protocols."""
        return self.record.metrics()

    @property
    def complete(self) -> bool:
        """Whether scores and model are there too. Git keeps neither."""
        return _is_complete(self.folder)

    def scores(self, split: str = "test") -> StoredScores:
        """Open the stored scores of a split.

        Parameters
        ----------
        split : {"test", "validation"}

        Returns
        -------
        StoredScores

        Raises
        ------
        HarnessError
            If the run has no scores for that split, or they are damaged.
        """
        if (name := split_named(split)) == "train":
            raise HarnessError("A run stores scores for validation and test only.")
        self.require_scores(name)
        store, labels = ScoreStore(self.folder / SCORES / name), stored_labels(self)
        batches = [sparse_scores(scores) for _, scores in store.batches_with_ids()]
        label_ids = labels["ids"] + labels.get("outside", {}).get(name, [])
        return StoredScores(sparse.vstack(batches, format="csr"), store.ids, label_ids)

    def require_scores(self, split: str = "test") -> None:
        """Raise a HarnessError unless the scores of this `split` are there."""
        if self.complete or (self.record.imported and (self.folder / SCORES / split).is_dir()):
            return
        if self.record.imported and split not in self.record.config:
            raise HarnessError(f"{self.folder} was imported without {split} predictions.")
        raise HarnessError(
            f"{self.folder} has no scores, which git does not keep. Repeat its "
            f"{'import' if self.record.imported else 'run'}."
        )

    def require_model(self) -> None:
        """Raise a HarnessError unless the model is there."""
        if self.record.imported:
            raise HarnessError(f"{self.folder} holds imported predictions, and no model.")
        if not (self.folder / MODEL).is_dir():
            raise HarnessError(
                f"{self.folder} has a record but no model, as on a fresh clone. Repeat its "
                "`harness run` to make one."
            )

    def to_pandas(self) -> pandas.DataFrame:
        """The metrics as a DataFrame, with the columns "validation" and "test"."""
        import pandas

        by_split = {split: self.record.metrics(split) for split in SPLITS[1:]}
        return pandas.DataFrame(by_split, list(self.metrics), dtype=float).rename_axis("metric")

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        table, headline = self.to_pandas(), self.record.headline
        shown = dict.fromkeys(
            [headline, "RP@5", "nDCG@5", "P@1", "PSP@5", "micro-F1", "relaxed/F1"]
        )
        table = table.filter(list(shown), axis=0).rename_axis(None)
        title = self.record.run + " (synthetic data)" * self.record.synthetic
        return f"<b>{escape(title)}</b>{table.to_html(float_format='{:.4f}'.format, na_rep='n/a')}"

    @staticmethod
    def find(run: str | Path, results: str | Path = "results") -> Path | None:
        """The folder that `open` would read for this `run` and `results`, if there is one."""
        if not isinstance(run, str | os.PathLike):
            raise HarnessError(f"A run is a Run, or its folder, name or hash, and not {run!r:.60}.")
        places = (Path(run), Path(results, run), *folders_with_hash(Path(results), str(run)))
        return next((place for place in places if (place / RECORD).is_file()), None)

    @classmethod
    def open(cls, run: str | Path, results: str | Path = "results") -> Run:
        """A run by its folder, or by its name or hash in `results`."""
        if (folder := cls.find(run, results)) is None:
            raise unknown("run", str(run), (path.name for path in run_folders(Path(results))))
        path = folder / RECORD
        try:
            content = read_json(path)
            check_format(content, path)
            return cls(folder, _whole(Record.model_validate(content)))
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            raise HarnessError(f"{path} is damaged: {key}: {problem['msg']}.") from None
        except (OSError, ValueError) as error:
            raise HarnessError(f"{path} is damaged: {error}.") from None


def stored_labels(run: Run) -> dict[str, Any]:
    """The run's `LabelSpace.to_json`. An imported run adds the ids "outside" it, by split."""
    try:
        labels = read_json(run.folder / (SCORES if run.record.imported else MODEL) / LABELS)
        return labels | {"ids": list(labels["ids"])}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HarnessError(f"The labels in {run.folder} are damaged: {error}.") from None


def run_folders(results: Path) -> list[Path]:
    return sorted(path.parent for path in results.glob(f"[!.]*/{RECORD}"))


def folders_with_hash(results: Path, run_hash: str) -> list[Path]:
    """Complete ones first. A copy of a backbone or data set has the same hash."""
    folders = [path for path in run_folders(results) if path.name.rpartition("-")[2] == run_hash]
    return sorted(folders, key=lambda folder: not _is_complete(folder))


def _is_complete(folder: Path) -> bool:
    parts = (STATISTICS, f"{SCORES}/validation", f"{SCORES}/test", f"{MODEL}/model.json")
    return all((folder / part).exists() for part in parts)
