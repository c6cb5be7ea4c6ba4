"""Text cleaning and sparse text features for plugins."""

from harness.core.text_analysis import TextAnalysis
from harness.text.auto_features import (
    AutoFeatures,
    AutoFeaturesSetting,
    choose_features,
    chosen_features,
    feature_blocks,
)
from harness.text.cleaning import clean
from harness.text.library import TfidfLibrary, TfidfLibraryConfig
from harness.text.name_ngrams import NameNgramIndex
from harness.text.names import NameMatcher, rarity
from harness.text.neighbours import DocumentIndex, nearest, votes
from harness.text.rows import stack_rows, unit_rows
from harness.text.tfidf import TEXT_AND_TITLE, FeaturesSetting, Tfidf, TfidfBlock
from harness.text.words import word_ids

__all__ = [
    "TEXT_AND_TITLE",
    "AutoFeatures",
    "AutoFeaturesSetting",
    "DocumentIndex",
    "FeaturesSetting",
    "NameMatcher",
    "NameNgramIndex",
    "TextAnalysis",
    "Tfidf",
    "TfidfBlock",
    "TfidfLibrary",
    "TfidfLibraryConfig",
    "choose_features",
    "chosen_features",
    "clean",
    "feature_blocks",
    "nearest",
    "rarity",
    "stack_rows",
    "unit_rows",
    "votes",
    "word_ids",
]
