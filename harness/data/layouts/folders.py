"""What a user's folder holds: a file for each split, or one of the published layouts."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from harness.core.errors import HarnessError
from harness.data.description import DatasetSettings
from harness.data.formats import corpus_files, registry
from harness.data.formats.known.libsvm import LibSvm
from harness.data.formats.sparse_format import header_of
from harness.data.formats.tables import plain_suffix
from harness.data.layouts import annif, pecos, repository
from harness.data.layouts.official import OfficialSplits
from harness.data.names import SPLITS, SplitName


def split_files(folder: Path, settings: DatasetSettings) -> dict[SplitName, Path]:
    """The file of each split, or its folder of texts."""
    files: dict[SplitName, Path] = {"train": folder / settings.file} if settings.file else {}
    for suffixes in registry.suffix_groups():
        files = files or corpus_files.split_files(folder, suffixes)
    if not settings.file and len(files) < len(SPLITS):
        folders = annif.split_folders(folder)
        files = folders | files if "test" not in files else files
    if absent := [path for path in files.values() if not path.exists()]:
        raise HarnessError(f"There is no file {absent[0]}.")
    return {name: path for name, path in files.items() if name not in settings.ignore_splits}


def annif_vocabulary(
    folder: Path, files: Mapping[SplitName, Path], settings: DatasetSettings
) -> Path | None:
    if not files or settings.file or settings.taxonomy or "labels" in settings.model_fields_set:
        return None
    return annif.vocabulary_in(folder, settings.encoding)


def official_splits(
    folder: Path, files: Mapping[SplitName, Path], settings: DatasetSettings
) -> OfficialSplits | None:
    encoding = settings.encoding
    if files:
        paths = [
            files[name] for name in ("train", "test") if name in files and files[name].is_file()
        ]
        is_text = len(paths) == 2 and plain_suffix(paths[0]) in LibSvm.suffixes
        is_official = is_text and header_of(paths[0], encoding)
        return repository.read_combined(files, encoding) if is_official else None
    read = pecos.read if pecos.is_in(folder) else repository.reader_for(folder)
    if read and (settings.ignore_splits or settings.columns):
        raise HarnessError(f"{folder} has a fixed layout. Remove 'ignore_splits' and 'columns'.")
    return read(folder, encoding) if read else None
