"""A user's own data set: a folder of splits, one file, or a data set on the Hub."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from eurovoc import Thesaurus
from harness.core.errors import HarnessError
from harness.data.corpus import Corpus
from harness.data.description import SUFFIXES, DatasetSettings
from harness.data.names import FILE_STEMS, HUB_PREFIX, SPLITS, SplitName
from harness.data.readers import cells, tables
from harness.data.readers.corpus_files import split_files
from harness.data.readers.hub import hub_rows
from harness.data.readers.jsonl import Row
from harness.data.readers.rows import Example, example_from, has_id, label_cell
from harness.data.readers.sparse_format import read_sparse
from harness.data.splitting import SplitRule, fill_splits
from harness.data.taxonomies import label_resolver, load_taxonomy
from harness.system.progress import log

_Splits = dict[SplitName, list[Example]]


def load_own(source: str | Path) -> tuple[str, Corpus, Thesaurus | None]:
    """The data set's name, corpus and taxonomy."""
    name, folder, settings = _describe(source)
    thesaurus = None
    if settings.taxonomy:
        thesaurus = load_taxonomy(settings.taxonomy, folder, settings.language)
    if settings.hub:
        rows = hub_rows(settings.hub, settings.subset)
        corpus = _corpus(_examples(rows, settings, thesaurus), settings.split or SplitRule())
    else:
        corpus = _from_files(folder, settings, thesaurus)
    for split, examples in corpus.splits.items():
        if not examples:
            raise HarnessError(
                f"{source} has no {split} documents. Put them in a file such as "
                f"{FILE_STEMS[split][0]}.csv, or have them taken from train with 'split: {{}}' in "
                "dataset.yaml."
            )
    return name, corpus, thesaurus


def _describe(source: str | Path) -> tuple[str, Path, DatasetSettings]:
    if str(source).startswith(HUB_PREFIX):
        return str(source), Path(), DatasetSettings(hub=str(source).removeprefix(HUB_PREFIX))
    path = Path(source).expanduser()
    if not path.exists():
        raise HarnessError(
            f"The data set {str(source)!r} is neither a folder nor a file, eurlex57k, demo or "
            f"{HUB_PREFIX}OWNER/NAME."
        )
    # The prefix keeps a slice in a folder called eurlex57k from passing for the real corpus.
    name = f"{'folder' if path.is_dir() else 'file'}:{path.resolve().name}"
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        return name, path if path.is_dir() else path.parent, DatasetSettings.read(path)
    return name, path.parent, DatasetSettings.read(path.parent, file=path.name, hub=None)


def _from_files(folder: Path, settings: DatasetSettings, thesaurus: Thesaurus | None) -> Corpus:
    files: dict[SplitName, Path] = {"train": folder / settings.file} if settings.file else {}
    files = files or split_files(folder, tables.SUFFIXES) or split_files(folder, (".txt",))
    if "train" not in files:
        raise HarnessError(f"{folder} has no train file. To have one file split, pass that file.")
    if absent := [path for path in files.values() if not path.is_file()]:
        raise HarnessError(f"There is no file {absent[0]}.")
    sparse = all(path.suffix == ".txt" for path in files.values())
    rule = settings.split or (SplitRule() if settings.file or sparse else None)
    if sparse:
        return _corpus({name: list(read_sparse(path, name)) for name, path in files.items()}, rule)
    rows = {
        name: list(tables.read_rows(path, settings.column_names)) for name, path in files.items()
    }
    return _corpus(_examples(rows, settings, thesaurus), rule)


def _corpus(splits: _Splits, rule: SplitRule | None) -> Corpus:
    splits = {name: splits.get(name, []) for name in SPLITS}
    if rule and (missing := [name for name in SPLITS[1:] if not splits[name]]):
        log.info(
            "Taking %s out of the training documents, with seed %d.",
            " and ".join(missing),
            rule.seed,
        )
        splits = fill_splits(splits, rule)
        if not all(splits.values()):
            raise HarnessError("There are too few different documents to make three splits of.")
    return Corpus.of(splits)


def _examples(
    rows: Mapping[SplitName, list[Row]], settings: DatasetSettings, thesaurus: Thesaurus | None
) -> _Splits:
    named = [
        (split, settings.renamed(row)) for split, split_rows in rows.items() for row in split_rows
    ]
    written = [(row[0], label_cell(row)) for _, row in named]
    separator = settings.label_separator or cells.label_separator(written)
    resolve, repeats = label_resolver(thesaurus), Counter[str]()
    needs_ids = not any(has_id(row) for _, row in named)
    splits: _Splits = {name: [] for name in SPLITS}
    places: dict[str, str] = {}
    for (split, (place, fields)), (_, cell) in zip(named, written, strict=True):
        labels = cells.split_labels(cell, separator, place)
        document, label_ids = example_from((place, fields), labels, "" if needs_ids else None)
        label_ids = tuple(sorted({resolve(label, place) for label in label_ids}))
        if needs_ids:  # From the content, so that the order of the rows changes nothing.
            content = hashlib.sha256(ascii((document.text, label_ids)).encode()).hexdigest()[:16]
            repeats[content] += 1
            document = replace(document, id=f"{content}-{repeats[content]}")
        if places.setdefault(document.id, place) != place:
            raise HarnessError(
                f"The id {document.id!r} is in {places[document.id]} and again in {place}. "
                "Give each document one row, with all its labels and an id of its own."
            )
        splits[_own_split(place, fields) if split == "train" else split].append(
            Example(document, label_ids)
        )
    if needs_ids:
        _check_repeats(
            [example for split_examples in splits.values() for example in split_examples], places
        )
    return splits


def _check_repeats(examples: list[Example], places: Mapping[str, str]) -> None:
    """Without ids, rows of one text and unlike labels may be one document or several."""
    first: dict[str, Example] = {}
    for example in examples:
        if (earlier := first.setdefault(example.document.text, example)).labels != example.labels:
            both = " and ".join(places[repeated.document.id] for repeated in (earlier, example))
            if all(len(labelled.labels) <= 1 for labelled in examples):
                raise HarnessError(
                    f"{both} have one text and two labels. Put a document's labels in one cell, "
                    "or add an 'id' column if they are two documents."
                )
            log.warning("%s have one text and unlike labels. They count as two documents.", both)
            return


def _own_split(place: str, fields: Mapping[str, object]) -> SplitName:
    """The training file, or a lone one, may say in a column where each document belongs."""
    given = str(fields.get("split", "train")).strip().lower()
    for split in SPLITS:
        if given in FILE_STEMS[split]:
            return split
    raise HarnessError(f"{place}: the split must be train, validation or test, not {given!r}.")
