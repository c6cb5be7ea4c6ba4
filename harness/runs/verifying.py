"""`harness verify`: check the runs of a bundle, and add them to a results folder."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.loading import DataSource, as_dataset
from harness.data.names import OWN_PREFIXES
from harness.data.registry import dataset_names
from harness.runs.recomputing import Recomputation, reads_whole_ranking, refuse
from harness.runs.tracks import check_track
from harness.store.bundles import BundledRun, open_bundle
from harness.store.folders import STATISTICS, Run, finish_draft, readable_runs
from harness.store.publishing import drafting, link_into, make_results_folder, publish
from harness.store.records import Record, RunRecord, data_fields
from harness.store.statistics import write_statistics
from harness.system.files import digest
from harness.system.progress import log

NEVER_CHECKED = (
    "No bundle can show that its rankings came from the method and settings that it names, or that "
    "the method and its author never used the test labels.",
    "Seeds, training sizes, times, memory, hardware, package versions and the figures of each "
    "epoch are as the records state them.",
)


class VerifiedRun(NamedTuple):
    """A run of a bundle whose figures follow from its rankings.

    Attributes
    ----------
    record : Record
        Its `result.json`, marked as `submitted`, with only the figures that its rankings show.
    unchecked : list of str
        Sentences on what could not be checked.
    folder : Path or None
        Where its row is, if it was to be added.
    """

    record: Record
    unchecked: list[str]
    folder: Path | None = None


def verify(
    file: str | Path,
    *,
    add: bool = False,
    dataset: DataSource | None = None,
    results: str | Path = "results",
) -> list[VerifiedRun]:
    """Compute a bundle's figures again from its rankings, as `harness verify` does.

    Nothing in the bundle is executed.

    Parameters
    ----------
    file : str or Path
        A .zip file that `submit` wrote.
    add : bool
        Add its rows to `results`, if every run passes.
    dataset : str, Path or Dataset, optional
        The data of its runs, if that is not in `harness list datasets`.
    results : str or Path
        The folder of runs.

    Returns
    -------
    list of VerifiedRun

    Raises
    ------
    HarnessError
        If the bundle is damaged or too large, a run's data, track, figures or statistics are not
        what it claims, or `results` has one of its runs with other figures. No row is added then.
    """

    @cache
    def load(name: str | None, task: str) -> Dataset:
        return as_dataset(name or dataset, task)

    def data_for(record: Record) -> Dataset:
        # A name from a bundle must never be taken for a path or an address.
        if record.dataset in dataset_names():
            return load(record.dataset, record.task)
        if not record.dataset.startswith(OWN_PREFIXES) and dataset is None:
            refuse(record, f"{record.dataset} is not installed. Install it, or pass --dataset.")
        if dataset is None:
            refuse(record, f"it needs the data {record.dataset}. Pass --dataset PATH.")
        return load(None, record.task)

    with open_bundle(Path(file)) as bundle, tempfile.TemporaryDirectory() as scratch:
        records = [own.read_record() for own in bundle]
        for keys in ([own.hash for own in records], list(map(_row_key, records))):
            if len(set(keys)) < len(keys):
                raise HarnessError(f"{file} holds the same run twice.")
        verified = []
        for bundled, record in zip(bundle, records, strict=True):
            log.info("Verifying %s.", record.run)
            draft = Path(scratch, record.run) if add else None
            verified.append(_verified(bundled, record, data_for(record), draft))
        return _added(verified, Path(results)) if add else verified


def _verified(
    bundled: BundledRun, record: Record, data: Dataset, draft: Path | None
) -> VerifiedRun:
    """The `draft` gets the statistics that were computed here, and never the bundle's own."""
    record = _on_data(record, data)
    _require_possible(record)
    about_track = check_track(record)
    recomputation = Recomputation(bundled, record, data)
    record = recomputation.run().model_copy(update={"files": {}, "submitted": True})
    if draft:
        draft.mkdir()
        write_statistics(draft / STATISTICS, recomputation.statistics)
        record = finish_draft(draft, record)
    return VerifiedRun(record, [*NEVER_CHECKED, *about_track, *recomputation.unchecked], draft)


def _require_possible(record: Record) -> None:
    """What a record only states must still be something that a run can have."""
    if record.rule or record.rule_applied_to:
        refuse(record, "it was made by a rule from another run's scores.")
    try:
        datetime.fromisoformat(record.finished)
    except ValueError:
        refuse(record, "it does not say when it finished.")
    if isinstance(record, RunRecord):
        most = record.split_sizes["train"] + record.split_sizes["validation"]
        if record.seconds < 0 or not 0 <= record.train_documents <= most:
            refuse(record, "no run can have its time or its number of training documents.")


def _on_data(record: Record, data: Dataset) -> Record:
    """The record with this side's name for the data, and what an earlier release left out."""
    facts = data_fields(data) | {"data_fingerprint": data.fingerprint, "task": data.task}
    facts |= {"headline": data.headline}
    if not record.label_fingerprints:  # With them, a thesaurus may differ where no metric looks.
        facts["thesaurus_fingerprint"] = data.thesaurus_fingerprint
    for name in sorted(
        facts.keys() - {"dataset"}, key=lambda name: (name != "data_fingerprint", name)
    ):
        if getattr(record, name) not in (None, {}, facts[name]):
            refuse(record, f"its data is not this {data.name}. They differ in {name}.")
    if isinstance(record, RunRecord):
        facts["paths"] = {}  # They name the sender's files, which a command would open here.
    return record.model_copy(update=facts)


def _row_key(record: Record) -> str:
    """Of two records with the same key, a table shows only the later one."""
    if isinstance(record, RunRecord):
        return record.identity_digest
    same = {"approach", "seed", "data_fingerprint", "task", "sample", "rule"}
    return digest(record.model_dump(mode="json", include=same))


def _added(verified: Sequence[VerifiedRun], results: Path) -> list[VerifiedRun]:
    make_results_folder(results)
    with FileLock(results / ".import.lock"):
        present = list(readable_runs(results))
        earlier = [_same_run(own.record, present, results) for own in verified]
        added = []
        for own, same in zip(verified, earlier, strict=True):
            if same:
                log.info("%s is there already.", same.folder)
            else:
                assert own.folder
                with drafting(results) as draft:
                    link_into(draft, own.folder)
                    publish(draft, results / own.record.run)
            added.append(own._replace(folder=same.folder if same else results / own.record.run))
    return added


def _same_run(record: Record, present: Sequence[Run], results: Path) -> Run | None:
    """A bundle never replaces or hides a row."""
    key, folder = _row_key(record), results / record.run
    alike = [
        run for run in present if record.hash == run.record.hash or key == _row_key(run.record)
    ]
    for run in alike:
        # The sender's own folder has MAP and MRR of deeper rankings.
        figures = {n: v for n, v in run.record.metrics().items() if not reads_whole_ranking(n)}
        shared = ((figures.get(name, v), v) for name, v in record.metrics().items())
        if key == _row_key(run.record) and all(own == theirs for own, theirs in shared):
            return run
    if alike or folder.exists():
        taken = alike[0].folder if alike else folder
        refuse(record, f"{taken} is in its place, with other figures. Move that folder away first.")
    return None
