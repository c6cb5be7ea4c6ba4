"""Which files of a folder are its splits: train.csv, NAME-train.tsv, training-data.txt and kin."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.core.errors import HarnessError
from harness.data.formats.tables import plain_suffix
from harness.data.layouts.filters import FILTER_FILES
from harness.data.names import FILE_STEMS, SPLITS, SplitName

_PLAIN_WORDS = {stem: split for split in SPLITS for stem in FILE_STEMS[split]}
_SPLIT_OF: dict[str, SplitName] = {
    **_PLAIN_WORDS,
    "training": "train",
    "development": "validation",
    "testing": "test",
}
_WORD = re.compile(rf"(?<![^\W_])(?:{'|'.join(_SPLIT_OF)})(?=(?:set|data)?(?![^\W\d_]))")
_PACKING = re.compile(r"\.(?:gz|bz2|xz)$")


class SplitFile(NamedTuple):
    path: Path
    split: SplitName
    is_plain: bool  # Its name is the split's and a suffix.
    rest: str  # What its name has beside the split's and the suffix.
    group: int  # Of its suffix.


def candidates_in(folder: Path, suffix_groups: Sequence[Sequence[str]]) -> list[SplitFile]:
    """The files that are named after a split. Of a packed and an unpacked copy, the second."""
    groups = {suffix: group for group, own in enumerate(suffix_groups) for suffix in own}
    found: dict[str, SplitFile] = {}
    for path in sorted(folder.glob("[!.~]*")):
        name = _PACKING.sub("", path.name.lower())
        # In fastText's cooking.train, the split stands in the suffix's place.
        suffix = plain_suffix(path)
        stem = name.removesuffix(suffix)
        words = list(_WORD.finditer(stem))
        if words and suffix in groups and path.is_file() and name not in FILTER_FILES:
            word = words[-1]  # So test-run-train.csv holds training documents.
            rest = f"{stem[: word.start()]}*{stem[word.end() :]}"
            file = SplitFile(path, _SPLIT_OF[word[0]], stem in _PLAIN_WORDS, rest, groups[suffix])
            found.setdefault(name, file)
    return list(found.values())


def belonging_together(candidates: Sequence[SplitFile]) -> dict[SplitName, Path]:
    """The training file, or else the test file, and those that are named like it."""
    if not candidates:
        return {}
    order = ("train", "test", "validation")
    lead = min(
        candidates, key=lambda file: (order.index(file.split), not file.is_plain, file.group)
    )
    kin = [file for file in candidates if file.group == lead.group]
    alike = [file for file in kin if file.rest == lead.rest]
    # Where no test file is named like train-2019.csv, test-2020.csv goes with it.
    is_loose = not lead.is_plain and all(file.split != "test" for file in alike)
    files = {}
    for split in SPLITS:
        has_rivals = split == lead.split and not lead.is_plain
        own = [file for file in (kin if is_loose or has_rivals else alike) if file.split == split]
        own = [file for file in own if file.is_plain] or own
        if len(own) > 1:
            raise HarnessError(
                f"{lead.path.parent} has both {own[0].path.name} and {own[-1].path.name}. Keep "
                "one, or give each set of splits a folder."
            )
        if own:
            files[split] = own[0].path
    return files
