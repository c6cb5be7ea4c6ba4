"""Text cleaning and sparse text features for plugins."""

from harness.core.text_analysis import TextAnalysis
from harness.text.cleaning import clean
from harness.text.library import TfidfLibrary, TfidfLibraryConfig
from harness.text.name_ngrams import NameNgramIndex
from harness.text.names import NameMatcher, rarity
from harness.text.neighbours import DocumentIndex, nearest, votes
from harness.text.tfidf import TEXT_AND_TITLE, FeaturesSetting, Tfidf, TfidfBlock, unit_rows
from harness.text.words import word_ids

__all__ = [
    "TEXT_AND_TITLE",
    "DocumentIndex",
    "FeaturesSetting",
    "NameMatcher",
    "NameNgramIndex",
    "TextAnalysis",
    "Tfidf",
    "TfidfBlock",
    "TfidfLibrary",
    "TfidfLibraryConfig",
    "clean",
    "nearest",
    "rarity",
    "unit_rows",
    "votes",
    "word_ids",
]
