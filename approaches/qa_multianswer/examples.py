"""The questions that the tagger is trained on, with their answers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from approaches.qa_multianswer.candidates import candidate_questions
from approaches.qa_multianswer.config import QaConfig
from approaches.qa_multianswer.lists import AnswerCounts, ListQuery, log_odds
from approaches.qa_multianswer.router import Router
from harness import (
    NO_LABEL,
    NO_SCORE,
    Context,
    Document,
    LabelSpace,
    Split,
    gold_pairs,
    predictable_rows,
    round_robin_folds,
    score_sparsely,
    top_k,
)

_FOLDS = 3
Predictions = TypeVar("Predictions", np.ndarray, sparse.csr_array)


class TrainingExample(NamedTuple):
    query: ListQuery
    answers: np.ndarray

    def pick(self, places: np.ndarray) -> TrainingExample:
        return TrainingExample(self.query.pick(places), self.answers[places])


def tagger_rows(train: Split, config: QaConfig) -> np.ndarray:
    """An even spread of the training split, or of its later half if it is split by date."""
    rows = predictable_rows(train)
    count = min(config.tagger_documents or len(rows), len(rows))
    return rows[np.arange(count) * len(rows) // max(count, 1)]


def held_out_predictions(
    train: Split,
    rows: np.ndarray,
    fit_and_predict: Callable[[Split, Sequence[Document]], Predictions],
    fold_count: int | None = None,
) -> Predictions:
    """The predictions for these rows, in rising order, each from a model not trained on it."""
    fold_count = fold_count or math.ceil(_FOLDS * len(rows) / len(train))
    folds = list(round_robin_folds(train, min(fold_count, len(rows)), rows))
    parts = [fit_and_predict(fold.train, fold.held_out.documents) for fold in folds]
    is_sparse = sparse.issparse(parts[0])
    joined: Any = sparse.vstack(parts, "csr") if is_sparse else np.concatenate(parts)
    return joined[np.argsort(np.concatenate([fold.rows for fold in folds]))]


def list_examples(
    train: Split, rows: np.ndarray, counts: AnswerCounts, config: QaConfig, seed: int
) -> Iterator[TrainingExample]:
    """The lists that hold an answer, and then those that the router would wrongly ask."""
    labels = counts.labels
    if train.days is not None and len(rows):  # Their priors may count earlier documents only.
        earlier = np.flatnonzero(train.days < train.days[rows].min())
        counts = AnswerCounts.of(train.take(earlier), labels)
    for pair in gold_pairs(train.take(rows), labels):
        document, choices = pair.question.document, pair.question.choices
        counted = pair.answers if train.days is None else None
        yield TrainingExample(counts.ask(document, choices, config.prior, counted), pair.answers)
    if not config.hard_negatives:
        return

    def route(rest: Split, documents: Sequence[Document]) -> np.ndarray:
        return Router.fit(config.router, rest, labels, seed).probabilities(documents)

    probabilities = held_out_predictions(train, rows, route)
    probabilities[labels.lists_with_answers(train.gold[rows]).nonzero()] = NO_SCORE
    for row, numbers in zip(rows, top_k(probabilities, config.hard_negatives), strict=True):
        for number in numbers[numbers != NO_LABEL]:
            query = counts.ask(train.documents[row], labels.lists[number], config.prior)
            yield TrainingExample(query, np.zeros(len(query.shifts), bool))


def candidate_examples(
    train: Split,
    rows: np.ndarray,
    validation: Split,
    labels: LabelSpace,
    config: QaConfig,
    context: Context,
) -> tuple[list[TrainingExample], np.ndarray]:
    """Lists of candidates, and each rank's shift: with `prior`, its log-odds of being right."""
    candidates = config.candidates
    assert candidates is not None

    def rank(rest: Split, documents: Sequence[Document]) -> np.ndarray:
        source = candidates.create(context)
        source.fit(rest, validation)
        return top_k(score_sparsely(source, documents, candidates.top), candidates.top)

    ranked = held_out_predictions(train, rows, rank)
    right = [np.isin(r, train.columns_of(row)) for row, r in zip(rows, ranked, strict=True)]
    shifts = log_odds(np.sum(right, axis=0), np.sum(ranked != NO_LABEL, axis=0))
    shifts *= config.prior
    training_examples = [
        TrainingExample(query, np.isin(labels.list_columns(query.choices), train.columns_of(row)))
        for row, ranking in zip(rows, ranked, strict=True)
        for query in candidate_questions(train.documents[row], ranking, shifts, candidates, labels)
    ]
    return training_examples, shifts


def variants(
    example: TrainingExample, config: QaConfig, rng: np.random.Generator, *, may_cut: bool
) -> Iterator[TrainingExample]:
    """Variants of one example, each with its own sampled negatives and order."""
    for _ in range(max(config.training_orders, 1)):
        variant = example
        if may_cut and config.training_categories:
            variant = _cut(variant, config.training_categories, rng)
        if config.training_orders:
            variant = variant.pick(rng.permutation(len(variant.answers)))
        yield variant


def _cut(example: TrainingExample, count: int, rng: np.random.Generator) -> TrainingExample:
    wrong = np.flatnonzero(~example.answers)
    if len(wrong) <= count:
        return example
    kept = np.union1d(np.flatnonzero(example.answers), rng.choice(wrong, count, replace=False))
    query, answers = example.pick(kept)
    # Dropping wrong categories raises the odds of the rest. The tagger must not learn that.
    return TrainingExample(
        replace(query, shifts=query.shifts + math.log(len(wrong) / count)), answers
    )
