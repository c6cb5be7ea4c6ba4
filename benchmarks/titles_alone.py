"""The default recipes on short texts: TIB-SID's titles, without their abstracts.

Usage: python benchmarks/titles_alone.py [--sample N] [APPROACH...]
"""

import argparse
import tempfile
from dataclasses import replace

import harness
from harness.reports.tables.table import percent

APPROACHES = ["label_tree", "knn", "label_match", "dual_encoder", "xr_linear", "rerank"]


def titles_alone(data: harness.Dataset) -> harness.Dataset:
    splits = {
        name: replace(split, documents=[harness.Document(d.id, d.title) for d in split.documents])
        for name, split in data.splits.items()
    }
    return replace(data, name=f"{data.name}-titles", splits=splits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("approaches", nargs="*", default=APPROACHES, metavar="APPROACH")
    parser.add_argument("--sample", type=int)
    options = parser.parse_args()
    data = titles_alone(harness.load_dataset("tib-sid"))
    print(f"| Approach | Validation {data.headline} | Test | Seconds |\n{'| --- ' * 4}|")
    for approach in options.approaches:
        with tempfile.TemporaryDirectory() as results:
            run = harness.run(
                approach, dataset=data, sample=options.sample, results=results, mlflow=False
            )
        validation, test = run.record.metrics("validation"), run.metrics
        figures = f"{percent(validation[data.headline])} | {percent(test[data.headline])}"
        print(f"| `{approach}` | {figures} | {run.require_model().seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
