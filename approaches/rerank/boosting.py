"""Train the trees that tell right candidates from wrong ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from approaches.rerank.config import Boosting, RerankConfig, chosen
from approaches.rerank.forest import Forest
from approaches.rerank.pairs import Pairs, remove_rounding_noise
from harness import Context, HarnessError, Split, isolated

_HARD_RANKS = 12
_MOST_LEAVES = 131_072  # LightGBM's own limit.
_WORTH_THREADS = 50_000  # On fewer pairs, threads mostly wait for each other.


def document_weights(split: Split, repeat_discount: float) -> np.ndarray:
    """Lower for documents that share their whole label set, as the issues of a series do."""
    label_sets = [frozenset(split.columns_of(row).tolist()) for row in range(len(split))]
    repeats = Counter(label_sets)
    return np.array([repeats[labels] for labels in label_sets], float) ** -repeat_discount


@dataclass(frozen=True)
class Examples:
    pairs: Pairs
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        parts: Iterable[Pairs],
        split: Split,
        usable: np.ndarray,
        config: RerankConfig,
        seed: int,
    ) -> Examples:
        """Pairs of the `usable` labels. Easy wrong ones are thinned, and weighted to make up."""
        rng, thinning = np.random.default_rng(seed), config.boosting.thinning
        kept_pairs, targets, weights = [], [], []
        by_document = document_weights(split, chosen(config.repeat_discount))
        for pairs in parts:
            right = pairs.are_gold(split.gold)
            easy = ~right & (pairs.feature(f"source.{config.lead}.rank") >= _HARD_RANKS)
            kept = usable[pairs.columns] & (~easy | (rng.random(len(easy)) < 1 / thinning))
            kept_pairs.append(pairs.where(kept))
            targets.append(right[kept])
            weights.append(np.where(easy[kept], thinning, 1) * by_document[pairs.rows[kept]])
        return cls(Pairs.joined(kept_pairs), np.concatenate(targets), np.concatenate(weights))


def train_trees(
    train: Examples, validation: Examples, settings: Boosting, context: Context
) -> Forest:
    if not train.targets.any():
        raise HarnessError("No candidate of a training document is right. Train on more documents.")
    remove_rounding_noise(train.pairs.features)
    parameters = {
        "objective": "binary",
        "learning_rate": settings.learning_rate,
        "num_leaves": max(2, min(settings.leaves, len(train.targets), _MOST_LEAVES)),
        # A small corpus must still be able to grow its leaves.
        "min_data_in_leaf": max(1, min(settings.smallest_leaf, len(train.targets) // 500)),
        "feature_fraction": settings.feature_share,
        "extra_trees": settings.random_thresholds,
        "lambda_l2": settings.l2,
        "seed": context.seed,
        "num_threads": context.threads if len(train.targets) > _WORTH_THREADS else 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    fitted, held_out = (
        {
            "data": e.pairs.features,
            "label": e.targets,
            "weight": e.weights,
            "feature_name": e.pairs.names,
        }
        for e in (train, validation)
    )
    patience = chosen(settings.patience) if validation.targets.any() else None
    trees = chosen(settings.trees)
    booster = isolated(_grow, parameters, fitted, held_out, trees, patience, context.track)
    return Forest(booster.model_to_string())


def _grow(
    parameters: dict[str, Any],
    fitted: dict[str, Any],
    held_out: dict[str, Any],
    trees: int,
    patience: int | None,
    track: Callable[[range, str], Iterable[int]],
) -> Any:
    import lightgbm

    rounds = iter(track(range(trees), "Trees"))
    stopping = [lightgbm.early_stopping(patience, verbose=False)] if patience else []
    return lightgbm.train(
        parameters,
        lightgbm.Dataset(**fitted),
        trees,
        valid_sets=[lightgbm.Dataset(**held_out)] if stopping else [],
        callbacks=[lambda _: next(rounds), *stopping],
    )


@cache
def require_lightgbm() -> None:
    """Its wheel needs an OpenMP runtime from the system, which must show before any training."""
    try:
        isolated(_import_lightgbm)
    except OSError as error:
        raise HarnessError(
            f"LightGBM cannot be loaded ({str(error).splitlines()[0]}). Install OpenMP: "
            "`brew install libomp` on macOS, or `apt install libgomp1` on Debian."
        ) from None


def _import_lightgbm() -> None:
    import lightgbm  # noqa: F401
