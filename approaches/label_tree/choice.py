"""Values for the settings that are "auto": sizes by rule, and others by a search on validation."""

from __future__ import annotations

import math
from typing import Any

from approaches.label_tree.config import LabelTreeConfig
from approaches.label_tree.learner import Learner
from harness import Context, SettingSearch

_LOWER_COSTS, _HIGHER_COST = (0.6, 0.2, 0.06), 6.0
_SMALLEST_WEIGHTS = (0.04, 0.15)
# In the unit of `Learner.work`, for all trials but those of a lower cost. It is work and not time,
# so that every machine makes the same choice. Two cores take about ten seconds for it.
_BUDGET = 4e8


def first_values(config: LabelTreeConfig, label_count: int) -> dict[str, Any]:
    """Where the search starts."""
    # A shallow tree ranks best, and two levels cost the least if both are about equally wide.
    by_rule = min(max(round(3 * math.sqrt(label_count)), 100), 1000)
    leaves = by_rule if config.max_leaves == "auto" else config.max_leaves
    # Each opened node has up to `leaves` labels to score.
    beam = min(max(3000 // leaves, 5), 10)
    values = {"max_leaves": leaves, "beam": beam, "cost": 2.0, "smallest_weight": 0.1}
    return {key: value for key, value in values.items() if getattr(config, key) == "auto"}


class TreeSearch:
    """Changes one setting at a time. `config` and `trained` are the best so far."""

    def __init__(
        self, learner: Learner, config: LabelTreeConfig, context: Context, judge: SettingSearch
    ) -> None:
        self._learner, self._context, self._judge = learner, context, judge
        self._features, self._budget = learner.tfidf.transform(judge.documents), _BUDGET
        with context.stage("fit"):  # One fit is needed without any search.
            self.config, self.trained = config, learner.train(config)
        judge.accepts(self.trained.score(self._features, config, context))

    def run(self, open_settings: set[str], label_count: int) -> None:
        if "cost" in open_settings:
            # Noisy labels or few features need a far lower cost, on a corpus of any size.
            for cost in _LOWER_COSTS:
                if not self._improves(cost=cost):
                    break
            if self.config.cost not in _LOWER_COSTS:
                self._try_within_budget(cost=_HIGHER_COST)
        if "max_leaves" in open_settings and int(self.config.max_leaves) < label_count:
            # One-vs-rest, with no tree. It stays so in a refit, which sees further labels.
            self._try_within_budget(max_leaves=len(self._context.labels))
        if "smallest_weight" in open_settings:
            for weight in _SMALLEST_WEIGHTS:
                self._try_within_budget(smallest_weight=weight)

    def _try_within_budget(self, **change: float) -> None:
        if (work := self._learner.work(self.config.model_copy(update=change))) <= self._budget:
            self._budget -= work
            self._improves(**change)

    def _improves(self, **change: float) -> bool:
        config = self.config.model_copy(update=change)
        trained = self._learner.train(config)
        is_better = self._judge.accepts(trained.score(self._features, config, self._context))
        if is_better:
            self.config, self.trained = config, trained
        return is_better
