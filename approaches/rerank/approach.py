"""Fit the trees on out-of-fold features, and score with a first stage fitted on everything."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import lightgbm
import numpy as np
from scipy import sparse

from approaches.rerank import folds
from approaches.rerank.boosting import Examples, train_trees
from approaches.rerank.config import RerankConfig
from approaches.rerank.families import FAMILIES
from approaches.rerank.first_stage import FirstStage, without_ids
from approaches.rerank.pairs import Pairs
from harness import (
    NO_SCORE,
    Approach,
    Document,
    HarnessError,
    Search,
    Split,
    scored_entries,
    scores_at,
    scores_from_entries,
)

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


class Rerank(Approach[RerankConfig]):
    reads_label_names = True
    search_space = SEARCH_SPACE
    version = folds.VERSION

    @classmethod
    def uses_backbone(cls, config: RerankConfig) -> bool:
        return any(source.uses_backbone() for source in config.sources.values())

    def amount_read(self) -> str:
        return "all the text"

    def fit(self, train: Split, validation: Split) -> None:
        config, context = self.config, self.context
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
        examples = self.training_examples(train, validation, families)
        self.stage = FirstStage(config, context, families)
        self.stage.fit(train, validation)
        pairs = self.stage.describe_all(validation.documents)
        held_out = Examples.of(
            [pairs], validation, np.ones(len(self.labels), bool), config, context.seed
        )
        self.trees = train_trees(examples, held_out, config.boosting, context)
        context.log_metrics(
            candidates_per_document=len(pairs.rows) / len(validation),
            candidate_recall=held_out.targets.sum() / max(validation.gold.nnz, 1),
            trees=self.trees.num_trees(),
        )

    def training_examples(
        self, train: Split, validation: Split, families: Sequence[str]
    ) -> Examples:
        parts = folds.held_out_pairs(train, validation, self.config, families, self.context)
        # A label that no training document has is wrong in every fold. Learning from those pairs
        # would teach the trees to reject the very labels that they must find unseen.
        # On a split by date new labels do turn up in the folds, and later counts must stay unknown.
        usable = (train.label_counts > 0) | (train.days is not None)
        return Examples.of(parts, train, usable, self.config, self.context.seed)

    def scores_per_document(self) -> int:
        return self.stage.scores_per_document()

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        pairs, lead = self.stage.describe(documents)
        if pairs.names != self.trees.feature_name():
            raise HarnessError("The saved trees were fitted on other features. Repeat the run.")
        if not len(pairs.rows):
            return lead
        probabilities = self.trees.predict(pairs.features, num_threads=self.context.threads)
        return _with_other_labels(pairs, np.asarray(probabilities), lead)

    def save(self, folder: Path) -> None:
        self.stage.save(folder)
        (folder / "trees.txt").write_text(self.trees.model_to_string(), "utf-8")
        (folder / "families.json").write_text(json.dumps(self.stage.family_names))

    def load(self, folder: Path) -> None:
        families = json.loads((folder / "families.json").read_text())
        self.stage = FirstStage(self.config, self.context, families)
        self.stage.load(folder)
        self.trees = lightgbm.Booster(model_str=(folder / "trees.txt").read_text("utf-8"))
