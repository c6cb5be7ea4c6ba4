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
from harness.data.label_columns import find_label_columns, with_label_list
from harness.data.label_lists import read_label_lists
from harness.data.names import FILE_STEMS, HUB_PREFIX, SPLITS, SplitName
from harness.data.readers import line_formats, tables
from harness.data.readers.corpus_files import split_files
from harness.data.readers.hub import hub_rows
from harness.data.readers.jsonl import Row
from harness.data.readers.rows import Example, example_from, has_id, label_cell
from harness.data.readers.sparse_format import read_sparse
from harness.data.splitting import SplitRule, fill_splits
from harness.data.taxonomies import LabelResolver, load_taxonomy
from harness.data.unread_columns import report_unread_columns
from harness.system.progress import log

_Splits = dict[SplitName, list[Example]]


def load_own(source: str | Path) -> tuple[str, Corpus, Thesaurus | None, str | None]:
    """The data set's name, corpus, taxonomy and language."""
    name, folder, settings = _describe(source)
    thesaurus = None
    if settings.taxonomy:
        thesaurus = load_taxonomy(
            settings.taxonomy, folder, settings.language or "en", settings.encoding
        )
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
    return name, corpus, thesaurus, settings.language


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
    # Other files in a corpus's folder often end in .txt or .json, so tables come first.
    for suffixes in (tables.SUFFIXES, line_formats.SUFFIXES, (".json", ".json.gz")):
        files = files or split_files(folder, suffixes)
    files = {name: path for name, path in files.items() if name not in settings.ignore_splits}
    if "train" not in files:
        raise HarnessError(f"{folder} has no train file. To have one file split, pass that file.")
    if absent := [path for path in files.values() if not path.is_file()]:
        raise HarnessError(f"There is no file {absent[0]}.")
    encoding = settings.encoding
    is_line_format = files["train"].name.lower().endswith(line_formats.SUFFIXES)
    fills_splits = settings.file or settings.ignore_splits or is_line_format
    rule = settings.split or (SplitRule() if fills_splits else None)
    if line_formats.has_ready_features(files["train"], encoding):
        return _corpus({n: list(read_sparse(path, n, encoding)) for n, path in files.items()}, rule)
    rows = {
        name: line_formats.corpus_rows(path, settings.column_names, encoding)
        for name, path in files.items()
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


def _labelled_rows(
    rows: Mapping[SplitName, list[Row]], settings: DatasetSettings
) -> list[tuple[SplitName, Row]]:
    """Each row that is not ignored, with its split, our column names and its labels in one cell."""
    renamed = [
        (split, settings.renamed(row))
        for split, split_rows in rows.items()
        if split not in settings.ignore_splits
        for row in split_rows
    ]
    placed = [(_own_split(*row) if split == "train" else split, row) for split, row in renamed]
    kept = [(split, row) for split, row in placed if split not in settings.ignore_splits]
    train = [row for split, row in kept if split == "train"]
    if label_columns := settings.label_columns or find_label_columns(train):
        return [(split, with_label_list(row, label_columns)) for split, row in kept]
    return kept


def _examples(
    rows: Mapping[SplitName, list[Row]], settings: DatasetSettings, thesaurus: Thesaurus | None
) -> _Splits:
    named, resolver = _labelled_rows(rows, settings), LabelResolver(thesaurus)
    written = [(row[0], label_cell(row)) for _, row in named]
    is_train = [split == "train" for split, _ in named]
    label_lists = read_label_lists(written, is_train, settings, resolver.is_concept)
    needs_ids, repeats = not any(has_id(row) for _, row in named), Counter[str]()
    splits: _Splits = {name: [] for name in SPLITS}
    places: dict[str, str] = {}
    for (split, (place, fields)), labels in zip(named, label_lists, strict=True):
        concepts = (resolver.resolve(label, place) for label in labels)
        document, label_ids = example_from((place, fields), concepts, "" if needs_ids else None)
        if needs_ids:  # From the content, so that the order of the rows changes nothing.
            content = hashlib.sha256(ascii((document.text, label_ids)).encode()).hexdigest()[:16]
            repeats[content] += 1
            document = replace(document, id=f"{content}-{repeats[content]}")
        if places.setdefault(document.id, place) != place:
            raise HarnessError(
                f"The id {document.id!r} is in {places[document.id]} and again in {place}. "
                "Give each document one row, with all its labels and an id of its own."
            )
        splits[split].append(Example(document, label_ids))
    examples = [example for split_examples in splits.values() for example in split_examples]
    if needs_ids:
        _check_repeats(examples, places, has_lists=all(isinstance(c, list) for _, c in written))
    report_unread_columns([row for _, row in named], examples)
    return splits


def _check_repeats(examples: list[Example], places: Mapping[str, str], *, has_lists: bool) -> None:
    """Without ids, rows of one text and unlike labels may be one document or several."""
    first: dict[str, Example] = {}
    for example in examples:
        if (earlier := first.setdefault(example.document.text, example)).labels != example.labels:
            both = " and ".join(places[repeated.document.id] for repeated in (earlier, example))
            if not has_lists and all(len(labelled.labels) <= 1 for labelled in examples):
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
