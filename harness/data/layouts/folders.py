"""What a user's folder holds: a file for each split, or one of the published layouts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from harness.core.errors import HarnessError
from harness.data.description import DatasetSettings
from harness.data.formats import registry
from harness.data.formats.header import NoDocumentsError
from harness.data.formats.known.libsvm import LibSvm
from harness.data.formats.rows import LABEL_KEYS, OTHER_BODY_KEYS
from harness.data.formats.sparse_format import header_of
from harness.data.formats.tables import plain_suffix
from harness.data.layouts import annif, pecos, repository
from harness.data.layouts.official import OfficialSplits
from harness.data.layouts.split_names import SplitFile, belonging_together, candidates_in
from harness.data.names import SplitName
from harness.system.progress import log


def split_files(folder: Path, settings: DatasetSettings) -> dict[SplitName, Path]:
    """The file of each split, or its folder of texts."""
    if settings.file:
        if not (path := folder / settings.file).exists():
            raise HarnessError(f"There is no file {path}.")
        return {"train": path}
    candidates = candidates_in(folder, registry.suffix_groups())
    plain = [file for file in candidates if file.is_plain]
    has_test = any(file.split == "test" for file in plain)
    folders = {} if has_test else annif.split_folders(folder, settings.encoding)
    if "train" in folders or _fixed_reader(folder, settings.encoding):
        candidates = plain
    if len(candidates) > 1:
        candidates = _without_strays(candidates, settings)
    files = folders | belonging_together(candidates)
    for file in () if settings.split else candidates:
        if file.split not in (*files, *settings.ignore_splits):
            raise HarnessError(
                f"{file.path} may be the {file.split} split, but is not named like "
                f"{next(iter(files.values())).name}. Rename it, or have that split taken from "
                "train with 'split: {}' in a dataset.yaml."
            )
    return {name: path for name, path in files.items() if name not in settings.ignore_splits}


def _without_strays(candidates: list[SplitFile], settings: DatasetSettings) -> list[SplitFile]:
    """Notes and logs can have a split's word in their names, as train_log.csv has."""
    alike = Counter((file.rest, file.group) for file in candidates)
    taken = {file.split for file in candidates if file.is_plain}
    lone = [f for f in candidates if f.split not in taken and alike[f.rest, f.group] == 1]
    strays = [file for file in lone if _has_no_documents(file.path, settings)]
    if len(strays) == len(candidates):  # Then reading them says what they lack.
        return candidates
    for file in strays:
        log.info("%s holds no documents, and is not read.", file.path)
    return [file for file in candidates if file not in strays]


def _has_no_documents(path: Path, settings: DatasetSettings) -> bool:
    """A damaged file may have held some."""
    file = settings.corpus_file(path)
    texts = {*file.columns, *OTHER_BODY_KEYS} - {"id", *LABEL_KEYS}
    try:
        is_table = registry.format_name(file, settings.format) == "table"
        return is_table and not file.has_label_column and file.keys.isdisjoint(texts)
    except HarnessError as error:
        return isinstance(error, NoDocumentsError) and not settings.format


def _fixed_reader(folder: Path, encoding: str) -> Callable[[Path, str], OfficialSplits] | None:
    return pecos.read if pecos.is_in(folder) else repository.reader_for(folder, encoding)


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
    read = _fixed_reader(folder, encoding)
    if read and (settings.ignore_splits or settings.columns):
        raise HarnessError(f"{folder} has a fixed layout. Remove 'ignore_splits' and 'columns'.")
    return read(folder, encoding) if read else None
