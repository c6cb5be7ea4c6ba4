"""Features of training documents, each from a first stage that never saw that document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from approaches.rerank.config import RerankConfig, chosen
from approaches.rerank.first_stage import FirstStage, fit_sources
from approaches.rerank.pairs import Pairs
from harness import Context, Fold, Split, round_robin_folds

# These change no feature.
_AFTER_THE_FOLDS = {
    "boosting",
    "network",
    "repeat_discount",
    "unseen_negatives",
    "ranking",
    "blend",
}


def held_out_pairs(
    train: Split, validation: Split, config: RerankConfig, families: Sequence[str], context: Context
) -> Iterator[Pairs]:
    """The pairs of each held-out fold, with rows that count from the start of `train`."""
    key = [config.model_dump(mode="json", exclude=_AFTER_THE_FOLDS), list(families)]
    key += [train.fingerprint, validation.fingerprint]
    folds = chosen(config.folds)
    count = chosen(config.held_out_folds) or folds

    def compute(number: int, fold: Fold) -> Pairs:
        context.log(f"Fold {number + 1} of {count}")
        sources = fit_sources(config, context, fold.train, validation)
        stage = FirstStage(config, context, sources, families)
        stage.fit(fold.train)
        pairs = stage.describe_all(fold.held_out.documents)
        return replace(pairs, rows=fold.rows[pairs.rows])

    for number, fold in enumerate(islice(round_robin_folds(train, folds), count)):
        yield context.cached(
            "rerank", [*key, number], partial(compute, number, fold), Pairs.save, Pairs.load
        )
