"""Values for the settings that are "auto", from statistics of the corpus."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from approaches.rerank.config import AUTO, Network, RerankConfig
from approaches.rerank.eu_acts import adoption_day, references
from harness import Config, Document, Split, predictable_rows
from harness.text import Tfidf, TfidfBlock, choose_features

_SAMPLE = 1000  # Documents, for statistics of the text.
# The ranker learns from no more documents than this, whatever the size of the corpus.
_MOST_HELD_OUT = 75_000
# With more documents, a fold's first stage is close enough to the final one with three folds.
_FIVE_FOLDS_UP_TO = 20_000
# These families compare a document with every training document, several times over.
_DENSE_SIMILARITIES_UP_TO = 200_000
_CHARACTER_NGRAMS_UP_TO = 20_000_000  # Characters of a field, in the whole split.
# From this many held-out documents, large trees and the network have enough to learn from.
_PLENTY = 15_000
# Each step of the network updates a vector for every label, and name n-grams reach most labels.
_MANY_LABELS = 20_000


def from_statistics(config: RerankConfig, train: Split, validation: Split) -> dict[str, Any]:
    """A value for each setting that is "auto" and needs no fitted source."""
    sample = train.documents[:: math.ceil(len(train) / _SAMPLE)]
    is_dated, has_many_labels = train.days is not None, train.gold.shape[1] > _MANY_LABELS
    available = len(predictable_rows(train))
    folds, held_out_folds = _folds(config, available)
    learned_from = available * held_out_folds // folds
    title_index, text_index = _word_indexes(config, sample, len(train))
    values = {
        "folds": folds,
        "held_out_folds": held_out_folds,
        "families": _families(sample, len(train)),
        "title_index": title_index,
        "text_index": text_index,
        "ngram_index": _ngram_index(config, train, sample) if config.ngram_index == AUTO else None,
        "opening_characters": 200 if has_many_labels else 2500,
        "boosting": _boosting(learned_from, is_dated),
        "network": None if has_many_labels else _network(learned_from, is_dated),
        "unseen_negatives": is_dated or _unseen_are_rarely_right(train, validation, folds),
        "repeat_discount": 0.5 if is_dated else 0.0,
    }
    return _where_auto(config, values)


def _where_auto(config: Config, values: dict[str, Any]) -> dict[str, Any]:
    """The values of the settings that are "auto". A section with such a setting comes whole."""
    choices = {}
    for name, value in values.items():
        setting = getattr(config, name)
        if setting == AUTO:
            choices[name] = value
        elif isinstance(value, dict) and (inner := _where_auto(setting, value)):
            choices[name] = setting.model_copy(update=inner)
    return choices


def candidate_count(train: Split, is_lead: bool) -> int:
    """How many of its best labels a source proposes."""
    of_lead = int(np.clip(6 * train.gold.nnz / len(train), 40, 100))
    return of_lead if is_lead else of_lead // 2


def _folds(config: RerankConfig, available: int) -> tuple[int, int]:
    """The number of folds of the `available` documents, and how many of them are held out."""
    if config.folds != AUTO:
        folds = config.folds
    elif available <= _FIVE_FOLDS_UP_TO:
        folds = max(2, min(5, available))
    elif available <= _MOST_HELD_OUT:
        folds = 3
    else:
        folds = max(5, math.ceil(available / _MOST_HELD_OUT))
    if config.held_out_folds == AUTO:
        return folds, int(np.clip(_MOST_HELD_OUT * folds // max(available, 1), 1, folds))
    held_out = config.held_out_folds or folds
    return max(folds, held_out), held_out


def _families(sample: Sequence[Document], size: int) -> dict[str, bool]:
    """A stray date or act number must not switch on a family that costs time on every document."""
    dated = np.mean([adoption_day(document) is not None for document in sample])
    citing = np.mean([bool(document.text and references(document).in_text) for document in sample])
    can_compare = size <= _DENSE_SIMILARITIES_UP_TO
    return {
        "neighbours": can_compare,
        "dates": can_compare and bool(dated >= 0.1),
        "citations": bool(citing >= 0.1),
    }


def _word_indexes(
    config: RerankConfig, sample: Sequence[Document], size: int
) -> tuple[TfidfBlock | None, TfidfBlock]:
    """The title and the rest, or one index of all the text where most documents lack either."""
    titled = np.mean([bool(document.title) for document in sample])
    with_content = np.mean([bool(document.join(["content"])) for document in sample])
    most_terms = int(np.clip(4 * size, 200_000, 1_000_000))
    text = TfidfBlock(max_terms=most_terms, analysis=config.name_analysis)
    if min(titled, with_content) < 0.5:
        return None, _without_common_terms(text, max(2000, size // 25), sample, size)
    title = text.model_copy(update={"fields": ("title",), "min_documents": 2})
    content = text.model_copy(update={"fields": ("content",)})
    return (
        _without_common_terms(title, max(4000, size // 6), sample, size),
        _without_common_terms(content, max(2000, size // 25), sample, size),
    )


def _ngram_index(
    config: RerankConfig, train: Split, sample: Sequence[Document]
) -> TfidfBlock | None:
    """The character n-grams that the sparse approaches use, of a field that is not too long."""
    for block in choose_features(train, config.name_analysis):
        characters = len(train) * np.mean([len(document.join(block.fields)) for document in sample])
        if block.analysis.tokens == "characters" and characters <= _CHARACTER_NGRAMS_UP_TO:
            return block.model_copy(update={"weight": 1.0})
    return None


def _without_common_terms(
    block: TfidfBlock, limit: int, sample: Sequence[Document], size: int
) -> TfidfBlock:
    """Terms in more than `limit` documents cost most of the time, unless they are all there is."""
    if size <= limit:
        return block
    every_term = block.model_copy(update={"min_documents": 1})
    counts = np.bincount(Tfidf.fit([every_term], sample).transform(sample).indices)
    dropped = counts[counts * size / len(sample) > 0.8 * limit].sum()
    if dropped > 0.75 * counts.sum():
        return block
    return block.model_copy(update={"max_documents": limit})


def _unseen_are_rarely_right(train: Split, validation: Split, folds: int) -> bool:
    """Whether the folds are more like validation with the unseen labels than without them.

    A label that no training document has is wrong in every fold. Left out, only the labels of the
    held-out documents stand in for it, and each of those is right once. That suits a label space
    in which every label is in use, and makes the trees far too bold with a large vocabulary.
    """
    counts = train.label_counts
    unseen, singles = np.count_nonzero(counts == 0), np.count_nonzero(counts == 1)
    if not (unseen and len(validation)):
        return True
    # How often a pair of a document and a label without examples is right.
    observed = validation.label_counts[counts == 0].sum() / (len(validation) * unseen)
    without_them = folds / len(train)
    with_them = singles / (len(train) * (unseen + singles / folds))
    return bool(observed <= math.sqrt(without_them * with_them))


def _boosting(documents: int, is_dated: bool) -> dict[str, Any]:
    """Few documents allow only small trees, and later documents differ from the training ones."""
    is_small = documents < _PLENTY
    is_cautious = is_small or is_dated
    return {
        "trees": 400 if is_cautious else 600,
        "learning_rate": 0.06,
        "leaves": int(np.clip(math.sqrt(documents), 15, 127)),
        "feature_share": 0.2 if is_cautious else 0.4,
        # On later documents the loss can rise while the ranking still improves.
        "patience": None if is_dated else 50,
        "random_thresholds": is_cautious,
    }


def _network(documents: int, is_dated: bool) -> Network | None:
    if documents < _PLENTY:
        return None
    if is_dated:
        return Network(width=64, epochs=2, feature_dropout=0.15, label_dropout=0.5)
    return Network()
