"""What the multi-answer paper's open points do to its task `domains`, on validation.

Usage: python benchmarks/domain_readings.py APPROACH METRIC... [--only READING...]

Each row changes one thing in the recipe `paper`. The test split is never read.
"""

import argparse
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import harness
from eurovoc import Thesaurus
from harness.neural import FrozenStates, TokenSequence
from harness.reports.tables.table import percent
from harness.runs.execution import validate_settings
from harness.runs.plan import make_plan
from harness.runs.request import Request


def without_commas(data: harness.Dataset) -> harness.Dataset:
    """Two domains have a comma in their name, and the paper finds categories by their commas."""
    assert data.labels.thesaurus
    stored = data.labels.thesaurus.to_json()
    terms = [
        [level, id_, name.replace(",", ""), *rest] for level, id_, name, *rest in stored["terms"]
    ]
    thesaurus = Thesaurus.from_json(stored | {"terms": terms})
    return replace(data, labels=harness.LabelSpace(data.labels.ids, thesaurus, "domain"))


def other_acts(data: harness.Dataset, seed: int) -> harness.Dataset:
    """Random samples as large as the recipe's, since the paper's own are not published."""
    random, splits = np.random.default_rng(seed), dict(data.splits)
    for name in ("train", "validation"):
        rows = random.choice(len(splits[name]), len(data.split(name, "z95")), replace=False)
        splits[name] = splits[name].take(np.sort(rows))
    return replace(data, splits=splits)


def dropout_in_frozen_layers() -> AbstractContextManager[Any]:
    """As in a plain training script. Each step computes its states anew, so this is slow."""
    cached = FrozenStates.get

    def get(states: FrozenStates, sequences: Sequence[TokenSequence]) -> list[np.ndarray]:
        encoder = states._encoder
        if not encoder.training:
            return cached(states, sequences)
        encoder.model.train()
        computed = states.compute(sequences)
        encoder.model.eval()
        return computed

    return patch.object(FrozenStates, "get", get)


class Reading(NamedTuple):
    settings: dict[str, Any]
    change_data: Callable[[harness.Dataset], harness.Dataset] = lambda data: data
    change_training: Callable[[], AbstractContextManager[Any]] = nullcontext


READINGS = {
    "no-commas": Reading({}, without_commas),
    "other-acts-1": Reading({"sample": "full"}, partial(other_acts, seed=1)),
    "other-acts-2": Reading({"sample": "full"}, partial(other_acts, seed=2)),
    "batches-of-16": Reading({"batch_size": 16}),
    "no-clipping": Reading({"max_gradient_norm": None}),
    "frozen-dropout": Reading({}, change_training=dropout_in_frozen_layers),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("approach")
    parser.add_argument("metrics", nargs="+")
    parser.add_argument("--only", nargs="+", choices=READINGS, default=READINGS)
    options = parser.parse_args()
    data = harness.load_dataset("eurlex57k", "domains")
    print(f"| Reading | {' | '.join(options.metrics)} |\n{'| --- ' * (len(options.metrics) + 1)}|")
    for name in options.only:
        settings, change_data, change_training = READINGS[name]
        overrides = settings | {"validate_every": 100}  # Only the last epoch counts.
        request = Request.of(options.approach, recipe="paper", overrides=overrides)
        with change_training():
            found = validate_settings(make_plan(request, change_data(data)), lambda *_: None)
        figures = " | ".join(percent(found[metric]) for metric in options.metrics)
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
