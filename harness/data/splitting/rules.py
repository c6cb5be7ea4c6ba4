"""Divide documents into splits by a seeded, stratified rule, or by their dates."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from harness.core.config import Config
from harness.core.errors import HarnessError
from harness.data.formats.rows import Example
from harness.data.names import SPLITS, SplitName
from harness.data.splitting.copies import copy_groups
from harness.data.splitting.dates import date_parts, first_dates, first_day, split_by_date


class SplitRule(Config):
    validation: float = Field(default=0.1, gt=0, lt=1)
    test: float = Field(default=0.1, gt=0, lt=1)
    seed: int = 0
    # A column of dates or years. The latest documents are then the test split.
    by: str | None = None
    # With `by`: the first date of a split, in place of its share.
    validation_from: str | None = None
    test_from: str | None = None

    @field_validator("validation_from", "test_from", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return value if value is None else str(value)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test must leave something to train on")
        if (self.validation_from or self.test_from) and not self.by:
            raise ValueError("validation_from and test_from need 'by', the column of dates")
        return self


def fill_splits(
    splits: Mapping[SplitName, list[Example]],
    rule: SplitRule,
    dates: Mapping[str, date] | None = None,
) -> dict[SplitName, list[Example]]:
    """Take each missing split out of the training documents."""
    shares: dict[SplitName, float] = {"validation": rule.validation, "test": rule.test}
    shares = {name: share for name, share in shares.items() if not splits.get(name)}
    if rule.by and not dates:
        raise HarnessError(f"These files have no columns, so they cannot be split by {rule.by!r}.")
    if dates:
        written = zip(SPLITS[1:], (rule.validation_from, rule.test_from), strict=True)
        given = {n: first_day(date_parts(cell, f"split.{n}_from")) for n, cell in written if cell}
        days = [dates[example.document.id] for example in splits["train"]]
        starts = first_dates(days, shares, given)
        return dict(splits) | split_by_date(splits["train"], dates, starts)
    return dict(splits) | _deal(
        splits["train"], {"train": 1 - sum(shares.values()), **shares}, rule.seed
    )


def _deal(
    examples: Sequence[Example], shares: Mapping[SplitName, float], seed: int
) -> dict[SplitName, list[Example]]:
    """Line documents up by their rarest label, and give each to the split furthest behind."""
    counts = Counter(label for example in examples for label in example.labels)
    copies = defaultdict(list)  # They stay together, or a test document could be trained on.
    ordered = sorted(examples, key=lambda example: example.document.id)
    for example, group in zip(ordered, copy_groups([e.document for e in ordered]), strict=True):
        copies[group].append(example)

    def drawn(text: str) -> bytes:
        return hashlib.sha256(ascii((seed, text)).encode()).digest()

    def place(example: Example) -> tuple[tuple[int, bytes], bytes]:
        rarest = min(((counts[name], drawn(name)) for name in example.labels), default=(0, b""))
        return rarest, drawn(example.document.id)

    dealt: dict[SplitName, list[Example]] = {name: [] for name in shares}
    # One text must not make up most of a split that is scored.
    largest = max(10, min(shares.values()) * len(examples) / 2)
    for same in sorted(copies.values(), key=lambda same: (len(same) <= largest, place(same[0]))):
        behind = min(shares, key=lambda name: len(dealt[name]) / shares[name])
        dealt[behind if len(same) <= largest else "train"] += same
    return dealt
