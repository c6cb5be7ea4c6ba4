"""What changing some settings of a recipe does on validation. The test split is never read.

Usage: python benchmarks/vary.py APPROACH [--recipe NAME] [--all SETTINGS] SETTINGS...

SETTINGS are as in "bias_start: -4, loss.margin: 0.1". Each gives one row, and "" changes nothing.
A metric that a row does not have shows as n/a, and one that no row has is an error.
"""

import argparse
import time

import harness
from harness.core.config import parse_yaml
from harness.core.errors import unknown
from harness.reports.tables.table import percent
from harness.runs.execution import validate_settings
from harness.runs.plan import make_plan
from harness.runs.request import Request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("approach")
    parser.add_argument("variants", nargs="+", metavar="SETTINGS")
    parser.add_argument("--recipe")
    parser.add_argument("--task", default="concepts")
    parser.add_argument("--dataset", default="eurlex57k")
    parser.add_argument("--all", default="", metavar="SETTINGS", help="changes for every row")
    parser.add_argument("--metrics", default="micro-F1,P@1,nDCG@5")
    options = parser.parse_args()
    data, names = harness.load_dataset(options.dataset, options.task), options.metrics.split(",")
    # A row can take an hour, so each is printed as soon as it is known.
    print(f"| Settings | {' | '.join(names)} | Seconds |\n{'| --- ' * (len(names) + 2)}|")
    measured: set[str] = set()
    for variant in options.variants:
        shared, own = (parse_yaml(f"{{{text}}}", repr(text)) for text in (options.all, variant))
        request = Request.of(options.approach, recipe=options.recipe, overrides=shared | own)
        started = time.perf_counter()
        metrics = validate_settings(make_plan(request, data), lambda *_: None)
        figures = " | ".join(percent(metrics.get(name)) for name in names)
        print(f"| {variant} | {figures} | {time.perf_counter() - started:.0f} |", flush=True)
        measured.update(metrics)
    if absent := [str(unknown("metric", name, measured)) for name in names if name not in measured]:
        raise SystemExit("\n".join(absent))


if __name__ == "__main__":
    main()
