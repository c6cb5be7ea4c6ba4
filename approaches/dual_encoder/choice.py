"""Choose the "auto" settings: by statistics, and on a small corpus by up to three trials."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from approaches.dual_encoder.config import DualEncoderConfig, StaticConfig
from harness import Context, Document, Scores, SettingSearch, Split
from harness.text import AutoFeatures, TextAnalysis, TfidfBlock, choose_features

# Trains with a config on a split, and scores the documents.
Trial = Callable[[DualEncoderConfig, Split, Sequence[Document]], Scores]

_BATCHES, _SMALLEST_BATCH, _LARGEST_BATCH = 32, 128, 1024
_EPOCHS, _FEWEST_EPOCHS = 5, 2
_FEWEST_UPDATES = 80
_MOST_EXAMPLES = 1_500_000  # Over all epochs.
_MOST_MINED_PAIRS = 2e10  # Documents times labels. An exact search of these takes minutes.
_TITLE_LIKE, _LONG_TEXT = 100, 600  # In characters.
_LARGE_TEXT = 20_000_000  # The characters of a whole corpus.
_TRIAL_DOCUMENTS = 4000
# A trial on a sample says little about a corpus that is many times as large.
_MOST_SAMPLED = 20_000
_COMMON_LABEL = 0.25  # As a share of the documents.

_PLAIN = {"prior": 0.5, "static.emphasis": 0.0}


def choose_settings(
    config: DualEncoderConfig, train: Split, validation: Split, context: Context, trial: Trial
) -> dict[str, Any]:
    if config.encoder == "zero-shot":
        return {}
    values: dict[str, Any] = dict(_PLAIN)
    # Without subwords, only a term's random vector can match a name that training has not seen.
    values["static.term_norm"] = 0.1 if config.static.subwords else 0.4
    if config.encoder == "static" and isinstance(terms := config.static.terms, AutoFeatures):
        values["static.terms"] = _term_blocks(train, terms.analysis, config.static)
    if changes := _worth_trying(config, train):
        search, sample = SettingSearch(context, train, validation), train.spread(_TRIAL_DOCUMENTS)

        def is_best_so_far(tried: dict[str, Any]) -> bool:
            settled = config.model_copy(update=_filled(config, tried | _sizes(config, sample)))
            return search.accepts(trial(settled, sample, search.documents))

        if search.is_possible and sample.gold.nnz and is_best_so_far(values):
            for path, value in changes.items():
                if is_best_so_far(values | {path: value}):
                    values[path] = value
    return _filled(config, values | _sizes(config, train))


def _worth_trying(config: DualEncoderConfig, train: Split) -> dict[str, float]:
    """Each trial costs a training, so it needs a reason in the data."""
    if config.encoder != "static" or len(train) > _MOST_SAMPLED:
        return {}
    changes = {}
    if _mean_length(train, "all") >= _LONG_TEXT:
        changes["static.emphasis"] = 2.0
    # The best prior depends on how many labels are unseen, which a sample would change.
    if len(train) <= _TRIAL_DOCUMENTS and train.label_counts.max() >= _COMMON_LABEL * len(train):
        changes["prior"] = 1.0
    return {path: value for path, value in changes.items() if _is_auto(config, path)}


def _sizes(config: DualEncoderConfig, train: Split) -> dict[str, Any]:
    documents = len(train)
    batch_size = config.batch_size
    if batch_size == "auto":
        batch_size = min(max(math.ceil(documents / _BATCHES), _SMALLEST_BATCH), _LARGEST_BATCH)
    batches = max(math.ceil(documents / batch_size), config.min_batches)
    affordable = max(math.ceil(_MOST_EXAMPLES / documents), _FEWEST_EPOCHS)
    return {
        "batch_size": batch_size,
        "epochs": max(min(_EPOCHS, affordable), math.ceil(_FEWEST_UPDATES / batches)),
        "mine_exactly": documents * int(np.count_nonzero(train.label_counts)) <= _MOST_MINED_PAIRS,
    }


def _term_blocks(
    train: Split, analysis: TextAnalysis, config: StaticConfig
) -> tuple[TfidfBlock, ...]:
    """The blocks of the sparse approaches, but smaller, since each term has a vector."""

    def is_kept(block: TfidfBlock) -> bool:
        length = _mean_length(train, block.fields[0])
        if block.analysis == analysis or length <= _TITLE_LIKE:
            return True
        # In a text, character n-grams are slow, and they blur what its subwords say.
        has_subwords = config.subwords and length <= config.max_characters
        return not has_subwords and length * len(train) < _LARGE_TEXT

    limits = {"weight": 1.0, "min_documents": 2, "max_terms": max(100_000, len(train) // 3)}
    blocks = choose_features(train, analysis)
    return tuple(block.model_copy(update=limits) for block in blocks if is_kept(block))


def _mean_length(train: Split, field: str) -> float:
    sample = train.documents[:: max(1, len(train) // 1000)]
    return float(np.mean([len(document.join([field])) for document in sample]))


def _is_auto(config: DualEncoderConfig, path: str) -> bool:
    section, _, name = path.rpartition(".")
    value = getattr(config.static if section else config, name)
    return value == "auto" or isinstance(value, AutoFeatures)


def _filled(config: DualEncoderConfig, values: dict[str, Any]) -> dict[str, Any]:
    """Those of the `values` whose setting is "auto", with the section `static` whole."""
    own = {path: value for path, value in values.items() if _is_auto(config, path)}
    choices = {path: value for path, value in own.items() if "." not in path}
    static = {path.removeprefix("static."): own[path] for path in own if path not in choices}
    if static and config.encoder == "static":
        choices["static"] = config.static.model_copy(update=static)
    return choices
