"""Annif's full-text corpora: a folder for each split, with ID.txt and ID.tsv, or ID.json."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.format import FileContent
from harness.data.formats.jsonl import Row
from harness.data.formats.known.annif import subject_content
from harness.data.labels.vocabularies import is_annif_vocabulary, subject_in
from harness.data.names import FILE_STEMS, SPLITS, SplitName
from harness.system.progress import log


def split_folders(folder: Path, encoding: str) -> dict[SplitName, Path]:
    """Annif's tutorial keeps them inside `docs`."""
    found: dict[SplitName, Path] = {}
    for split in SPLITS:
        places = (
            parent / stem for parent in (folder, folder / "docs") for stem in FILE_STEMS[split]
        )
        with_texts = [place for place in places if _has_documents(place, encoding)]
        if len(with_texts) > 1:
            raise HarnessError(f"There are both {with_texts[0]} and {with_texts[1]}. Keep one.")
        if with_texts:
            found[split] = with_texts[0]
    return found


def _has_documents(folder: Path, encoding: str) -> bool:
    """Other tools leave JSON files in folders called train and test too."""
    jsons = filter(Path.is_file, folder.glob("[!.]*.json"))
    is_annifs = ('"subjects"' in _start_of(path, encoding) for path in jsons)
    return any(folder.glob("[!.]*.txt")) or any(is_annifs)


def vocabulary_in(folder: Path, encoding: str) -> Path | None:
    """The one file in the folder that is a subject vocabulary: a table, or else SKOS."""
    tables = sorted(path for path in folder.glob("[!.]*.[ct]sv") if path.is_file())
    found = [path for path in tables if is_annif_vocabulary(path, encoding)]
    found = found or sorted(folder.glob("[!.]*.ttl"))
    if len(found) > 1:
        raise HarnessError(
            f"{folder} has the vocabularies {found[0].name} and {found[1].name}. Choose one with "
            "'labels: FILE' in a dataset.yaml."
        )
    return found[0] if found else None


def read_folder(folder: Path, encoding: str) -> FileContent:
    """A document that has no id of its own is known by the name of its file."""
    rows, unlabelled = [], []
    texts = {path.stem: path for path in folder.glob("[!.]*.txt")}
    documents = {path.stem: path for path in folder.glob("[!.]*.json")} | texts
    for stem, path in sorted(documents.items()):
        place, fields = (_text_row if stem in texts else _json_row)(path, encoding)
        if "subjects" in fields:
            rows.append((place, {"id": stem} | fields))
        else:
            unlabelled.append(path)
    if unlabelled:
        log.warning(
            "%d texts have no .tsv or .key file, or no 'subjects', and are left out, such as %s.",
            *(len(unlabelled), unlabelled[0]),
        )
    return subject_content(rows)


def _start_of(path: Path, encoding: str) -> str:
    """All of a document that is not too long, and enough of any other to have it refused."""
    with jsonl.opened_text(path, encoding) as text:
        return text.read(limits.DOCUMENT_CHARACTERS + 1).strip()


def _json_row(path: Path, encoding: str) -> Row:
    try:
        parsed = jsonl.parse_json(_start_of(path, encoding) or "{}")
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"{path} is not JSON: {error}.") from None
    return jsonl.object_row(parsed, str(path), "Give each document a file of its own.")


def _text_row(path: Path, encoding: str) -> Row:
    files = (path.with_suffix(suffix) for suffix in (".tsv", ".key"))
    if (listed := next((file for file in files if file.is_file()), None)) is None:
        return str(path), {}
    subjects = [subject_in(line) for _, line in jsonl.filled_lines(listed, encoding)]
    return str(listed), {"text": _start_of(path, encoding), "subjects": subjects}


def separate_repeated_ids(rows: Mapping[SplitName, list[Row]]) -> None:
    """Where each folder numbers its files from 1, the split's name goes in front of every id."""
    named = [(split, fields) for split, own in rows.items() for _, fields in own if "id" in fields]
    if len({fields["id"] for _, fields in named}) < len(named):
        for split, fields in named:
            fields["id"] = f"{split}-{fields['id']}"
