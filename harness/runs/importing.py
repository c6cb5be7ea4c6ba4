"""Evaluate another system's predictions, and keep them as a row of the tables."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from scipy import sparse

from harness.core.config import validate
from harness.core.errors import HarnessError
from harness.core.scores import Scores
from harness.core.strings import one_line
from harness.data.dataset import Dataset
from harness.data.loading import DataSource, as_dataset
from harness.data.names import DEFAULT_DATASET, SPLITS, SplitName
from harness.data.splitting.samples import Sample, Size
from harness.evaluation.calibration import fit_calibrator
from harness.evaluation.decisions import ON_SCORES, Decider
from harness.evaluation.evaluations import EvaluationLog, Subset
from harness.evaluation.evaluator import protocols_for
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.outside.batches import SplitPredictions
from harness.evaluation.outside.sources import Ids, PredictionsSource
from harness.evaluation.outside.support import Support, reached_cutoffs, without_threshold
from harness.evaluation.protocols import OpenProtocol
from harness.evaluation.score_store import ScoreStore
from harness.evaluation.thresholds import SELECT_NOTHING
from harness.metrics.names import CUTOFFS
from harness.metrics.registry import metric_named
from harness.metrics.tally import Tally
from harness.runs.copies import copies_in_test
from harness.runs.provenance import package_versions, source_commit
from harness.store.folders import (
    IMPORTED,
    LABELS,
    SCORES,
    STATISTICS,
    Run,
    finish_draft,
    folder_name,
    readable_runs,
)
from harness.store.gold import TestGold
from harness.store.publishing import drafting, make_results_folder, publish, withdraw
from harness.store.records import Imported, ImportRecord, data_fields
from harness.store.statistics import write_statistics
from harness.system.files import digest, write_json
from harness.system.progress import log

_ROWS_AT_ONCE = 2000
_LONGEST_NAME = 60


class _SplitScores:
    """A file's scores in the order of the split, with further columns for outside labels."""

    def __init__(self, file: PredictionsSource, data: Dataset, name: SplitName, size: Size) -> None:
        self.given = given = SplitPredictions(file, data, name, size)
        accumulator, batches = Tally(data.labels, data.frequency), []
        for batch in given.given():
            accumulator.add(batch.scores, batch.selected, given.split.gold[batch.rows])
            batches.append(batch)
        cutoffs = reached_cutoffs(given.lengths)
        self.support = Support(given.lengths, accumulator.depths(), data.frequency, cutoffs)
        batches += given.not_given()
        for batch in batches:
            batch.scores.resize(len(batch.rows), len(given.columns))
        order = np.argsort(np.concatenate([batch.rows for batch in batches]))
        self.matrix = sparse.vstack([batch.scores for batch in batches], format="csr")[order]

    def __iter__(self) -> Iterator[Scores]:
        for start in range(0, self.matrix.shape[0], _ROWS_AT_ONCE):
            yield self.matrix[start : start + _ROWS_AT_ONCE]

    @property
    def fingerprint(self) -> str:
        """Of the labels and scores, whatever the file's format and order."""
        matrix, content = self.matrix, hashlib.sha256()
        outside = np.array(self.given.columns.outside_ids, object)
        first = matrix.shape[1] - len(outside)
        columns = np.arange(matrix.shape[1])
        columns[first + np.argsort(outside)] = columns[first:].copy()
        ordered = sparse.csr_array((matrix.data.copy(), columns[matrix.indices], matrix.indptr))
        ordered.sort_indices()
        for array in (ordered.indptr, ordered.indices):
            content.update(array.astype(np.int64).tobytes())
        content.update(ordered.data.astype(np.float32).tobytes())
        return content.hexdigest()[:16]


def import_predictions(
    predictions: Any,
    name: str,
    dataset: DataSource = DEFAULT_DATASET,
    *,
    task: str = "concepts",
    validation: Any = None,
    sample: str | int = "full",
    labels: Ids = None,
    documents: Ids = None,
    validation_documents: Ids = None,
    seed: int = 0,
    note: str = "",
    results: str | Path = "results",
    force: bool = False,
) -> Run:
    """Make a run of another system's test predictions, as `harness import` does.

    Parameters
    ----------
    predictions : str, Path or matrix
        Our JSON Lines, an .npz or .npy matrix, or a file or folder of Annif's suggestions. Or a
        dense or sparse matrix with the rows and columns of the split's `gold`.
    name : str
        The system's name in tables.
    dataset, task
        As for `run`.
    validation : str, Path or matrix, optional
        Its predictions for the validation split, which set the calibrator and the thresholds.
        Without them, the run has ranking metrics only.
    sample : str or int
        "full", "z95" or a number of documents, for both files. Predictions for just a smaller one
        of these samples go to its table.
    labels, documents, validation_documents : str, Path or list of str, optional
        For a matrix: the id of each column, and of each row. A file has one on each line. Without
        them, the gold labels must confirm the order of `gold` or of the data set's own files.
    seed : int
        Imports that differ in it alone share a row.
    note : str
        What a reader should know, such as the system's version and settings.
    results : str or Path
        The folder of runs.
    force : bool
        Replace an import that has this name and seed, and other predictions.

    Returns
    -------
    Run

    Raises
    ------
    HarnessError
        If a file is malformed, is not for these documents and labels, or is a matrix whose order
        cannot be verified.
    """
    name = " ".join(one_line(name).split())
    if not 0 < len(name) <= _LONGEST_NAME or "," in name:
        raise HarnessError(
            f"The system needs a name of 1 to {_LONGEST_NAME} characters, with no comma."
        )
    size, data = validate(Sample, {"test": sample}, "--sample").test, as_dataset(dataset, task)
    files = {"test": PredictionsSource(predictions, documents, labels)}
    if validation is not None:
        files["validation"] = PredictionsSource(validation, validation_documents, labels)
    scores = {s: _SplitScores(files[s], data, s, size) for s in SPLITS if s in files}
    sizes: dict[SplitName, Size] = {}
    for split, whole in data.splits.items():
        covered = scores.get(split, scores["test"]).given.size
        is_sampled = split != "train" and len(data.split(split, covered)) < len(whole)
        sizes[split] = covered if is_sampled else "full"
    if validation is not None and scores["validation"].fingerprint == scores["test"].fingerprint:
        raise HarnessError("--validation holds the test predictions. It needs those of validation.")
    subject: dict[str, Any] = {
        "approach": name,
        "seed": seed,
        "data_fingerprint": data.fingerprint,
        "thesaurus_fingerprint": data.thesaurus_fingerprint,
        "task": data.task,
        "sample": sizes,
        "headline": data.headline,
        "predictions": {split: own.fingerprint for split, own in scores.items()},
    }
    results = Path(results)
    make_results_folder(results)
    with FileLock(results / ".import.lock"):
        replaced = _imports_to_replace(subject, results, force)
        run = folder_name(name, IMPORTED, data.name, data.task, digest(subject)[:10])
        decider = _decider(scores["validation"]) if validation is not None else ON_SCORES
        evaluated, test = _evaluate(data, sizes, scores, decider), scores["test"].given
        copies = copies_in_test(data, sizes["test"], evaluated.statistics)
        if validation is None and metric_named(data.headline).needs_threshold:
            copies = copies.model_copy(update={"headline_without": None})
        record = ImportRecord(
            **subject,
            **data_fields(data),
            run=run,
            imported=Imported(
                file=Path(files["test"].name).name,
                note=one_line(note),
                missing_documents=test.missing,
                outside_labels=test.outside,
            ),
            evaluations=evaluated.evaluations,
            decider=decider,
            copies_in_test=copies,
            packages=package_versions(),
            commit=source_commit(),
            finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
        )
        with drafting(results) as draft:
            _write_scores(draft / SCORES, data, scores)
            write_statistics(draft / STATISTICS, evaluated.statistics)
            finished = Run(results / run, finish_draft(draft, record))
            publish(draft, finished.folder)
        for folder in set(replaced) - {finished.folder}:
            withdraw(folder)
    return finished


def _imports_to_replace(subject: dict[str, Any], results: Path, force: bool) -> list[Path]:
    """This system's earlier imports with this seed. Its other seeds must fit the new one."""
    same = ("approach", "data_fingerprint", "thesaurus_fingerprint", "task")
    name, seed, predictions = subject["approach"], subject["seed"], subject["predictions"]
    row = {
        run.folder: record
        for run in readable_runs(results)
        if isinstance(record := run.record, ImportRecord)
        # The rows that rules made of an import go only when its predictions do.
        and not (record.rule and (record.predictions == predictions or not force))
        and all(getattr(record, key) == subject[key] for key in same)
        and record.sample["test"] == subject["sample"]["test"]
    }
    replaced = [folder for folder, record in row.items() if record.seed == seed]
    if force:
        return replaced
    for folder, record in row.items():
        if record.seed != seed and record.predictions.keys() != predictions.keys():
            raise HarnessError(
                f"The seeds of {name} must all have --validation, or none. {folder} differs from "
                "this one. To change them all, import each again with --force."
            )
        if record.seed == seed and record.predictions != predictions:
            raise HarnessError(
                f"{folder} holds other predictions of {name} with seed {seed}. Choose another "
                "--name or --seed, or replace it with --force."
            )
    return replaced


def _decider(validation: _SplitScores) -> Decider:
    split = validation.given.split
    calibrator = fit_calibrator(ScoredSplit(split, validation).with_gold(), split.gold)
    return Decider(calibrator=calibrator, on_probabilities=True)


def _evaluate(
    data: Dataset,
    sizes: dict[SplitName, Size],
    scores: dict[SplitName, _SplitScores],
    decider: Decider,
) -> EvaluationLog:
    outputs = {
        Subset(split, sizes[split]): ScoredSplit(own.given.split, own, decider=decider)
        for split, own in scores.items()
    }
    has_validation, evaluated = "validation" in scores, EvaluationLog(sizes["test"])
    scores["test"].support.warn()
    if scores["test"].given.has_decisions:
        log.info("The file's 'selected' marks are not used, since they may be tuned on test.")
    if not has_validation:
        log.warning("Set metrics such as micro-F1 are n/a. Their threshold needs --validation.")
    for protocol in protocols_for(data.labels, data.frequency, CUTOFFS, data.headline):
        if has_validation:
            evaluated.add(protocol, outputs, protocol.best_threshold(next(iter(outputs.values()))))
        elif isinstance(protocol, OpenProtocol):
            evaluated.add(protocol, outputs, SELECT_NOTHING)
    for evaluation in evaluated.evaluations:
        metrics = evaluation.metrics
        metrics |= scores[evaluation.split].support.restrict(metrics)
        if not has_validation:
            metrics |= without_threshold(metrics)
    return evaluated


def _write_scores(folder: Path, data: Dataset, scores: dict[SplitName, _SplitScores]) -> None:
    for split, own in scores.items():
        ScoreStore.write(folder / split, own.given.split.ids, own)
    outside = {split: own.given.columns.outside_ids for split, own in scores.items()}
    write_json(folder / LABELS, data.labels.to_json() | {"outside": outside})
    TestGold.of(data, scores["test"].given.split).save(folder)
