"""The static encoder: one table of vectors for subwords, terms and labels, and no transformer."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch import nn

from approaches.dual_encoder.config import StaticConfig
from approaches.dual_encoder.emphasis import feature_weights
from approaches.dual_encoder.encoder import PairEncoder
from approaches.dual_encoder.subwords import PretrainedVectors, SubwordCounter
from harness import Context, Document, HarnessError, Split, TextField
from harness.neural import EmbeddingTable, backbone_width
from harness.text import Tfidf, feature_blocks, unit_rows

_ROWS_AT_ONCE = 10_000


def _after_title(document: Document) -> str:
    """A header holds formalities, so it is the first to be cut off."""
    fields = [name for name in document.fields if name not in ("title", "header")]
    return document.join([*fields, "header"])


class StaticEncoder(PairEncoder):
    """The table's rows are the subwords, then the terms, then a free vector for each seen label."""

    def __init__(self, config: StaticConfig, context: Context) -> None:
        super().__init__()
        self._config, self._context = config, context
        self._blocks = feature_blocks(config.terms)
        self._counter = SubwordCounter.shared(context) if config.subwords else None
        self._width = config.width or backbone_width(context.backbone)
        if config.subwords and self._width > backbone_width(context.backbone):
            raise HarnessError("static.width cannot be more than the backbone's width.")

    @property
    def fields(self) -> Sequence[TextField]:
        return ["all"] if self._counter else self._tfidf.fields

    def prepare(self, train: Split) -> None:
        context, names = self._context, self._context.labels.names
        seen = np.flatnonzero(train.label_counts)
        # The table and the label vectors, each with a copy in a checkpoint or an index.
        context.require_memory(8 * self._width * (len(seen) + len(names)), "The label vectors")
        self._tfidf = Tfidf.fit(self._blocks, train.documents)
        counts, name_counts = self._subword_counts(train.documents), self._count(names)
        self._fit_subwords(counts[0] + counts[1], name_counts)
        self._documents = self._features(counts, train.documents)
        if self._config.emphasis:
            self._emphasise(train.gold)
            self._documents = self._features(counts, train.documents)
        name_features = self._features([name_counts], self._as_documents(names))
        free = sparse.eye_array(len(names), dtype=np.float32, format="csc")[:, seen]
        self._labels = sparse.hstack([name_features, free.tocsr()], format="csr")
        self.table = EmbeddingTable(self._first_vectors()).to(context.device)

    def _fit_subwords(self, counts: sparse.csr_array, name_counts: sparse.csr_array) -> None:
        frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
        self._subwords = np.union1d(np.flatnonzero(frequencies), name_counts.indices)
        self._trained_subwords = self._subwords
        ratios = (1 + counts.shape[0]) / (1 + frequencies[self._subwords])
        self._idf = 1 + np.log(ratios, dtype=np.float32)
        self._emphasis = np.ones_like(self._idf)

    def _emphasise(self, gold: sparse.csr_array) -> None:
        weights = feature_weights(self._documents, gold, float(self._config.emphasis))
        sizes = [len(self._subwords), *map(len, self._tfidf.idf)]
        self._emphasis, *of_blocks = np.split(weights, np.cumsum(sizes)[:-1])
        idf = [plain * own for plain, own in zip(self._tfidf.idf, of_blocks, strict=True)]
        self._tfidf = Tfidf(self._tfidf.blocks, self._tfidf.terms, idf)

    def _first_vectors(self) -> torch.Tensor:
        vectors = torch.zeros(self._labels.shape[1], self._width)
        subwords = len(self._subwords)
        if subwords:
            pretrained = PretrainedVectors(self._context, self._subwords, self._width)
            vectors[:subwords] = pretrained.of(self._subwords)
        generator = torch.Generator().manual_seed(self._context.seed)
        terms, free = (
            vectors[subwords : self._documents.shape[1]],
            vectors[self._documents.shape[1] :],
        )
        for rows, norm in ((terms, self._config.term_norm), (free, self._config.label_norm)):
            if norm:
                rows.normal_(std=float(norm) / math.sqrt(self._width), generator=generator)
        return vectors

    def _count(self, texts: Sequence[str]) -> sparse.csr_array:
        if self._counter is None:
            return sparse.csr_array((len(texts), 0), dtype=np.float32)
        return self._counter.counts(texts)

    def _subword_counts(self, documents: Sequence[Document]) -> list[sparse.csr_array]:
        """Of the title and of the rest, so that a long text does not outweigh its title."""
        if self._counter is None:
            return [sparse.csr_array((len(documents), 0), dtype=np.float32) for _ in range(2)]
        limit = self._config.max_characters
        titles = [document.title[:limit] for document in documents]
        return [self._count(titles), self._count([_after_title(d)[:limit] for d in documents])]

    def _as_documents(self, names: Sequence[str]) -> list[Document]:
        first = (block.fields[0] for block in self._blocks)
        fields = ["body" if field in ("all", "content") else field for field in first]
        return [Document.of_fields("", dict.fromkeys(fields, name)) for name in names]

    def _features(
        self, counts: Sequence[sparse.csr_array], documents: Sequence[Document]
    ) -> sparse.csr_array:
        weighted = [part[:, self._subwords] for part in counts]
        weights = self._idf * self._emphasis
        for part in weighted:
            part.data = (1 + np.log(part.data)) * weights[part.indices]
        parts = [sum(map(unit_rows, weighted[1:]), unit_rows(weighted[0]))]
        if blocks := self._blocks:
            length = math.hypot(*(block.weight for block in blocks))
            parts.append(self._tfidf.transform(documents) * np.float32(length))
        return sparse.hstack(parts, format="csr")

    def forward(self, rows: np.ndarray, columns: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        documents = self._documents[rows]
        kept = (torch.rand(documents.nnz) >= self._config.dropout).numpy()
        documents.data *= kept / np.float32(1 - self._config.dropout)
        documents.eliminate_zeros()
        documents.resize(len(rows), self._labels.shape[1])
        both = sparse.vstack([documents, self._labels[columns]], format="csr")
        vectors = nn.functional.normalize(self.table(both))
        document_vectors, label_vectors = vectors.split([len(rows), len(columns)])
        return document_vectors, label_vectors

    @torch.no_grad()
    def _vectors(self, features: sparse.csr_array) -> np.ndarray:
        vectors = self.table(features)
        return nn.functional.normalize(vectors, out=vectors).cpu().numpy()

    def training_vectors(self) -> Iterator[np.ndarray]:
        for start in range(0, self._documents.shape[0], _ROWS_AT_ONCE):
            yield self._vectors(self._documents[start : start + _ROWS_AT_ONCE])

    def release_training_inputs(self) -> None:
        # The free vectors live on in the label vectors.
        self.table = EmbeddingTable(self.table.vectors.detach()[: self._documents.shape[1]])
        del self._documents, self._labels

    def document_vectors(self, documents: Sequence[Document]) -> np.ndarray:
        return self._vectors(self._features(self._subword_counts(documents), documents))

    def label_vectors(self) -> np.ndarray:
        return self._vectors(self._labels)

    def name_vectors(self, names: Sequence[str]) -> np.ndarray:
        return self._vectors(self._features([self._count(names)], self._as_documents(names)))

    def able_to_read(self, names: Sequence[str]) -> StaticEncoder:
        added = np.setdiff1d(self._count(names).indices, self._subwords)
        if not len(added):
            return self
        wider, old, place = copy.copy(self), self.table.vectors.detach(), len(self._subwords)
        wider._modules = {}  # A shallow copy would share them.
        pretrained = PretrainedVectors(self._context, self._trained_subwords, self._width)
        rows = [old[:place], pretrained.of(added).to(old.device), old[place:]]
        wider.table = EmbeddingTable(torch.cat(rows))
        wider._subwords = np.append(self._subwords, added)
        wider._idf = np.pad(self._idf, (0, len(added)), "maximum")
        wider._emphasis = np.pad(self._emphasis, (0, len(added)), constant_values=1)
        return wider

    def save(self, folder: Path) -> None:
        self._tfidf.save(folder / "terms.npz")
        np.savez(folder / "subwords.npz", ids=self._subwords, idf=self._idf)
        if self._config.emphasis:
            np.save(folder / "emphasis.npy", self._emphasis)
        np.save(folder / "table.npy", self.table.vectors.detach().cpu().numpy())

    def load(self, folder: Path) -> None:
        self._tfidf = Tfidf.load(self._blocks, folder / "terms.npz")
        with np.load(folder / "subwords.npz") as stored:
            self._subwords, self._idf = stored["ids"], stored["idf"]
        self._emphasis = np.ones_like(self._idf)
        if self._config.emphasis:
            self._emphasis = np.load(folder / "emphasis.npy")
        self._trained_subwords = self._subwords
        vectors = torch.from_numpy(np.load(folder / "table.npy"))
        self.table = EmbeddingTable(vectors).to(self._context.device)
