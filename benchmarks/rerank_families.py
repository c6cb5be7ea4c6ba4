"""What each family of features adds to a finished `rerank` run, on validation.

Usage: python benchmarks/rerank_families.py RUN

The trees are trained again without one family's columns. The candidates stay the same.
"""

import argparse
from dataclasses import replace

import numpy as np

import harness
from approaches.rerank import Rerank
from approaches.rerank.boosting import Examples, train_trees
from approaches.rerank.pairs import Pairs
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import OpenProtocol
from harness.metrics.frequency import LabelFrequency
from harness.reports.formats.markdown import markdown
from harness.reports.tables.table import Table, percent
from harness.system.locations import cache_folder

METRICS = ("RP@5", "P@1", "PSP@5", "micro-F1", "few/RP@5", "zero/RP@5")


def without(pairs: Pairs, families: list[str]) -> Pairs:
    kept = [n for n, name in enumerate(pairs.names) if name.partition(".")[0] not in families]
    return replace(pairs, features=pairs.features[:, kept], names=[pairs.names[n] for n in kept])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    run = harness.Run.open(parser.parse_args().run)
    data = harness.load_dataset(run.record.dataset, run.record.task)
    train, validation = (
        replace(split, documents=harness.without_ids(split.documents))
        for split in (data.split(n, run.record.sample[n]) for n in ("train", "validation"))
    )
    rerank = harness.load_model(run).approach
    if not isinstance(rerank, Rerank):
        parser.error("that is not a rerank run")
    if rerank.config.ranking != "learned":
        parser.error("that run fell back from the ranker. Repeat it with --set ranking=learned")
    config, families = rerank.config, list(rerank.stage.family_names)
    context = rerank.context = replace(rerank.context, cache=cache_folder())  # For the run's folds.
    examples = rerank.training_examples(train, validation, families)
    pairs = rerank.stage.describe_all(validation.documents)
    held = Examples.of([pairs], validation, np.ones(len(data.labels), bool), config, context.seed)
    protocol = OpenProtocol(data.labels, LabelFrequency.of(data.splits["train"]))
    variants = {"All families": [], **{f"Without {n}": [n] for n in families}, "None": families}
    rows = []
    for title, dropped in variants.items():
        fitted, stopping = (replace(e, pairs=without(e.pairs, dropped)) for e in (examples, held))
        trees = train_trees(fitted, stopping, config.boosting, context)
        [logits] = trees.logits(without(pairs, dropped).features, [len(trees)], context)
        values = logits.astype(np.float32)
        scores = harness.scores_from_entries(
            pairs.rows, pairs.columns, values, validation.gold.shape
        )
        output = ScoredSplit(validation, [scores])
        metrics = protocol.evaluate(output, protocol.best_threshold(output)).metrics
        rows.append([title, *(percent(metrics[name]) for name in METRICS)])
    print(markdown(Table(["Features", *METRICS], rows)))


if __name__ == "__main__":
    main()
