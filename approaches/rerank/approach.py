"""Fit the trees on out-of-fold features, and score with a first stage fitted on everything."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import lightgbm
import numpy as np

from approaches.rerank import folds
from approaches.rerank.boosting import Examples, train_trees
from approaches.rerank.config import RerankConfig
from approaches.rerank.families import FAMILIES
from approaches.rerank.first_stage import FirstStage, without_ids
from harness import NO_SCORE, Approach, Document, HarnessError, Search, Split

# None of these changes a feature, so all trials share the cached folds.
SEARCH_SPACE = {
    "boosting.learning_rate": Search(low=0.02, high=0.2, log=True),
    "boosting.leaves": Search(low=15, high=511, log=True),
    "boosting.smallest_leaf": Search(low=20, high=500, log=True),
    "boosting.feature_share": Search(low=0.15, high=0.9),
    "boosting.l2": Search(low=0.1, high=300, log=True),
}


class Rerank(Approach[RerankConfig]):
    reads_label_names = True
    search_space = SEARCH_SPACE
    version = folds.VERSION

    @classmethod
    def uses_backbone(cls, config: RerankConfig) -> bool:
        return any(source.uses_backbone() for source in config.sources.values())

    def fit(self, train: Split, validation: Split) -> None:
        config, context = self.config, self.context
        # Scoring drops the ids anyway. Doing it once lets all folds share each text's parse.
        train, validation = (Split(without_ids(s.documents), s.gold) for s in (train, validation))
        if len(train) > 20_000 and not config.held_out_folds:
            context.log(
                f"Fitting {config.folds + 1} first stages, then the trees. For 45,000 acts on two "
                "cores that takes about half an hour and 2 GB of cache. --recipe fast needs less."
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
        return Examples.of(parts, train, train.label_counts > 0, self.config, self.context.seed)

    def score(self, documents: Sequence[Document]) -> np.ndarray:
        pairs, lead = self.stage.describe(documents)
        if pairs.names != self.trees.feature_name():
            raise HarnessError("The saved trees were fitted on other features. Repeat the run.")
        if not len(pairs.rows):
            return lead
        probabilities = self.trees.predict(pairs.features, num_threads=self.context.threads)
        floor = np.ones(len(documents))
        np.minimum.at(floor, pairs.rows, probabilities)
        # The other labels keep the lead's order, below every candidate.
        scored = lead > NO_SCORE
        lowest = lead.min(axis=1, where=scored, initial=0, keepdims=True)
        spread = np.where(scored, lead - lowest, 0)
        spread *= (floor[:, None] / 2 / spread.max(axis=1, keepdims=True).clip(1e-30)).astype("f")
        scores = np.where(scored, spread, np.float32(NO_SCORE))
        scores[pairs.rows, pairs.columns] = probabilities
        return scores

    def save(self, folder: Path) -> None:
        self.stage.save(folder)
        (folder / "trees.txt").write_text(self.trees.model_to_string(), "utf-8")
        (folder / "families.json").write_text(json.dumps(self.stage.family_names))

    def load(self, folder: Path) -> None:
        families = json.loads((folder / "families.json").read_text())
        self.stage = FirstStage(self.config, self.context, families)
        self.stage.load(folder)
        self.trees = lightgbm.Booster(model_str=(folder / "trees.txt").read_text("utf-8"))
