"""The tagger as a correction to the logits of its candidates' source."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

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
    scores_from_entries,
    top_k,
)

_KEPT_SCORES = 200
_UNSEEN = "unseen_"
_WEIGHTS = np.linspace(0, 1, 21)


class Proposals(NamedTuple):
    """The first stage's scores: its source's, and those that names give to unseen labels."""

    source: sparse.csr_array
    unseen: sparse.csr_array | None = None


Proposer = Callable[[Sequence[Document]], Proposals]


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


class Calibrations(NamedTuple):
    """A category of a list that is known to hold an answer is more often right than any label
    with the same score, so lists have a calibration of their own."""

    candidates: Calibration
    lists: Calibration

    @classmethod
    def fit(cls, scores: sparse.csr_array, split: Split, labels: LabelSpace) -> Calibrations:
        rows, columns, values = scored_entries(scores)
        is_right = scores_at(split.gold, rows, columns, 0)
        listed = labels.lists_with_answers(split.gold) @ labels.list_labels
        in_lists = scores_at(listed, rows, columns, 0) > 0
        of_lists = Calibration.fit(values[in_lists], is_right[in_lists])
        return cls(Calibration.fit(values, is_right), of_lists)


@dataclass(frozen=True)
class Residual:
    """Asks the tagger only where the first stage is unsure. Elsewhere its answer stands."""

    config: CandidatesConfig
    labels: LabelSpace
    of_source: Calibrations
    of_unseen: Calibrations | None

    @property
    def _settings(self) -> ResidualConfig:
        assert self.config.residual is not None
        return self.config.residual

    @classmethod
    def fit(
        cls, scores: Proposals, split: Split, config: CandidatesConfig, labels: LabelSpace
    ) -> Residual:
        of_source = Calibrations.fit(best_scores(scores.source, 2 * config.top), split, labels)
        if scores.unseen is None:
            return cls(config, labels, of_source, None)
        return cls(config, labels, of_source, Calibrations.fit(scores.unseen, split, labels))

    def logits(self, scores: Proposals, *, in_lists: bool = False) -> sparse.csr_array:
        """Both kinds of scores as log-odds. The source's own stands where a label has both."""

        def entries(matrix: sparse.csr_array, both: Calibrations) -> list[np.ndarray]:
            rows, columns, values = scored_entries(matrix)
            return [rows, columns, (both.lists if in_lists else both.candidates).logits(values)]

        found = entries(scores.source, self.of_source)
        if scores.unseen is not None and self.of_unseen:
            more = entries(scores.unseen, self.of_unseen)
            is_new = scores_at(scores.source, more[0], more[1]) == NO_SCORE
            found = [np.append(own, added[is_new]) for own, added in zip(found, more, strict=True)]
        rows, columns, logits = found
        return scores_from_entries(rows, columns, logits, scores.source.shape)

    def _unsure(self, logits: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.abs(logits) <= -logit(self._settings.sure_within))

    def candidate_queries(
        self, documents: Sequence[Document], first_stage: sparse.csr_array
    ) -> Iterator[tuple[int, ListQuery]]:
        """The questions of the open protocol, each with its document's row, from the `logits`."""
        best = top_k(first_stage, self.config.top)
        rows, columns, ranks = ranked_places(best)
        logits = np.full(best.shape, NO_SCORE, np.float32)
        logits[rows, ranks] = scores_at(first_stage, rows, columns)
        for row, document in enumerate(documents):
            asked = self._unsure(logits[row])
            for query in candidate_questions(
                document, best[row, asked], logits[row, asked], self.config, self.labels
            ):
                yield row, query

    def _whole_lists(
        self, questions: Sequence[Question], rows: Sequence[int], scores: Proposals
    ) -> list[ListQuery]:
        """Each question with the first stage's logits. `rows` are its documents' in `scores`."""
        if not questions:
            return []
        of_lists = [self.labels.list_columns(question.choices) for question in questions]
        columns, sizes = np.concatenate(of_lists), [len(own) for own in of_lists]
        is_label, values = columns < len(self.labels), np.full(len(columns), NO_SCORE)
        places = np.repeat(rows, sizes)[is_label], columns[is_label]
        values[is_label] = scores_at(self.logits(scores, in_lists=True), *places)
        logits = np.split(values.astype(np.float32), np.cumsum(sizes)[:-1])
        return [
            ListQuery(question.document, question.choices, own)
            for question, own in zip(questions, logits, strict=True)
        ]

    def candidate_examples(self, split: Split, scores: Proposals) -> list[TrainingExample]:
        return [
            TrainingExample(q, np.isin(self.labels.list_columns(q.choices), split.columns_of(row)))
            for row, q in self.candidate_queries(split.documents, self.logits(scores))
        ]

    def list_examples(self, split: Split, scores: Proposals) -> Iterator[TrainingExample]:
        every = self._settings.lists_every
        pairs = [pair for pair in gold_pairs(split, self.labels) if pair.row % every == 0]
        lists = self._whole_lists([p.question for p in pairs], [p.row for p in pairs], scores)
        for pair, whole in zip(pairs, lists, strict=True):
            if len(asked := self._unsure(whole.shifts)):
                yield TrainingExample(whole, pair.answers).pick(asked)

    def choose_weight(self, tagger: ListTagger, propose: Proposer, validation: Split) -> float:
        """The share of the correction with the lowest validation loss. 0 is the first stage."""
        sample = validation.spread(self._settings.validation_documents)
        examples = self.candidate_examples(sample, propose(sample.documents))
        if not examples:
            return 0
        probabilities = np.concatenate(tagger.category_scores([e.query for e in examples]))
        shifts = np.concatenate([example.query.shifts for example in examples])
        signs = np.where(np.concatenate([example.answers for example in examples]), 1, -1)
        corrections = logit(probabilities.clip(1e-6, 1 - 1e-6)) - shifts
        losses = [np.logaddexp(0, -signs * (shifts + w * corrections)).sum() for w in _WEIGHTS]
        return float(_WEIGHTS[np.argmin(losses)])

    def tag(
        self, tagger: ListTagger, propose: Proposer, questions: Sequence[Question]
    ) -> list[TaggedList]:
        documents = list(dict.fromkeys(question.document for question in questions))
        row_of = {document: row for row, document in enumerate(documents)}
        scores = propose(documents)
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
        kinds = {"": self.of_source, _UNSEEN: self.of_unseen}
        knots = {
            prefix + key: calibration.knots
            for prefix, both in kinds.items()
            if both
            for key, calibration in both._asdict().items()
        }
        np.savez(path, allow_pickle=False, **knots)

    @classmethod
    def load(cls, path: Path, config: CandidatesConfig, labels: LabelSpace) -> Residual:
        with np.load(path) as stored:

            def both(prefix: str) -> Calibrations:
                return Calibrations(
                    *(Calibration(stored[prefix + k]) for k in Calibrations._fields)
                )

            return cls(config, labels, both(""), both(_UNSEEN) if config.unseen else None)
