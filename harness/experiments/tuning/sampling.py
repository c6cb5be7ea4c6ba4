"""Choose the values of a study's next trial."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import TrialState
from scipy.stats import qmc

# TPE needs this many results before it can model them.
_STARTUP_TRIALS = 10


def suggest_values(
    trial: optuna.Trial, space: Mapping[str, BaseDistribution], seed: int
) -> dict[str, Any]:
    """The first trials cover the space evenly, and TPE picks the others.

    TPE's own first trials are independent draws, which can all miss half of a range. A slow
    approach gets no further trials in its budget, so luck would decide its tuned figure.
    """
    study = trial.study
    results = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.PRUNED))
    if len(results) < _STARTUP_TRIALS:
        # Trial 0 is the unchanged recipe.
        study.sampler = _Fixed(_sobol_values(space, max(trial.number - 1, 0), seed))
    else:
        # One seed for the whole study would draw the same values again after each restart.
        own_seed = zlib.crc32(f"{seed} {trial.number}".encode())
        study.sampler = optuna.samplers.TPESampler(n_startup_trials=_STARTUP_TRIALS, seed=own_seed)
    return {key: _suggest(trial, key, distribution) for key, distribution in space.items()}


class _Fixed(optuna.samplers.RandomSampler):
    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__()
        self._values = values

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        return self._values[param_name]


def _sobol_values(space: Mapping[str, BaseDistribution], index: int, seed: int) -> dict[str, Any]:
    """Optuna's QMCSampler takes its space from the first trial, which here sets no value."""
    sequence = qmc.Sobol(len(space), rng=zlib.crc32(str(seed).encode()))
    point = sequence.random_base2(index.bit_length())[index].tolist()
    return {key: _value_at(share, space[key]) for key, share in zip(space, point, strict=True)}


def _value_at(share: float, distribution: Any) -> Any:
    """The value that lies `share` of the way through a range or a list of choices."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[int(share * len(distribution.choices))]
    is_whole = isinstance(distribution, IntDistribution)
    margin = 0.5 if is_whole else 0  # So that rounding gives the two ends a full share.
    low, high = distribution.low - margin, distribution.high + margin
    value = low * (high / low) ** share if distribution.log else low + (high - low) * share
    return min(max(round(value) if is_whole else value, distribution.low), distribution.high)


def _suggest(trial: optuna.Trial, key: str, distribution: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return trial.suggest_categorical(key, distribution.choices)
    is_whole = isinstance(distribution, IntDistribution)
    suggest: Any = trial.suggest_int if is_whole else trial.suggest_float
    return suggest(key, distribution.low, distribution.high, log=distribution.log)
