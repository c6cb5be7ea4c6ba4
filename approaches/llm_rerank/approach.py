"""Ask the language model about each document's candidates, and count what that took."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy import sparse

from approaches.llm_rerank.client import ChatClient, Reply, RequestFailedError
from approaches.llm_rerank.config import ENDPOINT_VARIABLE, LlmRerankConfig, checked_endpoint
from approaches.llm_rerank.prompt import chosen_places, messages
from harness import (
    NO_LABEL,
    Approach,
    ApproachInfo,
    Document,
    HarnessError,
    Split,
    TextField,
    fields_read,
    require_text,
    score_sparsely,
    scores_per_document,
    top_k,
)

_COUNTS = (
    *("requests", "cached_replies", "failed_requests", "unusable_replies"),
    *("prompt_tokens", "completion_tokens", "replies_without_token_counts"),
)


class LlmRerank(Approach[LlmRerankConfig]):
    info = ApproachInfo(
        version="3",
        paradigm="language model",
        implementation="xmc-harness",
        reads_label_names=True,
        documents_per_batch=200,
    )

    @classmethod
    def uses_backbone(cls, config: LlmRerankConfig) -> bool:
        return config.candidates.uses_backbone()

    @classmethod
    def trains_nothing(cls, config: LlmRerankConfig) -> bool:
        return config.candidates.trains_nothing()

    def fields_read(self) -> Sequence[TextField]:
        return [*self.config.fields, *fields_read(self.source)]

    def amount_read(self) -> str:
        return f"the first {self.config.max_characters:,} characters, for the language model"

    def scores_per_document(self) -> int:
        return scores_per_document(self.source)

    def _build(self, endpoint: str) -> None:
        self.client = ChatClient(endpoint, self.config, self.context)
        self.source = self.config.candidates.create(self.context)
        self.counts = Counter(dict.fromkeys(_COUNTS, 0))

    def fit(self, train: Split, validation: Split) -> None:
        require_text([*train.documents, *validation.documents], self.config.fields)
        self._build(self.config.endpoint)
        # A wrong address or key must show before the candidates are trained.
        self.client.complete(messages(self.config.task, "A test.", ["test"]))
        self.source.fit(train, validation)

    def score_first_stage(self, documents: Sequence[Document]) -> sparse.csr_array:
        return score_sparsely(self.source, documents)

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        """Chosen labels score above 1, in the reply's order. All others keep their order below."""
        scores = self.score_first_stage(documents).astype(np.float64)
        candidates = [row[row != NO_LABEL] for row in top_k(scores, self.config.candidates.top)]
        scores.data /= 1 + np.abs(scores.data)
        asked = [row for row, columns in enumerate(candidates) if len(columns)]
        unusable_before = self.counts["unusable_replies"]
        with ThreadPoolExecutor(self.config.concurrency) as pool:
            try:
                replies = pool.map(lambda row: self._ask(documents[row], candidates[row]), asked)
                shown = self.context.track(replies, "Asking", len(asked))
                for row, reply in zip(asked, shown, strict=True):
                    places = self._read(reply, len(candidates[row]), len(asked))
                    for rank, column in enumerate(candidates[row][places]):
                        scores[row, column] = 1 + 1 / (1 + rank)
            finally:  # After an error or Ctrl-C, no further request may be paid for.
                pool.shutdown(cancel_futures=True)
        if unusable := self.counts["unusable_replies"] - unusable_before:
            self.context.log(
                f"{unusable} of {len(asked)} replies hold no usable list. Those documents keep "
                "their candidates' order."
            )
        self.context.log_metrics(**self.counts)
        return scores

    def _ask(self, document: Document, columns: np.ndarray) -> Reply | RequestFailedError:
        text = document.join(self.config.fields)[: self.config.max_characters]
        try:
            return self.client.complete(
                messages(self.config.task, text, self.labels.names_at(columns))
            )
        except RequestFailedError as error:
            return error

    def _read(self, reply: Reply | RequestFailedError, candidates: int, batch: int) -> list[int]:
        config, counts = self.config, self.counts
        counts["requests"] += 1
        # With the whole batch, so that one early fault is not a share of 100%.
        requests = max(counts["requests"], batch)
        if isinstance(reply, RequestFailedError):
            counts["failed_requests"] += 1
            if counts["failed_requests"] > config.max_failed_share * requests:
                raise HarnessError(
                    f"{counts['failed_requests']} of the first {requests} requests failed, which "
                    f"is past max_failed_share. {reply} Repeat the command to continue."
                )
            self.context.log(f"{reply} That document keeps its candidates' order.")
            return []
        # A list in an unfinished reply may be a remark, as in "I can rule out [7, 8], so".
        places = None if reply.is_cut_off else chosen_places(reply.text, candidates)
        self.context.notes.warm_cache |= reply.is_cached
        counts.update(
            cached_replies=reply.is_cached,
            unusable_replies=places is None,
            prompt_tokens=reply.prompt_tokens or 0,
            completion_tokens=reply.completion_tokens or 0,
            replies_without_token_counts=reply.prompt_tokens is None,
        )
        counts.update(f"requests_without/{parameter}" for parameter in reply.refused)
        if reply.is_cut_off:
            counts["cut_off_replies"] += 1
        # Otherwise the candidates' own metrics would be reported as the language model's.
        if counts["unusable_replies"] > config.max_unusable_share * requests:
            remedy = "Try a stronger model, or raise max_reply_tokens."
            if cut_off := counts["cut_off_replies"]:
                remedy = f"{cut_off} were cut off. Lift the limit: --set max_reply_tokens=null."
            raise HarnessError(
                f"{counts['unusable_replies']} of the first {requests} replies hold no usable "
                f"list, which is past max_unusable_share. The last one ends {reply.text[-80:]!r}. "
                f"{remedy}"
            )
        return places or []

    def save(self, folder: Path) -> None:
        self.source.save(folder)

    def load(self, folder: Path) -> None:
        """A stored model may be someone else's, so it never chooses where text and key are sent."""
        try:
            endpoint = checked_endpoint(os.environ.get(ENDPOINT_VARIABLE, ""))
        except ValueError:
            raise HarnessError(
                f"This model sends documents to {self.config.model}. Set {ENDPOINT_VARIABLE} to "
                f"its address, with no key in it. The run used {self.config.endpoint}."
            ) from None
        self._build(endpoint)
        self.source.load(folder)
