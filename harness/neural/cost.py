"""Tell the user early what a long run will take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harness.context import Context
from harness.documents import Document
from harness.neural.encoder import Encoder
from harness.neural.reader import SegmentReader

_PROBED_DOCUMENTS = 128
_LONG_SECONDS = 600


@dataclass(frozen=True)
class ReadingCost:
    """What it takes to read some documents, estimated from an even spread of them."""

    tokens_each: float
    pass_seconds: float  # One forward pass of the backbone over them all.
    uncached_seconds: float
    uncached_bytes: float
    product_seconds: float  # One multiplication in a matrix product, to price a head with.

    @classmethod
    def of(
        cls, documents: Sequence[Document], readers: Sequence[SegmentReader], encoder: Encoder
    ) -> ReadingCost:
        probe = documents[:: max(len(documents) // _PROBED_DOCUMENTS, 1)]
        tokens = missing_tokens = missing_bytes = 0
        for reader in readers:
            sequences = reader.sequences(probe)
            missing = reader.states.missing(sequences)
            tokens += sum(len(sequence.ids) for sequence in sequences)
            missing_tokens += sum(len(sequence.ids) for sequence in missing)
            missing_bytes += reader.states.bytes_for(missing)
        pace, scale = reader.states.pace(sequences), len(documents) / len(probe)
        token_seconds = pace * encoder.frozen_layers * scale
        return cls(
            tokens / len(probe),
            tokens * token_seconds,
            missing_tokens * token_seconds,
            missing_bytes * scale,
            pace / (12 * encoder.width**2),  # The multiplications of one token in one layer.
        )


def announce_cost(context: Context, seconds: float, cache_bytes: float, cheaper: str) -> None:
    """Log the estimate, and if it is long, how to get a `cheaper` run."""
    hours = seconds / 3600
    time = f"{hours:.0f} hours" if hours >= 2 else f"{max(seconds / 60, 1):.0f} min"
    advice = f" For less, use {cheaper}." if seconds > _LONG_SECONDS else ""
    context.log(
        f"Training should take about {time} and add {cache_bytes / 1e9:.1f} GB to the cache. "
        f"The final scoring comes on top.{advice}"
    )
