"""A library that learns from the harness's own sparse features."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from scipy import sparse

from harness.core.config import Config
from harness.core.documents import Document, Split
from harness.core.fields import TextField
from harness.plugins.library import LibraryApproach
from harness.text.tfidf import TEXT_AND_TITLE, FeaturesSetting, Tfidf


class TfidfLibraryConfig(Config):
    """The settings that every `TfidfLibrary` has.

    Parameters
    ----------
    features : tuple of TfidfBlock
        By default those of `label_tree`, so that a table compares the learners.
    """

    features: FeaturesSetting = TEXT_AND_TITLE


ConfigT = TypeVar("ConfigT", bound=TfidfLibraryConfig)


class TfidfLibrary(LibraryApproach[ConfigT]):
    """A `LibraryApproach` whose script gets TF-IDF features, or a corpus's ready features.

    Parameters
    ----------
    config : TfidfLibraryConfig
    context : Context
    """

    def fields_read(self) -> Sequence[TextField]:
        """The fields of its features."""
        return self.tfidf.fields

    def amount_read(self) -> str:
        """It cuts no text."""
        return "all the text"

    def inputs(self, documents: Sequence[Document]) -> sparse.csr_array:
        """The features of the `documents`."""
        return self.tfidf.transform(documents)

    def fit(self, train: Split, validation: Split) -> None:
        """Learn the features from `train`, and then the labels. `validation` is passed on."""
        self.tfidf = Tfidf.fit(self.config.features, train.documents)
        super().fit(train, validation)

    def save(self, folder: Path) -> None:
        """Write the vocabulary and the library's model into `folder`."""
        self.tfidf.save(folder / "terms.npz")
        super().save(folder)

    def load(self, folder: Path) -> None:
        """Read what `save` wrote into `folder`."""
        self.tfidf = Tfidf.load(self.config.features, folder / "terms.npz")
        super().load(folder)
