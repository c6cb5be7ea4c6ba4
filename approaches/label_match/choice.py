"""Choose the stemmer and the weights on validation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from approaches.label_match.config import PLAIN_WEIGHTS, LabelMatchConfig
from approaches.label_match.evidence import NameEvidence
from approaches.label_match.search import WeightSearch, is_clear_gain
from approaches.label_match.stemmers import likely_stemmer
from harness import Context, Split
from harness.text import TextAnalysis

_FEWEST_DOCUMENTS = 30
_VALIDATION_DOCUMENTS = 1500
_STEMMER_DOCUMENTS = 1000
_TRAINING_TEXTS = 5000


def choose_settings(
    config: LabelMatchConfig,
    evidence_for: Callable[[TextAnalysis], NameEvidence],
    train: Split,
    validation: Split,
    context: Context,
) -> dict[str, Any]:
    """A value for each "auto" setting. It is the plain one, unless another is clearly better."""
    names = [name for name in PLAIN_WEIGHTS if getattr(config, name) == "auto"]
    choices: dict[str, Any] = {name: PLAIN_WEIGHTS[name] for name in names}
    stemmer = config.other_stemmer
    if stemmer == "auto":
        stemmer = choices["other_stemmer"] = None
    # The search knows nothing of the embedding, and would upset its balance with the matches.
    if not choices or config.embedding:
        return choices
    labelled = validation.take(np.flatnonzero(np.diff(validation.gold.indptr)))
    if len(labelled) < _FEWEST_DOCUMENTS:
        return choices
    sample = labelled.spread(_VALIDATION_DOCUMENTS)

    def measure(scores: sparse.csr_array) -> np.ndarray:
        return context.headline_values(scores, train, sample)

    def search_with(other_stemmer: str | None) -> WeightSearch:
        evidence = evidence_for(config.analysis_with(other_stemmer))
        evidence.fit(train.spread(_TRAINING_TEXTS).documents)
        return WeightSearch(evidence, sample.documents, measure, config.title_ngrams != 0)

    search = search_with(stemmer)
    plain = search.trial(config.weights)
    if "other_stemmer" in choices:
        few = labelled.spread(_STEMMER_DOCUMENTS)
        if other := likely_stemmer(context.labels, few, config.analysis.stemmer):
            other_search = search_with(other)
            trial = other_search.trial(config.weights)
            if is_clear_gain(trial.values, plain.values):
                choices["other_stemmer"], search, plain = other, other_search, trial
    best = search.best(plain, names)
    if is_clear_gain(best.values, plain.values):
        choices |= {name: best.weights[name] for name in names}
    return choices
