"""What the PECOS and Extreme Classification Repository layouts share.

Both have an official training and test split, number their labels by column, and have no
validation split.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.core.document_table import document_ids
from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.limits import bounded_lines, check_document
from harness.data.corpus import Corpus
from harness.data.examples import Examples
from harness.data.formats import jsonl
from harness.data.formats.rows import Example
from harness.data.layouts.filters import filtered_labels
from harness.data.names import SPLITS, SplitName
from harness.data.splitting.rules import SplitRule, fill_splits
from harness.data.splitting.samples import sample_rows
from harness.metrics.frequency import Propensity
from harness.system.progress import log

AMAZON = Propensity(a=0.6, b=2.6, counts_validation=True)
WIKIPEDIA = Propensity(a=0.5, b=0.4, counts_validation=True)
# The sets with constants of their own: by name, or by their number of labels if they were renamed.
_OWN_CONSTANTS = (
    (AMAZON, r"amazon(titles)?(131k|670k|13m|2m|3m)", (131_073, 670_091, 1_305_265, 2_812_281)),
    (WIKIPEDIA, r"wiki(pedia(large)?|titles)?500k|wikilshtc", (325_056, 501_070)),
)
# A larger validation split would only take training documents from the rare labels.
_LARGEST_VALIDATION = 5000
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # As the handler surrogateescape reads one.


@dataclass(frozen=True)
class OfficialSplits:
    """Each split is in the order of its file, with the ids that `document_id` gives."""

    splits: Mapping[SplitName, list[Example]]
    label_count: int | None = None
    label_names: Sequence[str] = ()

    @property
    def width(self) -> int | None:
        """The number of labels, from a header or else from the names."""
        return self.label_count or len(self.label_names) or None


def document_id(split: str, row: int) -> str:
    return f"{split}-{row + 1:08}"


def validation_size(train: int) -> int:
    return max(1, min(train // 10, _LARGEST_VALIDATION))


def propensity_of(name: str, label_count: int | None) -> Propensity:
    plain = re.sub(r"[^a-z0-9]", "", name.lower())
    for propensity, pattern, label_counts in _OWN_CONSTANTS:
        if re.search(pattern, plain) or label_count in label_counts:
            return propensity
    return Propensity(counts_validation=True)


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    """Only a line feed ends a line, since the line number is all that ties a text to its labels."""
    lines = damaged = sound = 0
    with jsonl.opened(path) as stream:
        codec = "utf-8-sig" if encoding == "utf-8" else encoding
        text = io.TextIOWrapper(stream, codec, "surrogateescape", "\n")
        for line in bounded_lines(text, str(path)):
            lines += 1
            if not line.isascii():
                line, bad_bytes = _BAD_BYTE.subn("\ufffd", line)
                damaged += bad_bytes > 0
                sound += bad_bytes == 0
            yield line.rstrip("\r\n")
    if damaged > max(sound, lines / 100):
        raise HarnessError(
            f"{damaged:,} of the {lines:,} lines of {path} are not {encoding}. Put its encoding in "
            "a dataset.yaml, such as 'encoding: latin-1'."
        )
    if damaged:
        log.warning("%d lines of %s have a damaged character, which is unknown.", damaged, path)


def without_blank_end(lines: Sequence[str], expected: int | None) -> Sequence[str]:
    """An editor may add empty lines, but an empty line within the count is a document or a name."""
    end = len(lines)
    while end > (expected or 0) and not lines[end - 1].strip():
        end -= 1
    return lines[:end]


def text_examples(
    split: str, path: Path, encoding: str, gold: Sequence[tuple[str, ...]], gold_name: str
) -> list[Example]:
    """The texts on the lines of `path`, each with the labels in the same row of `gold`."""
    texts = without_blank_end(list(text_lines(path, encoding)), len(gold))
    if len(texts) != len(gold):
        raise HarnessError(f"{path} has {len(texts):,} lines, and {gold_name} {len(gold):,} rows.")
    examples = []
    for row, (text, labels) in enumerate(zip(texts, gold, strict=True)):
        check_document(len(text), f"{path}, line {row + 1}")
        examples.append(Example(Document(document_id(split, row), body=text), labels))
    return examples


def official_corpus(
    official: OfficialSplits, folder: Path, encoding: str, rule: SplitRule | None = None
) -> Corpus:
    """Validation comes out of the training split, and the test split stays as it is."""
    splits, count = dict(official.splits), official.label_count
    if official.label_names and count not in (None, len(official.label_names)):
        raise HarnessError(
            f"{folder} has {count:,} labels, and {len(official.label_names):,} label names."
        )
    count = official.width
    for split, examples in splits.items():
        if not examples:
            raise HarnessError(f"{folder} has no {split} documents.")
        top = max(int(label) for example in examples for label in ("0", *example.labels))
        if count and official.label_names and top >= count:
            raise HarnessError(f"The {split} split of {folder} has the label {top}, of {count:,}.")
    excluded = {
        document_id(split, row): labels
        for split, examples in splits.items()
        for row, labels in filtered_labels(folder, split, len(examples), count, encoding).items()
    }
    tables = {split: Examples.of(examples) for split, examples in splits.items()}
    if rule and "validation" not in tables:
        tables = fill_splits(tables, rule)
    elif "validation" not in tables:
        train = tables["train"]
        rows = sample_rows(document_ids(train.documents), validation_size(len(train)))
        tables["train"] = train.take(np.delete(np.arange(len(train)), rows))
        tables["validation"] = train.take(rows)
        log.info("Taking %d validation documents out of the training split.", len(rows))
    evaluated = (id_ for split in SPLITS[1:] for id_ in document_ids(tables[split].documents))
    names = {str(n): name.strip() or str(n) for n, name in enumerate(official.label_names)}
    return Corpus(
        tables, names, excluded={i: sorted(excluded[i]) for i in evaluated if i in excluded}
    )
