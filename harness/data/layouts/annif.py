"""Annif's full-text corpora: a folder for each split, with ID.txt and ID.tsv or ID.key."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.jsonl import Row
from harness.data.labels.vocabularies import is_annif_vocabulary
from harness.data.names import FILE_STEMS, SPLITS, SplitName
from harness.system.progress import log


def split_folders(folder: Path) -> dict[SplitName, Path]:
    """Annif's tutorial keeps them inside `docs`."""
    found: dict[SplitName, Path] = {}
    for split in SPLITS:
        places = (
            parent / stem for parent in (folder, folder / "docs") for stem in FILE_STEMS[split]
        )
        with_texts = [place for place in places if any(place.glob("[!.]*.txt"))]
        if len(with_texts) > 1:
            raise HarnessError(f"There are both {with_texts[0]} and {with_texts[1]}. Keep one.")
        if with_texts:
            found[split] = with_texts[0]
    return found


def vocabulary_in(folder: Path, encoding: str) -> Path | None:
    """The one file in the folder that is a subject vocabulary."""
    tables = sorted(path for path in folder.glob("[!.]*.[ct]sv") if path.is_file())
    found = [path for path in tables if is_annif_vocabulary(path, encoding)]
    if len(found) > 1:
        raise HarnessError(
            f"{folder} has the vocabularies {found[0].name} and {found[1].name}. Choose one with "
            "'labels: FILE' in a dataset.yaml."
        )
    return found[0] if found else None


def folder_rows(folder: Path, encoding: str) -> Iterator[Row]:
    unlabelled = []
    for path in sorted(folder.glob("[!.]*.txt")):
        files = (path.with_suffix(suffix) for suffix in (".tsv", ".key"))
        if (subjects := next((file for file in files if file.is_file()), None)) is None:
            unlabelled.append(path)
            continue
        with jsonl.opened_text(path, encoding) as text:
            body = text.read(limits.DOCUMENT_CHARACTERS + 1)
        # A line has a <URI>, or a name, or both.
        labels = [line.strip().split("\t")[0] for _, line in jsonl.filled_lines(subjects, encoding)]
        yield str(subjects), {"id": path.stem, "text": body.strip(), "labels": labels}
    if unlabelled:
        log.warning(
            "%d texts have no .tsv or .key file of subjects, and are left out, such as %s.",
            *(len(unlabelled), unlabelled[0]),
        )


def separate_repeated_ids(rows: Mapping[SplitName, list[Row]]) -> None:
    """Where each folder numbers its files from 1, the split's name goes in front of every id."""
    named = [(split, fields) for split, own in rows.items() for _, fields in own if "id" in fields]
    if len({fields["id"] for _, fields in named}) < len(named):
        for split, fields in named:
            fields["id"] = f"{split}-{fields['id']}"
