"""The tagger as a correction to the logits of its candidates' source."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from approaches.qa_multianswer.calibration import Calibration
from approaches.qa_multianswer.candidates import candidate_questions
from approaches.qa_multianswer.config import CandidatesConfig, ResidualConfig
from approaches.qa_multianswer.examples import TrainingExample, held_out_predictions
from approaches.qa_multianswer.lists import ListQuery
from approaches.qa_multianswer.tagger import ListTagger
from harness import (
    NO_CATEGORY,
    NO_SCORE,
    Approach,
    Context,
    Document,
    LabelSpace,
    Question,
    Split,
    TaggedList,
    best_scores,
    gold_pairs,
    ranked_places,
    score_sparsely,
    scored_entries,
    scores_at,
    top_k,
)

_KEPT_SCORES = 200
_WEIGHTS = np.linspace(0, 1, 21)


def out_of_fold_scores(
    train: Split, rows: np.ndarray, validation: Split, config: CandidatesConfig, context: Context
) -> sparse.csr_array:
    """The source's scores for these rows, in rising order, each from a model not trained on it."""
    assert config.residual is not None
    folds = min(config.residual.folds, len(rows))

    def score(rest: Split, documents: Sequence[Document]) -> sparse.csr_array:
        source = config.create(context)
        source.fit(rest, validation)
        return score_sparsely(source, documents, _KEPT_SCORES)

    def compute() -> sparse.csr_array:
        return held_out_predictions(train, rows, score, folds)

    source = config.model_dump(mode="json", include={"approach", "config", "version"})
    key = [source, folds, rows.tolist(), train.fingerprint, validation.fingerprint]
    return context.cached(
        "first-stage", key, compute, lambda s, path: sparse.save_npz(path, s), sparse.load_npz
    )


@dataclass(frozen=True)
class Residual:
    """Asks the tagger only where the first stage is unsure. Elsewhere that stage's answer stands.

    A category of a list that is known to hold an answer is more often right than any label with
    the same score, so lists have a calibration of their own.
    """

    config: CandidatesConfig
    labels: LabelSpace
    of_candidates: Calibration
    of_lists: Calibration

    @property
    def _settings(self) -> ResidualConfig:
        assert self.config.residual is not None
        return self.config.residual

    @classmethod
    def fit(
        cls, scores: sparse.csr_array, split: Split, config: CandidatesConfig, labels: LabelSpace
    ) -> Residual:
        rows, columns, values = scored_entries(best_scores(scores, 2 * config.top))
        is_right = scores_at(split.gold, rows, columns, 0)
        listed = labels.lists_with_answers(split.gold) @ labels.list_labels
        in_lists = scores_at(listed, rows, columns, 0) > 0
        of_lists = Calibration.fit(values[in_lists], is_right[in_lists])
        return cls(config, labels, Calibration.fit(values, is_right), of_lists)

    def _unsure(self, logits: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.abs(logits) <= -logit(self._settings.sure_within))

    def candidate_queries(
        self, documents: Sequence[Document], scores: sparse.csr_array
    ) -> Iterator[tuple[int, ListQuery]]:
        """The questions of the open protocol, each with its document's row."""
        best = top_k(scores, self.config.top)
        rows, columns, ranks = ranked_places(best)
        logits = np.full(best.shape, NO_SCORE, np.float32)
        logits[rows, ranks] = self.of_candidates.logits(scores_at(scores, rows, columns))
        for row, document in enumerate(documents):
            asked = self._unsure(logits[row])
            for query in candidate_questions(
                document, best[row, asked], logits[row, asked], self.config, self.labels
            ):
                yield row, query

    def _whole_lists(
        self, questions: Sequence[Question], rows: Sequence[int], scores: sparse.csr_array
    ) -> list[ListQuery]:
        """Each question with the first stage's logits. `rows` are its documents' in `scores`."""
        if not questions:
            return []
        of_lists = [self.labels.list_columns(question.choices) for question in questions]
        columns, sizes = np.concatenate(of_lists), [len(own) for own in of_lists]
        is_label, values = columns < len(self.labels), np.full(len(columns), NO_SCORE)
        values[is_label] = scores_at(scores, np.repeat(rows, sizes)[is_label], columns[is_label])
        logits = np.split(self.of_lists.logits(values).astype(np.float32), np.cumsum(sizes)[:-1])
        return [
            ListQuery(question.document, question.choices, own)
            for question, own in zip(questions, logits, strict=True)
        ]

    def candidate_examples(self, split: Split, scores: sparse.csr_array) -> list[TrainingExample]:
        return [
            TrainingExample(q, np.isin(self.labels.list_columns(q.choices), split.columns_of(row)))
            for row, q in self.candidate_queries(split.documents, scores)
        ]

    def list_examples(self, split: Split, scores: sparse.csr_array) -> Iterator[TrainingExample]:
        every = self._settings.lists_every
        pairs = [pair for pair in gold_pairs(split, self.labels) if pair.row % every == 0]
        lists = self._whole_lists([p.question for p in pairs], [p.row for p in pairs], scores)
        for pair, whole in zip(pairs, lists, strict=True):
            if len(asked := self._unsure(whole.shifts)):
                yield TrainingExample(whole, pair.answers).pick(asked)

    def choose_weight(self, tagger: ListTagger, source: Approach[Any], validation: Split) -> float:
        """The share of the correction with the lowest validation loss. 0 is the first stage."""
        count = min(self._settings.validation_documents, len(validation))
        sample = validation.take(np.arange(count) * len(validation) // max(count, 1))
        examples = self.candidate_examples(sample, score_sparsely(source, sample.documents))
        if not examples:
            return 0
        probabilities = np.concatenate(tagger.category_scores([e.query for e in examples]))
        shifts = np.concatenate([example.query.shifts for example in examples])
        signs = np.where(np.concatenate([example.answers for example in examples]), 1, -1)
        corrections = logit(probabilities.clip(1e-6, 1 - 1e-6)) - shifts
        losses = [np.logaddexp(0, -signs * (shifts + w * corrections)).sum() for w in _WEIGHTS]
        return float(_WEIGHTS[np.argmin(losses)])

    def tag(
        self, tagger: ListTagger, source: Approach[Any], questions: Sequence[Question]
    ) -> list[TaggedList]:
        documents = list(dict.fromkeys(question.document for question in questions))
        row_of = {document: row for row, document in enumerate(documents)}
        scores = score_sparsely(source, documents)
        lists = self._whole_lists(questions, [row_of[q.document] for q in questions], scores)
        asked = [self._unsure(query.shifts) for query in lists]
        cut = [query.pick(own) for query, own in zip(lists, asked, strict=True) if len(own)]
        answers, tagged = iter(tagger.category_scores(cut)), []
        for query, places in zip(lists, asked, strict=True):
            probabilities = expit(query.shifts)
            if len(places):
                probabilities[places] = next(answers)
            tokens = tagger.builder.list_tokens(query.choices)
            of_tokens = probabilities[tokens.categories] * (tokens.categories != NO_CATEGORY)
            tagged.append(TaggedList(tokens.offsets, of_tokens))
        return tagged

    def save(self, path: Path) -> None:
        np.savez(path, candidates=self.of_candidates.knots, lists=self.of_lists.knots)

    @classmethod
    def load(cls, path: Path, config: CandidatesConfig, labels: LabelSpace) -> Residual:
        with np.load(path) as stored:
            of_candidates, of_lists = (Calibration(stored[key]) for key in ("candidates", "lists"))
        return cls(config, labels, of_candidates, of_lists)
