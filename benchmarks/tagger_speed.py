"""qa_multianswer's `paper` recipe beside a plain Trainer script, without the open protocol.

Usage: python benchmarks/tagger_speed.py [--sample N] [--backbone NAME] [--task TASK]
                                         [--learning-rate RATE] [--no-frozen-dropout]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import cast

import trainer_script
from pairs import median_seconds

from approaches.qa_multianswer.config import QaConfig
from harness import Context, gold_pairs
from harness.evaluation.evaluator import Evaluator
from harness.metrics.names import Metrics
from harness.runs.plan import Plan, make_plan
from harness.runs.request import Request
from harness.system import hardware
from harness.system.meter import Meter


def ours(plan: Plan, cache: Path) -> Metrics:
    """The last epoch's test figures."""
    tests: list[Metrics] = []

    def end_epoch(*_: object) -> Metrics:
        figures = evaluator.after_epoch()
        tests.append(figures["test"])
        return figures["validation"]

    data = plan.data
    context = Context(data.labels, cache=cache, chosen_backbone=plan.backbone, on_epoch=end_epoch)
    approach = plan.code.kind(plan.settings.config, context)
    evaluator = Evaluator(approach, data.splits, plan.evaluation_settings, Meter())
    approach.fit(*(data.split(s, plan.identity.sample[s]) for s in ("train", "validation")))
    return tests[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=12)
    parser.add_argument("--backbone", default="minilm-l12")
    parser.add_argument("--task", default="concepts")
    parser.add_argument("--learning-rate", type=float, help="for both, if not the recipe's")
    parser.add_argument("--no-frozen-dropout", action="store_true", help="as in the harness")
    options = vars(parser.parse_args())
    rate, frozen_dropout = options.pop("learning_rate"), not options.pop("no_frozen_dropout")
    changes = {"learning_rate": rate} if rate else {}
    plan = make_plan(Request.of("qa_multianswer", device="cpu", overrides=changes, **options))
    assert plan.backbone is not None
    hardware.keep_freed_memory()  # As every run does. It holds for the script too.
    data, config = plan.data, cast(QaConfig, plan.settings.config)
    pairs = {s: gold_pairs(data.split(s, n), data.labels) for s, n in plan.identity.sample.items()}
    script = partial(trainer_script.train, pairs, plan.backbone.folder, config, frozen_dropout)
    with tempfile.TemporaryDirectory() as cache:
        work = {f"harness, {n} cache": partial(ours, plan, Path(cache)) for n in ("cold", "warm")}
        work |= {f"Trainer, padded to {n}": partial(script, n) for n in ("max_length", "longest")}
        seconds, figures = median_seconds(work, rounds=1)
    cold, warm, *_ = seconds.values()
    for name, taken in seconds.items():
        print(
            f"{name}: {taken:.0f} s, {taken / cold:.1f} times cold and {taken / warm:.1f} times "
            f"warm. Test strict F1 {100 * figures[name]['strict/F1']:.2f}, "
            f"loss {figures[name]['loss']:.4f}"
        )


if __name__ == "__main__":
    main()
