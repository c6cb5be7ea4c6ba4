"""A user's own data set: a folder of splits, one file, or a data set on the Hub."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from eurovoc import Thesaurus
from harness.config import Config, read_yaml, validate
from harness.data import cells, tables
from harness.data.corpus import Corpus
from harness.data.corpus_cache import cached_corpus
from harness.data.corpus_files import split_files
from harness.data.hub import hub_rows
from harness.data.jsonl import Row
from harness.data.names import FILE_STEMS, HUB_PREFIX, SPLITS, SplitName
from harness.data.rows import COLUMNS, Example, example_from, has_id, label_cell
from harness.data.sparse_format import read_sparse
from harness.data.splitting import SplitRule, fill_splits
from harness.data.taxonomies import label_resolver, load_taxonomy
from harness.errors import HarnessError
from harness.progress import log

_Column = Literal["id", "title", "text", "header", "recitals", "attachments", "labels", "split"]
_Splits = dict[SplitName, list[Example]]


class DatasetSettings(Config):
    """`dataset.yaml`. Paths count from its folder."""

    file: str | None = None
    hub: str | None = None
    subset: str | None = None  # Of the Hub data set.
    # Our name for a column, and the file's.
    columns: dict[_Column, str] = {}  # noqa: RUF012  # pydantic copies it
    label_separator: str | None = Field(default=None, min_length=1)
    split: SplitRule | None = None
    taxonomy: str | None = None
    language: str = "en"  # Of the names in a SKOS file.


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
    folder = path if path.is_dir() else path.parent
    described = path if path.suffix.lower() in (".yaml", ".yml") else folder / "dataset.yaml"
    values = read_yaml(described) if described.is_file() else {}
    if path not in (folder, described):
        values |= {"file": path.name, "hub": None}
    return name, folder, validate(DatasetSettings, values, str(described))


def _from_files(folder: Path, settings: DatasetSettings, thesaurus: Thesaurus | None) -> Corpus:
    files: dict[SplitName, Path] = {"train": folder / settings.file} if settings.file else {}
    files = files or split_files(folder, tables.SUFFIXES) or split_files(folder, (".txt",))
    if not files:
        raise HarnessError(f"{folder} has no train file. To have one file split, pass that file.")
    if absent := [path for path in files.values() if not path.is_file()]:
        raise HarnessError(f"There is no file {absent[0]}.")
    sparse = all(path.suffix == ".txt" for path in files.values())
    rule = settings.split or (SplitRule() if settings.file or sparse else None)
    wanted = [*map(tables.column_name, settings.columns.values()), *COLUMNS]

    def read() -> Corpus:
        if sparse:
            return _corpus({n: list(read_sparse(path, n)) for n, path in files.items()}, rule)
        rows = {name: list(tables.read_rows(path, wanted)) for name, path in files.items()}
        return _corpus(_examples(rows, settings, thesaurus), rule)

    key = [settings.model_dump(mode="json"), thesaurus and thesaurus.fingerprint]
    return cached_corpus(list(files.values()), read, key)


def _corpus(splits: _Splits, rule: SplitRule | None) -> Corpus:
    splits = {name: splits.get(name, []) for name in SPLITS}
    if rule and (missing := [name for name in SPLITS[1:] if not splits[name]]):
        log.info(
            "Taking %s out of the training documents, with seed %d.",
            " and ".join(missing),
            rule.seed,
        )
        splits = fill_splits(splits, rule)
    return Corpus.of(splits)


def _examples(
    rows: Mapping[SplitName, list[Row]], settings: DatasetSettings, thesaurus: Thesaurus | None
) -> _Splits:
    named = [(split, _renamed(row, settings)) for split, found in rows.items() for row in found]
    written = [(row[0], label_cell(row)) for _, row in named]
    separator = settings.label_separator or cells.label_separator(written)
    resolve, repeats = label_resolver(thesaurus), Counter[str]()
    needs_ids = not any(has_id(row) for _, row in named)
    splits: _Splits = {name: [] for name in SPLITS}
    for (split, (place, fields)), (_, cell) in zip(named, written, strict=True):
        labels = cells.split_labels(cell, separator, place)
        document, found = example_from((place, fields), labels, "" if needs_ids else None)
        found = tuple(sorted({resolve(label, place) for label in found}))
        if needs_ids:  # From the content, so that the order of the rows changes nothing.
            content = hashlib.sha256(ascii((document.text, found)).encode()).hexdigest()[:16]
            repeats[content] += 1
            document = replace(document, id=f"{content}-{repeats[content]}")
        splits[_own_split(place, fields) if len(rows) == 1 else split].append(
            Example(document, found)
        )
    return splits


def _renamed(row: Row, settings: DatasetSettings) -> Row:
    place, fields = row
    theirs = {ours: tables.column_name(name) for ours, name in settings.columns.items()}
    if absent := [name for name in theirs.values() if name not in fields]:
        raise HarnessError(f"{place} has no {absent[0]!r}. Its keys: {', '.join(fields)}.")
    kept = {key: value for key, value in fields.items() if key not in theirs.values()}
    return place, kept | {ours: fields[name] for ours, name in theirs.items()}


def _own_split(place: str, fields: Mapping[str, object]) -> SplitName:
    """A lone file may say in a column where each document belongs."""
    given = str(fields.get("split", "train")).strip().lower()
    for split in SPLITS:
        if given in FILE_STEMS[split]:
            return split
    raise HarnessError(f"{place}: the split must be train, validation or test, not {given!r}.")
