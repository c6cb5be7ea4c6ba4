"""The vectors that AttentionXML's embedding starts from."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness import HarnessError, data_folder


def vectors_file(name: str) -> Path:
    """A setting holds only the name, so that it is the same on every machine."""
    if not (path := data_folder() / "word_vectors" / name).is_file():
        raise HarnessError(
            f"The word vectors {path} are missing. Put the unpacked text file there (GloVe's are "
            "at https://nlp.stanford.edu/projects/glove/), or name another file of that folder "
            "with --set word_vectors=NAME. --recipe cpu starts from a small backbone instead."
        )
    return path


def read_vectors(path: Path, words: Sequence[str]) -> np.ndarray:
    """From lines of a word and its numbers. As in the library, a word without a line gets zeros."""
    rows, found = {word.encode(): row for row, word in enumerate(words)}, {}
    width = 0
    with path.open("rb") as lines:  # GloVe has 5.6 GB, of which a corpus needs little.
        for number, line in enumerate(lines, 1):
            word, *rest = line.removeprefix(codecs.BOM_UTF8).split(maxsplit=1) or [b""]
            if width and word not in rows:
                continue
            fields = b"".join(rest).split()
            if len(fields) < 2 and not width:  # word2vec and fastText start with two counts.
                continue
            width = width or len(fields)
            if len(fields) > width:  # A phrase, whose first word is one of ours.
                continue
            try:
                vector = np.array(fields, np.float32)
                if len(vector) < width or not np.isfinite(vector).all():
                    raise ValueError
            except ValueError:
                raise HarnessError(
                    f"Line {number} of {path} is not a word and {width} numbers. The file must be "
                    "unpacked text, as GloVe's .txt and fastText's .vec are."
                ) from None
            if word in rows:
                found[rows[word]] = vector
    if not found:
        raise HarnessError(f"{path} has a vector for none of the training split's words.")
    vectors = np.zeros((len(words), width), np.float32)
    vectors[list(found)] = list(found.values())
    return vectors
