"""Turn a (title, category list) pair into inputs that fit the encoder."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from eurovoc import CategoryList
from harness import NO_CATEGORY, HarnessError, token_categories
from harness.neural import TokenSequence

IGNORED = -100


@dataclass(frozen=True)
class ListTokens:
    """A list's text as tokens. `categories` gives each token's category, by character offset."""

    ids: np.ndarray
    offsets: np.ndarray
    categories: np.ndarray


@dataclass(frozen=True)
class Window:
    """One input: the title, then the list's heading and a run of its categories."""

    sequence: TokenSequence
    of_input: slice  # Where the list tokens that this window answers for stand in `sequence`.
    categories: np.ndarray  # The category of each of those tokens.
    shifts: np.ndarray  # By category of the whole list: what is added to its tokens' logits.

    def __len__(self) -> int:
        return len(self.sequence.ids)

    def spread(self, by_category: np.ndarray, elsewhere: float) -> np.ndarray:
        """A value for each token of the input: its category's, or `elsewhere`."""
        values = np.full(len(self), elsewhere, by_category.dtype)
        inside = self.categories != NO_CATEGORY
        values[self.of_input][inside] = by_category[self.categories[inside]]
        return values

    def labels(self, answers: np.ndarray, by_category: bool = False) -> np.ndarray:
        """1 (I-CONCEPT) on the answers' tokens and 0 (O) on the list's others.

        Title, special tokens and a repeated heading are ignored. With `by_category`, so is all
        but the first token of each category.
        """
        labels = np.full(len(self), IGNORED)
        tags = self.spread(answers.astype(np.int64), 0)[self.of_input]
        first = (np.diff(self.categories, prepend=NO_CATEGORY) != 0) & (self.categories >= 0)
        labels[self.of_input] = np.where(first, tags, IGNORED) if by_category else tags
        return labels


class WindowBuilder:
    def __init__(self, tokenizer: Any, max_length: int, max_title_tokens: int) -> None:
        self._tokenizer = tokenizer
        self._max_title_tokens = max_title_tokens
        # The thesaurus's lists come again and again, but a cut or shuffled one hardly twice.
        self.list_tokens = lru_cache(maxsize=1024)(self._list_tokens)
        # A sample pair shows where this tokenizer puts its special tokens.
        sample = tokenizer("a", "a", return_token_type_ids=True)
        parts = sample.sequence_ids()
        self._ids, self._segments = sample["input_ids"], sample["token_type_ids"]
        self._first, self._second = (
            slice(parts.index(part), parts.index(part) + parts.count(part)) for part in (0, 1)
        )
        self._room = max_length - parts.count(None)

    def _tokenize(self, text: str) -> Any:
        # A "[SEP]" in a title stays text.
        return self._tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, split_special_tokens=True
        )

    def _list_tokens(self, choices: CategoryList) -> ListTokens:
        tokens = self._tokenize(choices.text)
        offsets = np.array(tokens["offset_mapping"])
        categories = token_categories(choices, offsets).astype(np.int32)
        return ListTokens(np.array(tokens["input_ids"]), offsets, categories)

    def windows(self, title: str, choices: CategoryList, shifts: np.ndarray) -> list[Window]:
        """Windows of about equal length that hold each of the list's tokens once."""
        title_ids = self._tokenize(title)["input_ids"][: self._max_title_tokens]
        tokens = self.list_tokens(choices)
        heading = int(np.count_nonzero(tokens.offsets[:, 1] < choices.spans[0][0]))
        following = np.append(tokens.categories[1:], NO_CATEGORY)
        ends = np.flatnonzero((tokens.categories != NO_CATEGORY) & (tokens.categories != following))
        cuts = np.append(ends[:-1] + 1, len(tokens.ids))
        if (beside_heading := self._room - heading) < 2:
            raise HarnessError(
                f"The heading {choices.heading.name!r} leaves no room for a category. Raise "
                "max_length."
            )
        if len(title_ids) >= beside_heading:
            title_ids = title_ids[: beside_heading // 2]
        room = beside_heading - len(title_ids)
        windows, start = [], heading
        while start < len(tokens.ids):
            stop = start + room  # A name that is longer than a window goes on in the next.
            if len(fitting := cuts[(cuts > start) & (cuts <= stop)]):
                left = len(tokens.ids) - start
                even = start + left / math.ceil(left / room)
                stop = int(fitting[min(int(np.searchsorted(fitting, even)), len(fitting) - 1)])
            listed = [*tokens.ids[:heading], *tokens.ids[start:stop]]
            categories = tokens.categories[0 if start == heading else start : stop]
            sequence, end = self._sequence(title_ids, listed)
            windows.append(Window(sequence, slice(end - len(categories), end), categories, shifts))
            start = stop
        return windows

    def _sequence(self, title: list[int], listed: list[int]) -> tuple[TokenSequence, int]:
        """The pair with its special tokens, and where the list ends in it."""

        def fill(sample: list[int], first: list[int], second: list[int]) -> np.ndarray:
            between = sample[self._first.stop : self._second.start]
            before, after = sample[: self._first.start], sample[self._second.stop :]
            return np.array([*before, *first, *between, *second, *after], np.int64)

        ids = fill(self._ids, title, listed)
        segments = fill(
            self._segments,
            [self._segments[self._first.start]] * len(title),
            [self._segments[self._second.start]] * len(listed),
        )
        return TokenSequence(ids, segments), len(ids) - len(self._ids[self._second.stop :])
