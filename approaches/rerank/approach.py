"""Learn from out-of-fold features, and score with a first stage fitted on everything."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.special import expit

from approaches.rerank import folds
from approaches.rerank.boosting import (
    Examples,
    document_weights,
    load_trees,
    require_lightgbm,
    train_trees,
)
from approaches.rerank.config import Network, RerankConfig
from approaches.rerank.families import FAMILIES
from approaches.rerank.first_stage import FirstStage, without_ids
from approaches.rerank.pairs import Pairs
from harness import (
    NO_SCORE,
    Approach,
    ApproachInfo,
    Document,
    HarnessError,
    Search,
    Split,
    scored_entries,
    scores_at,
    scores_from_entries,
)

if TYPE_CHECKING:
    from approaches.rerank.network import ListNetwork

# The first trees pick the candidates that the network reads. All of them together know the
# training documents so well that their pick would give away which candidates are right.
_SHORTLIST_TREES = 100
# None of these changes a feature, so all trials share the cached folds.
SEARCH_SPACE = {
    "boosting.learning_rate": Search(low=0.02, high=0.2, log=True),
    "boosting.leaves": Search(low=15, high=511, log=True),
    "boosting.smallest_leaf": Search(low=20, high=500, log=True),
    "boosting.feature_share": Search(low=0.15, high=0.9),
    "boosting.l2": Search(low=0.1, high=300, log=True),
}


def _with_other_labels(
    pairs: Pairs, probabilities: np.ndarray, lead: sparse.csr_array
) -> sparse.csr_array:
    """The labels that are no candidates keep the lead's order, below every candidate."""
    rows, columns, values = scored_entries(lead)
    floor, (lowest, widest) = np.ones(lead.shape[0]), np.zeros((2, lead.shape[0]), values.dtype)
    np.minimum.at(floor, pairs.rows, probabilities)
    np.minimum.at(lowest, rows, values)
    spread = values - lowest[rows]
    np.maximum.at(widest, rows, spread)
    spread *= (floor / 2 / widest.clip(1e-30)).astype(np.float32)[rows]
    of_candidates = scores_from_entries(pairs.rows, pairs.columns, probabilities, lead.shape)
    is_other = scores_at(of_candidates, rows, columns) == NO_SCORE
    return scores_from_entries(
        np.concatenate([pairs.rows, rows[is_other]]),
        np.concatenate([pairs.columns, columns[is_other]]),
        np.concatenate([probabilities, spread[is_other]], dtype=values.dtype),
        lead.shape,
    )


def _usable_labels(train: Split) -> np.ndarray:
    # A label that no training document has is wrong in every fold. Learning from those pairs
    # would teach the trees to reject the very labels that they must find unseen.
    # On a split by date new labels do turn up in the folds, and later counts must stay unknown.
    return (train.label_counts > 0) | (train.days is not None)


class Rerank(Approach[RerankConfig]):
    info = ApproachInfo(
        version="1",
        paradigm="learning to rank",
        implementation="xmc-harness",
        holds_documents=True,
        reads_label_names=True,
        search_space=SEARCH_SPACE,
    )

    @classmethod
    def uses_backbone(cls, config: RerankConfig) -> bool:
        return any(source.uses_backbone() for source in config.sources.values())

    def amount_read(self) -> str:
        return "all the text"

    def fit(self, train: Split, validation: Split) -> None:
        config, context = self.config, self.context
        require_lightgbm()
        # Scoring drops the ids anyway. Doing it once lets all folds share each text's parse.
        train, validation = (
            replace(s, documents=without_ids(s.documents)) for s in (train, validation)
        )
        if len(train) > 20_000 and not config.held_out_folds:
            context.log(
                f"Fitting {config.folds + 1} first stages, then the trees. For 45,000 documents "
                "the folds take about 2 GB of cache. --recipe fast needs less time and space."
            )
        wanted = [name for name, is_on in config.families if is_on]
        families = [n for n in wanted if FAMILIES[n].applies(train.documents, self.labels)]
        if idle := [name for name in wanted if name not in families]:
            context.log(f"Off, with nothing to read in this corpus: {', '.join(idle)}.")
        parts: Iterable[Pairs] = folds.held_out_pairs(train, validation, config, families, context)
        if config.network:  # It learns from them too, without the thinning.
            parts = list(parts)
        examples = self._examples_from(parts, train)
        self.stage = FirstStage(config, context, families)
        self.stage.fit(train, validation)
        pairs = self.stage.describe_all(validation.documents)
        held_out = Examples.of(
            [pairs], validation, np.ones(len(self.labels), bool), config, context.seed
        )
        self.trees = train_trees(examples, held_out, config.boosting, context)
        if settings := config.network:
            shortlists = self._training_shortlists(parts, train, settings.top)
            del examples, parts  # They take several GB.
            weights = document_weights(train, config.repeat_discount)[shortlists.rows]
            self.network = self._new_network(settings)
            self.network.fit(shortlists, shortlists.are_gold(train.gold), weights)
        context.log_metrics(
            candidates_per_document=len(pairs.rows) / len(validation),
            candidate_recall=held_out.targets.sum() / max(validation.gold.nnz, 1),
            trees=self.trees.num_trees(),
        )

    def training_examples(
        self, train: Split, validation: Split, families: Sequence[str]
    ) -> Examples:
        parts = folds.held_out_pairs(train, validation, self.config, families, self.context)
        return self._examples_from(parts, train)

    def _examples_from(self, parts: Iterable[Pairs], train: Split) -> Examples:
        return Examples.of(parts, train, _usable_labels(train), self.config, self.context.seed)

    def _new_network(self, settings: Network) -> ListNetwork:
        from approaches.rerank.network import ListNetwork  # Only this needs torch.

        return ListNetwork(settings, self.context)

    def _training_shortlists(self, parts: Iterable[Pairs], train: Split, count: int) -> Pairs:
        is_usable = _usable_labels(train)
        usable = (part.where(is_usable[part.columns]) for part in parts)
        return Pairs.joined([part.where(self._are_shortlisted(part, count)) for part in usable])

    def _tree_logits(self, pairs: Pairs, trees: int | None = None) -> np.ndarray:
        logits = self.trees.predict(
            pairs.features, num_iteration=trees, raw_score=True, num_threads=self.context.threads
        )
        return np.asarray(logits)

    def _are_shortlisted(self, pairs: Pairs, count: int) -> np.ndarray:
        return pairs.are_best(self._tree_logits(pairs, _SHORTLIST_TREES), count)

    def _probabilities(self, pairs: Pairs) -> np.ndarray:
        logits = self._tree_logits(pairs)
        if settings := self.config.network:
            read = self._are_shortlisted(pairs, settings.top)
            difference = self.network.predict(pairs.where(read)) - logits[read]
            logits[read] += settings.weight * difference
        return expit(logits)

    def scores_per_document(self) -> int:
        return self.stage.scores_per_document()

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        pairs, lead = self.stage.describe(documents)
        if pairs.names != self.trees.feature_name():
            raise HarnessError("The saved trees were fitted on other features. Repeat the run.")
        if not len(pairs.rows):
            return lead
        return _with_other_labels(pairs, self._probabilities(pairs), lead)

    def save(self, folder: Path) -> None:
        self.stage.save(folder)
        (folder / "trees.txt").write_text(self.trees.model_to_string(), "utf-8")
        (folder / "families.json").write_text(json.dumps(self.stage.family_names))
        if self.config.network:
            self.network.save(folder)

    def load(self, folder: Path) -> None:
        families = json.loads((folder / "families.json").read_text())
        self.stage = FirstStage(self.config, self.context, families)
        self.stage.load(folder)
        self.trees = load_trees(folder / "trees.txt")
        if self.config.network:
            self.network = self._new_network(self.config.network)
            self.network.load(folder)
