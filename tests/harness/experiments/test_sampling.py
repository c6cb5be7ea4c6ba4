"""The values that a study tries."""

import math
from collections import Counter

import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from harness.experiments.tuning.sampling import suggest_values

SPACE = {
    "cost": FloatDistribution(1 / 16, 16, log=True),
    "dropout": FloatDistribution(0, 0.8),
    "layers": IntDistribution(1, 4),
    "loss": CategoricalDistribution(("hinge", "log")),
    "neighbours": IntDistribution(1, 200, log=True),
}


def tried(count, seed):
    """The values of a study after its first trial. The best cost is 8."""
    study = optuna.create_study()
    study.add_trial(optuna.trial.create_trial(value=3))
    for _ in range(count):
        trial = study.ask()
        study.tell(trial, abs(math.log2(suggest_values(trial, SPACE, seed)["cost"]) - 3))
    return [trial.params for trial in study.trials[1:]]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_eight_trials_reach_every_eighth_of_each_range(seed):
    trials = tried(8, seed)
    assert sorted(math.floor(math.log2(own["cost"])) for own in trials) == list(range(-4, 4))
    assert sorted(math.floor(own["dropout"] * 10) for own in trials) == list(range(8))
    assert Counter(own["layers"] for own in trials) == {1: 2, 2: 2, 3: 2, 4: 2}
    assert Counter(own["loss"] for own in trials) == {"hinge": 4, "log": 4}
    assert sum(own["neighbours"] <= 10 for own in trials) >= 4
    assert sum(own["neighbours"] >= 10 for own in trials) >= 4


def test_the_seed_decides_the_values():
    assert tried(12, 0) == tried(12, 0)
    assert tried(1, 0) != tried(1, 1)


def test_later_trials_gather_where_the_results_are_good():
    later = tried(50, 0)[20:]
    assert sum(own["cost"] > 4 for own in later) > 15  # An even spread would give 7 or 8.
