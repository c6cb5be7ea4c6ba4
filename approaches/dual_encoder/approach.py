"""Fit an encoder, and score a document by searching the label vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from approaches.dual_encoder.choice import choose_settings
from approaches.dual_encoder.config import DualEncoderConfig
from approaches.dual_encoder.encoder import PairEncoder
from approaches.dual_encoder.scoring import TrainedScorer
from approaches.dual_encoder.static import StaticEncoder
from approaches.dual_encoder.training import Trainer
from approaches.dual_encoder.transformer import TransformerEncoder
from approaches.dual_encoder.zero_shot import ZeroShotScorer
from harness import (
    ApproachInfo,
    ChoosingApproach,
    Document,
    LabelSpace,
    Search,
    Split,
    TextField,
    score_sparsely,
)

SEARCH_SPACE = {
    "learning_rate": Search(low=0.05, high=0.8, log=True),
    "scale": Search(low=10, high=40, log=True),
    "prior": Search(low=0, high=1),
    "margin": Search(low=0, high=5),
    "static.dropout": Search(low=0, high=0.4),
}
_Scorer = Callable[[Sequence[Document]], sparse.csr_array]


class DualEncoder(ChoosingApproach[DualEncoderConfig]):
    info = ApproachInfo(
        version="1",
        paradigm="dual encoder",
        implementation="xmc-harness",
        reads_label_names=True,
        search_space=SEARCH_SPACE,
        documents_per_batch=5000,  # A word is looked up once in each batch.
    )

    encoder: PairEncoder
    label_counts: np.ndarray
    label_vectors: np.ndarray
    # None while the encoder is still being trained.
    _scorer: _Scorer | None = None

    @classmethod
    def uses_backbone(cls, config: DualEncoderConfig) -> bool:
        return config.encoder != "static" or config.static.subwords

    @classmethod
    def uses_embedding_style(cls, config: DualEncoderConfig) -> bool:
        return config.encoder != "static"

    @classmethod
    def trains_nothing(cls, config: DualEncoderConfig) -> bool:
        return config.encoder == "zero-shot"

    def fields_read(self) -> Sequence[TextField]:
        return self.encoder.fields

    def amount_read(self) -> str:
        config = self.config
        if config.encoder != "static":
            return f"the first {config.transformer.max_tokens} tokens"
        parts = ["all the text as words"] if config.static.terms else []
        if config.static.subwords:
            parts.append(f"the first {config.static.max_characters:,} characters as subwords")
        return ", and ".join(parts)

    def scores_per_document(self) -> int:
        if self.trains_nothing(self.config):  # Each span has a vector and labels of its own.
            settings = self.config.zero_shot
            return self.config.index.top + 200 * settings.max_words * len(settings.span_words)
        return min(len(self.labels), self.config.index.top + self.config.index.top_unseen)

    def _new_encoder(self) -> PairEncoder:
        if self.config.encoder == "static":
            return StaticEncoder(self.config.static, self.context)
        return TransformerEncoder(self.config, self.context)

    def choose(self, train: Split, validation: Split) -> dict[str, Any]:
        return choose_settings(self.config, train, validation, self.context, self._trial)

    def _trial(
        self, config: DualEncoderConfig, train: Split, documents: Sequence[Document]
    ) -> sparse.csr_array:
        # Its epochs are neither recorded nor kept in the run's checkpoint.
        context = replace(self.context, on_epoch=None, checkpoint=None, is_nested=True)
        model = DualEncoder(config.model_copy(update={"keep": "last"}), context)
        model._train(train)
        return score_sparsely(model, documents)

    def fit(self, train: Split, validation: Split) -> None:
        super().fit(train, validation)
        self._train(train)

    def _train(self, train: Split) -> None:
        self.encoder, self._scorer = self._new_encoder(), None
        if self.trains_nothing(self.config):
            self._set_labels(self.encoder.label_vectors(), np.zeros(len(self.labels), int))
            return
        self.label_counts = train.label_counts
        self.encoder.prepare(train)
        Trainer(self.encoder, train, self.config, self.context).fit()
        self._set_labels(self.encoder.label_vectors(), train.label_counts)
        self.encoder.release_training_inputs()

    def _set_labels(self, vectors: np.ndarray, counts: np.ndarray) -> None:
        self.label_vectors, self.label_counts = vectors, counts
        self._scorer = self._new_scorer(vectors)

    def _new_scorer(self, vectors: np.ndarray) -> _Scorer:
        config, encoder, counts = self.config, self.encoder, self.label_counts
        if self.trains_nothing(config):
            assert isinstance(encoder, TransformerEncoder)
            return ZeroShotScorer(encoder, vectors, config, self.context).score
        return TrainedScorer(encoder, vectors, counts, config, self.context).score

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        return (self._scorer or self._new_scorer(self.encoder.label_vectors()))(documents)

    def with_labels(self, labels: LabelSpace) -> DualEncoder:
        extended = DualEncoder(self.config, replace(self.context, labels=labels))
        extended.choices = self.choices
        known = labels.columns_of(self.labels.ids)
        added = np.setdiff1d(np.arange(len(labels)), known)
        vectors = np.empty((len(labels), self.label_vectors.shape[1]), np.float32)
        counts = np.zeros(len(labels), int)
        vectors[known], counts[known] = self.label_vectors, self.label_counts
        extended.encoder = self.encoder
        if names := labels.names_at(added):
            extended.encoder = self.encoder.able_to_read(names)
            vectors[added] = extended.encoder.name_vectors(names)
        extended._set_labels(vectors, counts)
        return extended

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.encoder.save(folder)
        np.savez(folder / "labels.npz", vectors=self.label_vectors, counts=self.label_counts)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.encoder = self._new_encoder()
        self.encoder.load(folder)
        with np.load(folder / "labels.npz") as stored:
            self._set_labels(stored["vectors"], stored["counts"])
