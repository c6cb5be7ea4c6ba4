"""Find and read the splits of a corpus in a folder or a zip."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from harness.core.errors import HarnessError
from harness.core.limits import check_zip
from harness.data.formats import jsonl
from harness.data.formats.rows import Example, checked_labels, example_from, label_cell
from harness.data.names import FILE_STEMS, SPLITS, SplitName
from harness.system.progress import track


def split_files(folder: Path) -> dict[SplitName, Path]:
    """The file of each split that the folder has."""
    present = {path.name.lower(): path for path in sorted(folder.glob("*")) if path.is_file()}
    files = {}
    for split in SPLITS:
        names = [stem + suffix for stem in FILE_STEMS[split] for suffix in jsonl.SUFFIXES]
        matching = [present[name] for name in names if name in present]
        # An unpacked copy beside its packed original is the same split. Any other may not be.
        if len({tuple(path.name.lower().split(".")[:2]) for path in matching}) > 1:
            raise HarnessError(
                f"{folder} has both {matching[0].name} and {matching[-1].name}. Keep one."
            )
        if matching:
            files[split] = matching[0]
    return files


def read_splits(source: Path) -> dict[SplitName, list[Example]]:
    """Every split of a folder or a zip. A split that is not there is empty."""
    files = split_files(source) if source.is_dir() else {}
    splits = {}
    for split in SPLITS:
        if source.is_dir():
            rows = jsonl.read_lines(files[split]) if split in files else iter(())
        else:
            rows = _zip_rows(source, split)
        splits[split] = [
            example_from(row, checked_labels(label_cell(row), row[0]))
            for row in track(rows, f"Reading {split}")
        ]
    return splits


def _zip_rows(path: Path, split: SplitName) -> Iterator[jsonl.Row]:
    """Both official layouts: `<split>.jsonl`, and `<split>/<id>.json`."""
    try:
        check_zip(path)
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                member, place = PurePosixPath(name), f"{name} in {path}"
                if "__MACOSX" in member.parts or member.name.startswith("."):
                    continue
                if member.suffix == ".jsonl" and member.stem in FILE_STEMS[split]:
                    with archive.open(name) as stream:
                        yield from jsonl.parse_lines(stream, place)
                elif member.suffix == ".json" and member.parent.name in FILE_STEMS[split]:
                    yield jsonl.parse_object(archive.read(name), place)
    except jsonl.DAMAGED_FILE as error:
        raise HarnessError(f"Cannot read {path}: {error}. It may be cut short.") from None
