"""The optional protocol by which an approach says why it gave a label its score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from harness.core.documents import TEXT_FIELDS, Document


class Span(NamedTuple):
    """Characters `start` to `end` of one text, and how much they counted."""

    source: str  # A field of the document, or a key of the explanation's `texts`.
    start: int
    end: int
    weight: float


class Explanation(NamedTuple):
    label: str
    method: str
    spans: list[Span]
    # The texts that the spans point into, exactly as they were given or asked.
    texts: dict[str, str]

    def text_of(self, span: Span) -> str:
        return self.texts[span.source][span.start : span.end]

    def strongest(self, count: int = 5) -> list[str]:
        """The words that counted most, each with the weight of all its pieces and repeats."""
        weights: defaultdict[str, float] = defaultdict(float)
        for span in self.spans:
            text, start, end = self.texts[span.source], span.start, span.end
            while start > 0 and text[start - 1 : start + 1].isalnum():
                start -= 1
            while end < len(text) and text[end - 1 : end + 1].isalnum():
                end += 1
            weights[text[start:end]] += span.weight
        return sorted(weights, key=lambda word: -weights[word])[:count]

    def to_json(self) -> dict[str, Any]:
        spans = [span._asdict() | {"text": self.text_of(span)} for span in self.spans]
        texts = {name: text for name, text in self.texts.items() if name not in TEXT_FIELDS}
        return {"method": self.method, "spans": spans} | ({"texts": texts} if texts else {})


@runtime_checkable
class Explainer(Protocol):
    # The first is the default.
    explanation_methods: tuple[str, ...]

    def explain(self, document: Document, columns: Sequence[int], method: str) -> list[Explanation]:
        """One explanation for each of these labels."""
        ...
