"""A user's own data set: a folder of splits, one file, a Hub data set or tables in memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from eurovoc import Thesaurus
from harness.core.config import read_yaml, validate
from harness.core.errors import HarnessError
from harness.core.text_arrays import strings
from harness.core.vocabulary import Vocabulary
from harness.data.checks.leaks import without_copies
from harness.data.checks.unlabelled import refuse_half_labelled
from harness.data.corpus import Corpus
from harness.data.description import SUFFIXES, DatasetSettings
from harness.data.formats.frames import split_rows
from harness.data.formats.hub import hub_rows
from harness.data.labelled_files import read_files, read_tables
from harness.data.labelled_rows import ReadExamples
from harness.data.labels.taxonomies import load_taxonomy
from harness.data.labels.vocabularies import read_vocabulary
from harness.data.layouts import folders, repository
from harness.data.layouts.official import official_corpus, propensity_of
from harness.data.names import (
    FILE_STEMS,
    HUB_PREFIX,
    MEMORY_PREFIX,
    SPLITS,
    LabelSpaceName,
    SplitName,
)
from harness.data.own_cache import Reading, cached_reading
from harness.data.registry import original_of
from harness.data.splitting.rules import SplitRule, fill_splits
from harness.metrics.frequency import Propensity
from harness.system.garbage import collector_paused
from harness.system.locations import CONFIGS
from harness.system.progress import log


@dataclass(frozen=True)
class OwnData:
    name: str
    corpus: Corpus
    thesaurus: Thesaurus | None
    label_space: LabelSpaceName
    language: str | None
    propensity: Propensity
    copies_left_out: int
    built_in: Mapping[str, Any]  # As for `Reading`.


@collector_paused()
def load_tables(source: Any, name: str | None, values: Mapping[str, Any]) -> OwnData:
    """Tables in memory, with the `values` of a dataset.yaml in the current folder."""
    settings = validate(DatasetSettings, values, "the data set's settings")
    if settings.file or settings.hub:
        raise HarnessError("The data is given already. Leave out 'file' and 'hub'.")
    thesaurus, rows = _thesaurus(Path(), settings), split_rows(source, settings.column_names)
    if not any(rows.values()):
        raise HarnessError("The table has no rows.")
    read, thesaurus = read_tables(rows, settings).examples(settings, thesaurus)
    corpus, keeps_splits = _corpus(read, settings.split or SplitRule(), settings)
    for split, examples in corpus.splits.items():
        if not examples and not (split == "train" and thesaurus):
            raise HarnessError(f"The data has no {split} documents.")
    name = f"{MEMORY_PREFIX}{name or corpus.fingerprint[:6]}"
    space, propensity = settings.ranked_labels(), settings.propensity or Propensity()
    corpus, left_out, built_in = _without_leaks(corpus, keeps_splits)
    return OwnData(
        name, corpus, thesaurus, space, settings.language, propensity, left_out, built_in
    )


@collector_paused()
def load_own(source: str | Path) -> OwnData:
    name, folder, settings = _describe(source)
    files = {} if settings.hub else folders.split_files(folder, settings)
    thesaurus = _thesaurus(folder, settings)
    arguments = folder, files, settings, thesaurus
    if settings.hub:
        reading = _read(*arguments)
    else:
        reading = cached_reading(Path(source).expanduser(), *arguments, lambda: _read(*arguments))
    corpus, vocabulary, space, propensity, left_out, built_in = reading
    thesaurus = vocabulary or thesaurus
    return OwnData(
        name, corpus, thesaurus, space, settings.language, propensity, left_out, built_in
    )


def _read(
    folder: Path,
    files: Mapping[SplitName, Path],
    settings: DatasetSettings,
    given: Thesaurus | None,
) -> Reading:
    thesaurus, propensity = given, Propensity()
    keeps_splits, lists_all_labels = True, False
    if settings.hub:
        rows = hub_rows(settings.hub, settings.subset, settings.revision, settings.column_names)
        read, thesaurus = read_tables(rows, settings).examples(settings, thesaurus)
        corpus, _ = _corpus(read, settings.split or SplitRule(), settings)
        if not thesaurus and settings.label_space != "all":
            thesaurus = _eurovoc_names(corpus)
    elif official := folders.official_splits(folder, files, settings):
        # Files called train.txt get the same validation split whether or not they have a header.
        rule = settings.split or (SplitRule() if files else None)
        corpus = official_corpus(official, folder, settings.encoding, rule)
        if settings.label_space == "all" and not (thesaurus or corpus.label_names):
            numbers = map(str, range(official.width or 0))
            thesaurus = Vocabulary("the header", {number: number for number in numbers})
        propensity = propensity_of(repository.set_name(folder), official.width)
        has_validation = "validation" in official.splits
        propensity = propensity.model_copy(update={"counts_validation": not has_validation})
    else:
        read, thesaurus, lists_all_labels = _from_files(folder, files, settings, thesaurus)
        corpus, keeps_splits = _corpus(read, settings.split or SplitRule(), settings)
    if settings.propensity:
        propensity = propensity.model_copy(
            update=settings.propensity.model_dump(exclude_unset=True)
        )
    if propensity != Propensity():
        log.info("The propensity constants are A = %g and B = %g.", propensity.a, propensity.b)
    for split, examples in corpus.splits.items():
        if not examples and not (split == "train" and thesaurus):
            source = settings.hub or folder / (settings.file or "")
            raise HarnessError(
                f"{source} has no {split} documents. Put them in a file such as "
                f"{FILE_STEMS[split][0]}.csv, or have them taken from train with 'split: {{}}' in "
                "dataset.yaml."
            )
    space = settings.ranked_labels(has_names=lists_all_labels or bool(corpus.label_names))
    corpus, left_out, built_in = _without_leaks(corpus, keeps_splits)
    vocabulary = None if thesaurus is given else cast(Vocabulary, thesaurus)
    return Reading(corpus, vocabulary, space, propensity, left_out, built_in)


def _without_leaks(corpus: Corpus, keeps_splits: bool) -> tuple[Corpus, int, dict[str, Any]]:
    """With `copies_left_out` and `built_in`. A built-in corpus stays as it was published."""
    if original := original_of(corpus):
        return corpus, 0, original.model_dump(include={"synthetic", "headline"})
    corpus, left_out = (corpus, 0) if keeps_splits else without_copies(corpus)
    return corpus, left_out, {}


def _describe(source: str | Path) -> tuple[str, Path, DatasetSettings]:
    if str(source).startswith(HUB_PREFIX):
        return str(source), Path(), DatasetSettings.on_hub(str(source).removeprefix(HUB_PREFIX))
    path = Path(source).expanduser()
    # The prefix keeps a slice in a folder from passing for the data set of the same name.
    name = f"{'folder' if path.is_dir() else 'file'}:{path.resolve().name}"
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        return name, path if path.is_dir() else path.parent, DatasetSettings.read(path)
    return name, path.parent, DatasetSettings.read(path.parent, file=path.name, hub=None)


def _thesaurus(folder: Path, settings: DatasetSettings) -> Thesaurus | None:
    if settings.labels:
        path = folder / Path(settings.labels).expanduser()
        return read_vocabulary(path, settings.language, settings.encoding)
    if settings.taxonomy:
        return load_taxonomy(
            settings.taxonomy, folder, settings.language or "en", settings.encoding
        )
    return None


def _eurovoc_names(corpus: Corpus) -> Thesaurus | None:
    """LexGLUE and MultiEURLEX name their classes by the numbers in EuroVoc's URIs."""
    names = read_yaml(CONFIGS / "eurovoc_uri_numbers.yaml")
    labels = {id_ for own in corpus.tables.values() for id_ in strings(own.labels.used_names)}
    if not labels <= names.keys():
        return None
    return Vocabulary("EuroVoc", {label: names[label] for label in labels})


def _from_files(
    folder: Path,
    files: Mapping[SplitName, Path],
    settings: DatasetSettings,
    thesaurus: Thesaurus | None,
) -> tuple[ReadExamples, Thesaurus | None, bool]:
    """With the thesaurus that names their labels, and whether the files list all labels."""
    read = read_files(files, settings)
    vocabulary = (
        folders.annif_vocabulary(folder, files, settings) if read.formats == {"annif"} else None
    )
    # Labels that are known by name can be scored with no training at all.
    if "train" not in files and not ((thesaurus or vocabulary) and "test" in files):
        raise HarnessError(
            f"{folder} has no train file. To have one file split, pass that file. For zero-shot "
            "data, name its vocabulary with 'labels: FILE' in a dataset.yaml."
        )
    if vocabulary is None:
        return *read.examples(settings, thesaurus), read.lists_all_labels
    log.info("The labels are those of %s.", vocabulary)
    try:
        thesaurus = read_vocabulary(vocabulary, settings.language, settings.encoding)
        return *read.examples(settings, thesaurus), True
    except HarnessError as error:
        raise HarnessError(
            f"{error} To read the corpus without {vocabulary.name}, put 'labels: null' in a "
            "dataset.yaml."
        ) from None


def _corpus(
    read: ReadExamples, rule: SplitRule | None, settings: DatasetSettings
) -> tuple[Corpus, bool]:
    """With its missing splits, and whether they are published or have all copies together."""
    splits, is_dealt = dict(read.splits), False
    if settings.unlabelled == "drop":
        splits = {name: own.where(own.labels.sizes > 0) for name, own in splits.items()}
    if rule and splits["train"] and (missing := [name for name in SPLITS[1:] if not splits[name]]):
        order = f"by {rule.by}" if rule.by else f"with seed {rule.seed}"
        log.info("Taking %s out of the training documents, %s.", " and ".join(missing), order)
        splits = fill_splits(splits, rule, read.dates)
        is_dealt = len(missing) == 2 and not rule.by
        if not all(splits.values()):
            raise HarnessError(
                "There are too few different documents to make three splits of. Copies and "
                "near-copies count as one."
            )
    if not (settings.unlabelled or is_dealt):
        refuse_half_labelled(splits)
    corpus = Corpus(splits, dates=read.dates, excluded=read.excluded, attributes=read.attributes)
    return corpus, is_dealt or settings.keep_copies
