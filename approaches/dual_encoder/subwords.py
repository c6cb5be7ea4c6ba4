"""The backbone's subwords as TF-IDF features, and their pretrained vectors."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse

from harness import Context
from harness.neural import load_encoder, load_tokenizer

_WORDS_AT_ONCE = 100_000
_WORDS_KEPT = 500_000

_in_use: WeakValueDictionary[tuple[Path, str], SubwordCounter] = WeakValueDictionary()


class SubwordCounter:
    def __init__(self, context: Context) -> None:
        tokenizer = load_tokenizer(context.backbone)
        self.size, self._special = len(tokenizer), tokenizer.all_special_ids
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # A "[SEP]" in a document stays text.
        self._known: dict[str, tuple[int, ...]] = {}

    @classmethod
    def shared(cls, context: Context) -> SubwordCounter:
        """One that is still in use, if any. The encoders of several folds read the same words."""
        key = context.backbone.folder, context.backbone.revision
        if (counter := _in_use.get(key)) is None:
            counter = _in_use[key] = cls(context)
        return counter

    def counts(self, texts: Sequence[str]) -> sparse.csr_array:
        """Texts by token ids. Each distinct word is tokenized only once."""
        # Half of a surrogate pair, which JSON can hold, is not valid in Arrow.
        encoded = pa.array((text.encode(errors="replace") for text in texts), pa.large_string())
        split = pc.utf8_split_whitespace(encoded)
        words = split.values.dictionary_encode()
        word_counts = _counts(
            words.indices.to_numpy(), split.offsets.to_numpy(), len(words.dictionary)
        )
        tokens = [
            self._tokens_of(words.dictionary.slice(start, _WORDS_AT_ONCE).to_pylist())
            for start in range(0, len(words.dictionary) + 1, _WORDS_AT_ONCE)
        ]
        return word_counts @ sparse.vstack(tokens, format="csr")

    def _tokens_of(self, words: Sequence[str]) -> sparse.csr_array:
        # Byte-level tokenizers mark the start of a word by the space before it.
        new = [word for word in words if word not in self._known]
        spaced = [f" {word}" if word else "" for word in new]
        encoded = self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        found = {word: tuple(own.ids) for word, own in zip(new, encoded, strict=True)}
        ids = [found[word] if word in found else self._known[word] for word in words]
        if len(self._known) < _WORDS_KEPT:
            self._known |= found
        flat = np.fromiter(chain.from_iterable(ids), np.int32)
        counts = _counts(flat, np.cumsum([0, *map(len, ids)]), self.size)
        counts.data[np.isin(flat, self._special)] = 0  # "Unknown" says nothing about a word.
        return counts


def _counts(columns: np.ndarray, pointers: np.ndarray, width: int) -> sparse.csr_array:
    entries = np.ones(len(columns), np.float32), columns.astype(np.int32), pointers.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(pointers) - 1, width))


class PretrainedVectors:
    """The backbone's input embeddings, whitened over the tokens in `use` and scaled to length 1."""

    def __init__(self, context: Context, use: np.ndarray, width: int) -> None:
        self._table = load_encoder(context.backbone).get_input_embeddings().weight.detach()
        self._mean = self._table[use].mean(0)
        centred = (self._table[use] - self._mean).double()
        variances, directions = torch.linalg.eigh(centred.T @ centred / max(len(use), 1))
        # A few directions hold most of the variance, and would decide every cosine.
        smoothed = variances.clamp(0) + 0.05 * variances.mean().clamp(1e-12)
        self._projection = (directions / smoothed.sqrt()).flip(1)[:, :width].float()

    def of(self, ids: np.ndarray) -> torch.Tensor:
        return torch.nn.functional.normalize((self._table[ids] - self._mean) @ self._projection)
