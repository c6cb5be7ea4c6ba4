"""Text cleaning and sparse text features for plugins."""

from harness.core.text_analysis import ENGLISH_WORDS, AnalysisSetting, TextAnalysis
from harness.text.arrays import group_maxima
from harness.text.cleaning import clean
from harness.text.corpus_words import document_words
from harness.text.name_ngrams import NameNgramIndex
from harness.text.names import Mentions, NameMatcher, rarity
from harness.text.neighbours import DocumentIndex, nearest, votes
from harness.text.tfidf import TEXT_AND_TITLE, FeaturesSetting, Tfidf, TfidfBlock, unit_rows
from harness.text.words import word_ids

__all__ = [
    "ENGLISH_WORDS",
    "TEXT_AND_TITLE",
    "AnalysisSetting",
    "DocumentIndex",
    "FeaturesSetting",
    "Mentions",
    "NameMatcher",
    "NameNgramIndex",
    "TextAnalysis",
    "Tfidf",
    "TfidfBlock",
    "clean",
    "document_words",
    "group_maxima",
    "nearest",
    "rarity",
    "unit_rows",
    "votes",
    "word_ids",
]
