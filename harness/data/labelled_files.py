"""Read the files of a corpus's splits, each in its own format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from eurovoc import Thesaurus
from harness.core.text_arrays import strings
from harness.core.vocabulary import Vocabulary
from harness.data.description import DatasetSettings
from harness.data.formats.format import CorpusFile, FileContent, holding
from harness.data.formats.jsonl import Row
from harness.data.formats.registry import format_name, load_format
from harness.data.formats.rows import FEATURES_KEY, has_id, normal_label
from harness.data.labelled_rows import ReadExamples, read_examples
from harness.data.layouts import annif
from harness.data.layouts.filters import with_filter
from harness.data.layouts.official import document_id
from harness.data.names import SplitName
from harness.system.progress import log


@dataclass(frozen=True)
class SplitFiles:
    contents: Mapping[SplitName, FileContent]
    formats: set[str]

    @property
    def lists_all_labels(self) -> bool:
        return any(content.lists_all_labels for content in self.contents.values())

    def examples(
        self, settings: DatasetSettings, thesaurus: Thesaurus | None
    ) -> tuple[ReadExamples, Thesaurus | None]:
        """With the `thesaurus`, or else with one of the names that the files give."""
        rows = {split: content.rows for split, content in self.contents.items()}
        names = {
            normal_label(id_): " ".join(name.split())
            for content in reversed(list(self.contents.values()))
            for id_, name in content.label_names.items()
        }
        if thesaurus or not names:
            return read_examples(rows, settings, thesaurus), thesaurus
        read = read_examples(rows, settings, None, _ids_by_name(names))
        used = {
            id_ for examples in read.splits.values() for id_ in strings(examples.labels.used_names)
        }
        ids = used | names.keys() if self.lists_all_labels else used
        return read, Vocabulary("the vocabulary", {id_: names.get(id_, id_) for id_ in ids})


def read_files(files: Mapping[SplitName, Path], settings: DatasetSettings) -> SplitFiles:
    contents, formats = {}, set()
    for split, path in files.items():
        if path.is_dir():
            name, content = "annif", annif.read_folder(path, settings.encoding)
        else:
            name, content = _read(settings.corpus_file(path), settings)
            if name in ("text2text", "libsvm") and not settings.file:
                content = with_filter(content, path.parent, split, settings.encoding)
        contents[split] = _with_numbered_features(content, split)
        formats.add(name)
    if any(path.is_dir() for path in files.values()):
        annif.separate_repeated_ids({split: list(own.rows) for split, own in contents.items()})
    return SplitFiles(contents, formats)


def read_tables(rows: Mapping[SplitName, list[Row]], settings: DatasetSettings) -> SplitFiles:
    """Tables from memory or the Hub, which can hold a tool's export as a file can."""
    read = {
        split: _read(holding(settings.corpus_file(Path(f"the {split} table")), own), settings)
        for split, own in rows.items()
    }
    contents = {split: content for split, (_, content) in read.items()}
    return SplitFiles(contents, {name for name, _ in read.values()})


def _read(file: CorpusFile, settings: DatasetSettings) -> tuple[str, FileContent]:
    if (name := settings.format or format_name(file)) != "table":
        log.info("Reading %s in the format %s.", file.path, name)
    return name, load_format(name).read(file)


def _with_numbered_features(content: FileContent, split: SplitName) -> FileContent:
    """A document of ready features is known by its row, as in the published layouts."""
    if not any(FEATURES_KEY in row[1] and not has_id(row) for row in content.rows):
        return content
    rows = [(p, own | {"id": document_id(split, n)}) for n, (p, own) in enumerate(content.rows)]
    return replace(content, rows=rows)


def _ids_by_name(names: Mapping[str, str]) -> dict[str, str]:
    """For a document that gives only the name of a label which others give with its id."""
    ids: dict[str, list[str]] = {}
    for id_, name in names.items():
        ids.setdefault(normal_label(name), []).append(id_)
    return {name: own[0] for name, own in ids.items() if len(own) == 1 and name not in names}
