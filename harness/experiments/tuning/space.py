"""The search space of one study, as Optuna takes it."""

from __future__ import annotations

from functools import reduce
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from harness.core.config import validate
from harness.core.errors import HarnessError
from harness.core.search import Search
from harness.plugins.recipes import apply_overrides
from harness.runs.plan import Plan


def search_space(plan: Plan) -> dict[str, BaseDistribution]:
    """The approach's own space, less what --set fixes, under the recipe's `search`."""
    declared = plan.code.kind.info.search_space
    free = {key: search for key, search in declared.items() if key not in plan.settings.overrides}
    searches = {key: search for key, search in (free | plan.settings.run.search).items() if search}
    if not searches:
        raise HarnessError(
            f"{plan.approach} has nothing to tune. Name a setting, such as "
            '--set "search.KEY={low: 1, high: 10}".'
        )
    values = plan.settings.config.model_dump(mode="json")
    return {key: _distribution(key, search, values, plan) for key, search in searches.items()}


def _distribution(key: str, search: Search, values: dict[str, Any], plan: Plan) -> BaseDistribution:
    """A key or a value that the approach would refuse is named before any trial."""
    for value in search.choices or (search.low, search.high):
        changed = apply_overrides(values, {key: value})
        config = validate(type(plan.settings.config), changed, f"the search of {plan.approach}")
    if search.low is None or search.high is None:
        return CategoricalDistribution(search.choices)
    if isinstance(reduce(dict.__getitem__, key.split("."), config.model_dump()), int):
        return IntDistribution(int(search.low), int(search.high), search.log)
    return FloatDistribution(search.low, search.high, search.log)
