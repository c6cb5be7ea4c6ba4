"""Load a data set by its name, or a user's own from its path."""

from __future__ import annotations

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from eurovoc import Thesaurus
from harness.core.errors import HarnessError, unknown
from harness.core.vocabulary import Vocabulary
from harness.data import registry
from harness.data.corpus import Corpus
from harness.data.dataset import AsRead, Dataset
from harness.data.formats.frames import is_frame
from harness.data.labels.tasks import task_splits
from harness.data.names import DEFAULT_DATASET, HUB_PREFIX, SPLITS, TASKS, LabelSpaceName, SplitName
from harness.data.own import OwnData, load_own, load_tables
from harness.data.plugin import DatasetPlugin
from harness.system.files import digest

# Also a pandas DataFrame, a datasets.Dataset, or a mapping of split names to those.
DataSource: TypeAlias = str | Path | Dataset | Any


def load_dataset(
    name: DataSource = DEFAULT_DATASET,
    task: str = "concepts",
    *,
    called: str | None = None,
    **settings: Any,
) -> Dataset:
    """Load a data set, and download it first if that is needed.

    Parameters
    ----------
    name : str, Path, DataFrame, datasets.Dataset, DatasetDict or dict of DataFrame
        A name from `harness list datasets`, a folder, a file or "hub:OWNER/NAME". Or the data
        itself, with the columns of a corpus file. Missing splits are taken out of "train".
    task : {"concepts", "subdomains", "domains"}
        The level of the hierarchy that gives the labels.
    called : str, optional
        For data in memory: its name in tables. By default, a hash of its content.
    **settings
        For data in memory: the keys of a `dataset.yaml`, such as `columns` and `language`.

    Returns
    -------
    Dataset

    Raises
    ------
    HarnessError
        If the data cannot be found or read, or the task needs a taxonomy that it lacks.
    """
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if is_frame(name) or isinstance(name, Mapping):
        return _own(load_tables(name, called, settings), task)
    if not isinstance(name, str | os.PathLike):
        raise HarnessError(
            "A data set is a name, a path, a DataFrame, a datasets.Dataset or a dictionary of "
            f"splits, not {type(name).__name__}."
        )
    if called or settings:
        raise HarnessError(
            f"{next(iter(settings), 'called')} is for data in memory. Files take their settings "
            "from a dataset.yaml."
        )
    known, exists = registry.dataset_names(), Path(name).expanduser().exists()
    if isinstance(name, str) and name in known:
        plugin = registry.load_plugin(name)
        if exists and Path(name).resolve() != plugin.folder.resolve():
            raise HarnessError(
                f"{name} is both a registered data set and a path here. Write ./{name} for the "
                "path. For the data set, run from another folder."
            )
        return _registered(plugin, task)
    if not (exists or str(name).startswith(HUB_PREFIX)):
        close = difflib.get_close_matches(str(name), known, n=1)
        raise HarnessError(
            f"The data set {str(name)!r} is neither a folder nor a file, a name in `harness list "
            f"datasets` or {HUB_PREFIX}OWNER/NAME.{f' Did you mean {close[0]!r}?' if close else ''}"
        )
    return _own(load_own(name if isinstance(name, str) else Path(name)), task)


def as_dataset(source: DataSource, task: str) -> Dataset:
    return source if isinstance(source, Dataset) else load_dataset(source, task)


def _registered(plugin: DatasetPlugin, task: str) -> Dataset:
    info, name = plugin.info, plugin.name
    if task not in info.tasks:
        raise HarnessError(f"{name} has no task {task}. Choose from: {', '.join(info.tasks)}.")
    try:
        return _checked(plugin, task)
    except HarnessError as error:
        advice = ""
        # Without a fingerprint, the counts may be what is wrong, and a large download stays.
        if info.fingerprint and plugin._discard_downloads():
            advice = (
                f" A whole copy has {_by_split(info.documents)} documents. What was just "
                "downloaded is deleted, so the next try fetches it again."
            )
        if isinstance(error, _OtherFilesError) and any(plugin.folder.glob("[!.]*")):
            advice += f" Delete them from {plugin.folder} to have them downloaded again."
        if not advice:
            raise
        raise HarnessError(f"{error}{advice}") from None


class _OtherFilesError(HarnessError):
    """A data set's files can be read, and do not hold what its `info` says."""


def _checked(plugin: DatasetPlugin, task: str) -> Dataset:
    info, name = plugin.info, plugin.name
    corpus, thesaurus = plugin.load(), plugin.thesaurus()

    def check(what: str, expected: object, found: object) -> None:
        if found != expected:
            raise _OtherFilesError(
                f"The files of {name} are not the expected ones: {what} should be {expected}, and "
                f"not {found}."
            )

    sizes = {split: len(examples) for split, examples in corpus.splits.items()}
    check("the split sizes", _by_split(info.documents), _by_split(sizes))
    if info.assignments:
        gold = {split: len(own.labels.codes) for split, own in corpus.tables.items()}
        check("the numbers of gold labels", _by_split(info.assignments), _by_split(gold))
    if info.label_space == "all" and corpus.label_names and thesaurus is None:
        check("the number of labels", f"{info.labels:,}", f"{len(corpus.label_names):,}")
    check("the fingerprint", info.fingerprint or corpus.fingerprint, corpus.fingerprint)
    data = _for_task(
        name,
        task,
        corpus,
        thesaurus,
        info.label_space,
        synthetic=info.synthetic,
        language=info.languages[0] if len(info.languages) == 1 else None,
        headline=info.headline,
        propensity=info.propensity,
        attributes=plugin.attributes(corpus),
    )
    if task == "concepts":
        check("the number of labels", f"{info.labels:,}", f"{len(data.labels):,}")
    return data


def _by_split(counts: Mapping[SplitName, int]) -> str:
    return " / ".join(f"{counts.get(split, 0):,}" for split in SPLITS)


def _own(own: OwnData, task: str) -> Dataset:
    return _for_task(
        own.name,
        task,
        own.corpus,
        own.thesaurus,
        own.label_space,
        language=own.language,
        propensity=own.propensity,
        attributes=own.corpus.attributes,
        copies_left_out=own.copies_left_out,
        **own.built_in,
    )


def _for_task(
    name: str,
    task: str,
    corpus: Corpus,
    thesaurus: Thesaurus | None,
    label_space: LabelSpaceName,
    **properties: Any,
) -> Dataset:
    if thesaurus is None and corpus.label_names:
        thesaurus = Vocabulary("the label names", corpus.label_names)
    labels, splits = task_splits(name, task, corpus, thesaurus, label_space)
    content = (
        corpus.fingerprint if label_space == "observed" else digest([corpus.fingerprint, "all"])
    )
    as_read = AsRead.of(labels, splits, content)
    return Dataset(
        name, task, labels, splits, _as_read=as_read, label_space=label_space, **properties
    )
