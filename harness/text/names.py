"""Find the names of labels in documents, as whole phrases or word by word."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from harness.core.documents import Document, indicator_matrix
from harness.core.fields import TextField
from harness.core.labels import LabelSpace
from harness.core.scores import row_of_entries, scores_at, scores_from_entries
from harness.core.text_analysis import UNICODE_WORDS, TextAnalysis
from harness.system.threads import map_in_threads
from harness.text.corpus_words import words_of_each
from harness.text.lookup import Lookup
from harness.text.words import require_suitable, word_ids

# "import licence (EU)" is in running text without its qualifier.
_QUALIFIER = re.compile(r"\s\([^()]*\)")
_OTHER_WORD = 0
_END = np.zeros(1, np.uint32)
_DOCUMENTS_AT_ONCE = 500


@dataclass(frozen=True)
class Mentions:
    """Where the labels' names occur in a batch of documents. Each part has a row for each document.

    Parameters
    ----------
    any_name, preferred, outermost : scipy.sparse.csr_array
        By label, the matches of any of its names, of its own name, and those not inside a longer
        name.
    words : scipy.sparse.csr_array
        By word of any name, 1 if the document has it.
    """

    any_name: sparse.csr_array
    preferred: sparse.csr_array
    outermost: sparse.csr_array
    words: sparse.csr_array


class NameMatcher:
    """Finds the labels' names in text, ignoring case and punctuation.

    Parameters
    ----------
    labels : LabelSpace
        Its names and alternative names are used. No training label is needed.
    analysis : TextAnalysis
        How names and text are cut into words. By default, as English.
    """

    def __init__(self, labels: LabelSpace, analysis: TextAnalysis = UNICODE_WORDS) -> None:
        self._analysis = analysis
        self._some_names = labels.names[:: max(1, len(labels) // 200)]
        names = [
            [
                tuple(word_ids(_QUALIFIER.sub("", name), analysis).tolist())
                for name in (term.name, *term.alternative_names)
            ]
            for term in labels.terms
        ]
        phrases = sorted({phrase for label_names in names for phrase in label_names})
        number = {phrase: position for position, phrase in enumerate(phrases)}
        self._vocabulary = Lookup(np.unique([0, *(word for phrase in phrases for word in phrase)]))
        numbers = iter(self._numbered(np.array([w for phrase in phrases for w in phrase])).tolist())
        spelled = [[next(numbers) for _ in phrase] for phrase in phrases]
        self._phrase_words = indicator_matrix(spelled, len(self._vocabulary))
        self._any_name = indicator_matrix([map(number.__getitem__, n) for n in names], len(phrases))
        self._preferred = indicator_matrix([[number[n[0]]] for n in names], len(phrases))
        self._build_trie(spelled)

    def require_readable_names(self) -> None:
        """Raise a HarnessError if the analysis cannot find the names' words. Call it in `fit`."""
        require_suitable(self._analysis, self._some_names)

    def _numbered(self, words: np.ndarray) -> np.ndarray:
        return self._vocabulary.positions(words).clip(_OTHER_WORD)

    def _build_trie(self, phrases: list[list[int]]) -> None:
        """A trie in arrays, so that one lookup advances every open match by a word."""
        edges: dict[int, int] = {}
        ends = {}
        for position, phrase in enumerate(phrases):
            state = 0
            for word in phrase:
                state = edges.setdefault(state * len(self._vocabulary) + word, len(edges) + 1)
            ends[state] = position
        self._edges = Lookup(np.array(list(edges), np.int64))
        self._phrase_at = np.array([ends.get(state, -1) for state in range(len(edges) + 1)])

    def find(self, documents: Sequence[Document], fields: Sequence[TextField]) -> Mentions:
        """The mentions of all names in these `fields` of the `documents`."""
        texts = words_of_each(documents, fields, self._analysis)
        parts = map_in_threads(
            lambda start: self._find(texts[start : start + _DOCUMENTS_AT_ONCE]),
            range(0, len(texts), _DOCUMENTS_AT_ONCE),
        )
        return Mentions(*(sparse.vstack(kind, format="csr") for kind in zip(*parts, strict=True)))

    def _find(self, documents: Sequence[np.ndarray]) -> tuple[sparse.csr_array, ...]:
        # A word of no name ends each document, so that no phrase runs into the next.
        texts = [np.concatenate([words, _END]) for words in documents]
        words = self._numbered(np.concatenate(texts))
        row_of = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in texts])
        named = starts = np.flatnonzero(words)
        states, length = np.zeros(len(starts), np.int64), 0
        match_batches = [np.empty((3, 0), np.int64)]
        while len(starts):
            wanted = states * len(self._vocabulary) + words[starts + length]
            states = self._edges.positions(wanted) + 1  # Edge n leads to state n + 1.
            starts, states, length = starts[states > 0], states[states > 0], length + 1
            whole = self._phrase_at[states] >= 0
            match_batches.append(
                np.array([starts[whole], starts[whole] + length, self._phrase_at[states[whole]]])
            )
        matches = np.concatenate(match_batches, axis=1)
        start, end, phrase = matches[:, np.lexsort((-matches[1], matches[0]))]
        outer = end > np.concatenate([[0], np.maximum.accumulate(end)])[:-1]

        def counted(places: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
            entries = (np.ones(len(places), np.float32), (row_of[places], columns.astype(np.int32)))
            return sparse.csr_array(entries, shape=(len(documents), width))

        phrases = counted(start, phrase, self._any_name.shape[1])
        return (
            phrases @ self._any_name.T,
            phrases @ self._preferred.T,
            counted(start[outer], phrase[outer], phrases.shape[1]) @ self._any_name.T,
            counted(named, words[named], len(self._vocabulary)).sign(),
        )

    def coverage(self, mentions: Mentions, word_weights: np.ndarray) -> np.ndarray:
        """Measure how much of each label's name a document holds, word by word.

        Parameters
        ----------
        mentions : Mentions
        word_weights : numpy.ndarray
            One for each column of `mentions.words`, such as its `rarity`.

        Returns
        -------
        numpy.ndarray
            Documents by labels: the largest weighted share of any one name's words.
        """
        return self.sparse_coverage(mentions, word_weights).toarray()

    def _weighted_names(self, word_weights: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """Phrases by words, and the weight of each whole phrase."""
        weighted = self._phrase_words.copy()
        weighted.data *= word_weights.astype(np.float32)[weighted.indices]
        return weighted, weighted.sum(axis=1).clip(1e-9)

    def sparse_coverage(self, mentions: Mentions, word_weights: np.ndarray) -> sparse.csr_array:
        """The `coverage` for these `mentions` and `word_weights`, with no entry where it is 0."""
        weighted, totals = self._weighted_names(word_weights)
        phrases, shape = self._any_name.indices, (mentions.words.shape[0], self._any_name.shape[0])
        # One column for each name of each label, so that a label's names lie side by side.
        sums = (weighted[phrases] @ mentions.words.T).T.tocsr()
        rows, labels = row_of_entries(sums), row_of_entries(self._any_name)[sums.indices]
        firsts = np.flatnonzero(np.diff(rows * shape[1] + labels, prepend=-1))
        shares = np.maximum.reduceat(sums.data / totals[phrases][sums.indices], firsts)
        return scores_from_entries(rows[firsts], labels[firsts], shares, shape)

    def coverage_at(
        self, mentions: Mentions, word_weights: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """The `coverage` for these `mentions` and `word_weights`, at `rows` and `columns` only."""
        weighted, totals = self._weighted_names(word_weights)
        names = self._any_name[columns]
        words, pair_of_name = weighted[names.indices], row_of_entries(names)
        word_rows = rows[pair_of_name[row_of_entries(words)]]
        words.data *= scores_at(mentions.words, word_rows, words.indices, 0)
        shares = np.zeros(len(rows), np.float32)
        sums = words @ np.ones(words.shape[1], np.float32)
        np.maximum.at(shares, pair_of_name, sums / totals[names.indices])
        return shares

    def name_weights(self, word_weights: np.ndarray) -> np.ndarray:
        """The sum of `word_weights` over the words of each label's own name."""
        return self._preferred @ (self._phrase_words @ word_weights)


def rarity(found: sparse.csr_array) -> np.ndarray:
    """Compute the inverse document frequency of each column, scaled to lie in (0, 1].

    Parameters
    ----------
    found : scipy.sparse.csr_array
        Documents by terms, with an entry where a term occurs.

    Returns
    -------
    numpy.ndarray
    """
    document_counts = np.bincount(found.indices, minlength=found.shape[1])
    most = found.shape[0] + 2
    return (np.log(most / (document_counts + 1)) / np.log(most)).astype(np.float32)
