"""Divide documents into splits by a seeded, stratified rule."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import Field, model_validator

from harness.core.config import Config
from harness.data.names import SplitName
from harness.data.readers.rows import Example


class SplitRule(Config):
    validation: float = Field(default=0.1, gt=0, lt=1)
    test: float = Field(default=0.1, gt=0, lt=1)
    seed: int = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test must leave something to train on")
        return self


def fill_splits(
    splits: Mapping[SplitName, list[Example]], rule: SplitRule
) -> dict[SplitName, list[Example]]:
    """Take each missing split out of the training documents."""
    shares: dict[SplitName, float] = {"validation": rule.validation, "test": rule.test}
    shares = {name: share for name, share in shares.items() if not splits.get(name)}
    return dict(splits) | _deal(
        splits["train"], {"train": 1 - sum(shares.values()), **shares}, rule.seed
    )


def _deal(
    examples: Sequence[Example], shares: Mapping[SplitName, float], seed: int
) -> dict[SplitName, list[Example]]:
    """Line documents up by their rarest label, and give each to the split furthest behind."""
    counts = Counter(label for example in examples for label in example.labels)
    copies = defaultdict(list)  # They stay together, or a test document could be trained on.
    for example in sorted(examples, key=lambda example: example.document.id):
        copies[example.document.text, example.document.features].append(example)

    def drawn(text: str) -> bytes:
        return hashlib.sha256(ascii((seed, text)).encode()).digest()

    def place(example: Example) -> tuple[tuple[int, bytes], bytes]:
        rarest = min(((counts[name], drawn(name)) for name in example.labels), default=(0, b""))
        return rarest, drawn(example.document.id)

    dealt: dict[SplitName, list[Example]] = {name: [] for name in shares}
    for same in sorted(copies.values(), key=lambda same: place(same[0])):
        dealt[min(shares, key=lambda name: len(dealt[name]) / shares[name])] += same
    return dealt
