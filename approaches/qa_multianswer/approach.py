"""Train the tagger on pairs that have an answer, and reach all labels through a router."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from pydantic import Field

from approaches.qa_multianswer.network import TokenClassifier
from approaches.qa_multianswer.router import Router, RouterConfig
from approaches.qa_multianswer.windows import Window, WindowBuilder
from harness import (
    NO_SCORE,
    Approach,
    Document,
    HarnessError,
    Question,
    Split,
    TaggedList,
    TextField,
    category_scores,
    gold_pairs,
    top_k,
)
from harness.neural import (
    Precision,
    TrainingConfig,
    announce_cost,
    load_tokenizer,
    load_trained,
    save_trained,
    train_epochs,
)


class QaConfig(TrainingConfig):
    fields: tuple[TextField, ...] = Field(default=("title",), min_length=1)
    max_length: int = Field(default=512, ge=16)
    max_title_tokens: int = Field(default=256, ge=1)
    trainable_layers: int = Field(default=1, ge=1)
    state_precision: Precision = "float32"
    router: RouterConfig = RouterConfig()


class QaMultianswer(Approach[QaConfig]):
    @classmethod
    def uses_backbone(cls, config: QaConfig) -> bool:
        return True

    def _build(self) -> None:
        config = self.config
        if not self.labels.lists:
            raise HarnessError("qa_multianswer needs a taxonomy. Name one in dataset.yaml.")
        self.network = TokenClassifier(
            self.context, config.trainable_layers, config.state_precision, config.mixed_precision
        )
        if config.max_length > (most := self.network.encoder.max_positions):
            raise HarnessError(f"This backbone reads {most} tokens at most. Lower max_length.")
        tokenizer = load_tokenizer(self.context.backbone)
        self.builder = WindowBuilder(tokenizer, config.max_length, config.max_title_tokens)

    def _windows(self, question: Question) -> list[Window]:
        text = question.document.join(self.config.fields)
        return self.builder.windows(text, question.choices)

    def fit(self, train: Split, validation: Split) -> None:
        self._build()
        if not any(document.join(self.config.fields) for document in train.documents):
            raise HarnessError(
                f"No training document has a {' or '.join(self.config.fields)}. Name another "
                "field: --set fields=[body] --set router.features.fields=[body]."
            )
        pairs = gold_pairs(train, self.labels)
        windows = [self._windows(pair.question) for pair in pairs]
        tags = [self.builder.list_tokens(p.question.choices).tags(p.answers) for p in pairs]
        training = [window for found in windows for window in found]
        held = [w for p in gold_pairs(validation, self.labels) for w in self._windows(p.question)]
        self.context.log_metrics(train_pairs=len(pairs), train_windows=len(training))
        self._announce_cost(training, held)
        self.network.states.prepare([window.sequence for window in training + held])
        self.router = Router.fit(self.config.router, train, self.labels, self.context.seed)

        def batch_losses(batch: np.ndarray) -> Iterator[torch.Tensor]:
            return self.network.losses(
                [window for pair in batch for window in windows[pair]],
                [window.labels(tags[pair]) for pair in batch for window in windows[pair]],
            )

        train_epochs(self.network, len(pairs), batch_losses, self.config, self.context)

    def _announce_cost(self, training: list[Window], held: list[Window]) -> None:
        states, frozen = self.network.states, self.network.encoder.frozen_layers
        pace = states.pace([window.sequence for window in training])
        missing = states.missing([window.sequence for window in training + held])
        # A training step costs about four forward passes.
        epoch = 4 * sum(map(len, training)) + sum(map(len, held))
        work = frozen * sum(len(sequence.ids) for sequence in missing)
        work += self.config.trainable_layers * self.config.epochs * epoch
        cheaper = "--backbone minilm-l6 or --recipe demo"
        announce_cost(self.context, pace * work, states.bytes_for(missing), cheaper)

    def tag(self, questions: Sequence[Question]) -> list[TaggedList]:
        windows = [self._windows(question) for question in questions]
        chances = iter(self.network.probabilities([w for found in windows for w in found]))
        return [
            TaggedList(
                self.builder.list_tokens(question.choices).offsets,
                np.concatenate([next(chances) for _ in found]),
            )
            for question, found in zip(questions, windows, strict=True)
        ]

    def score(self, documents: Sequence[Document]) -> np.ndarray:
        """The chance that a list holds an answer, times the tagger's chance for the category."""
        routed = self.router.probabilities(documents)
        best = top_k(routed, min(self.config.router.lists, len(self.labels.lists)))
        asked = [(row, number) for row, numbers in enumerate(best) for number in numbers]
        questions = [Question(documents[row], self.labels.lists[number]) for row, number in asked]
        columns_of = self.labels.category_column
        scores = np.full((len(documents), len(columns_of)), NO_SCORE, np.float32)
        for (row, number), tagged in zip(asked, self.tag(questions), strict=True):
            choices = self.labels.lists[number]
            columns = [columns_of[term.id] for term in choices.categories]
            found = routed[row, number] * category_scores(choices, tagged)
            scores[row, columns] = np.maximum(scores[row, columns], found)
        return scores[:, : len(self.labels)]

    def save(self, folder: Path) -> None:
        save_trained(self.network, folder / "tagger.safetensors")
        self.router.save(folder)

    def load(self, folder: Path) -> None:
        self._build()
        load_trained(self.network, folder / "tagger.safetensors")
        self.router = Router.load(self.config.router, folder)
