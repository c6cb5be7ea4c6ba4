"""Find or download EURLEX57K."""

from __future__ import annotations

import os
from pathlib import Path

from harness.core.errors import HarnessError
from harness.data.corpus import Corpus
from harness.data.corpus_cache import cached_corpus
from harness.data.readers.corpus_files import read_splits, split_files
from harness.system.downloads import download
from harness.system.locations import data_folder

URL = "https://archive.org/download/EURLEX57K/dataset.zip"
SHA256 = "dc6830ce8ea49aea049989c4a8253b12d0fb3665fc336d830cb07b9bd28c0f92"
SIZES = {"train": 45_000, "validation": 6_000, "test": 6_000}
FINGERPRINT = "c7453d99c1f89be6"


def load_eurlex57k() -> Corpus:
    folder = data_folder() / "eurlex57k"
    if source := _local_source(folder):
        return _checked(source)
    try:
        checksum = os.environ.get("HARNESS_EURLEX57K_SHA256") or SHA256
        url = os.environ.get("HARNESS_EURLEX57K_URL") or URL
        archive = download(url, folder / "dataset.zip", f"sha256:{checksum}")
    except HarnessError as error:
        raise HarnessError(
            f"EURLEX57K is not in {folder}. {error} Put dataset.zip there yourself, set "
            "HARNESS_DATA to a folder that holds eurlex57k/, or try --dataset demo."
        ) from None
    try:
        return _checked(archive)
    except HarnessError:
        archive.unlink()  # So that the next try downloads again.
        raise


def _local_source(folder: Path) -> Path | None:
    files = split_files(folder)
    archives = [path for n in ("dataset.zip", "datasets.zip") if (path := folder / n).is_file()]
    if archives and len(files) < len(SIZES):
        return archives[0]
    return folder if files else None


def _checked(source: Path) -> Corpus:
    files = list(split_files(source).values()) if source.is_dir() else [source]
    corpus = cached_corpus(files, lambda: Corpus.of(read_splits(source)))
    sizes = {name: len(examples) for name, examples in corpus.splits.items()}
    if sizes != SIZES:
        expected, actual = (" / ".join(f"{n:,}" for n in s.values()) for s in (SIZES, sizes))
        raise HarnessError(
            f"{source} is not the whole of EURLEX57K: expected {expected} acts in train / dev / "
            f"test, found {actual}. Without these files the next run downloads a whole copy. To "
            "use a part on purpose, pass its folder to --dataset."
        )
    return corpus
