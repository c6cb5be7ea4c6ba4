"""Simulate leaderboards, and count their false verdicts and the gaps that they find.

Usage: python benchmarks/verdicts.py [--tables N]

Each system has its own luck with the documents, and each of its seeds shifts all documents alike.
Gaps and the seeds' standard deviation are in units of the standard error that the documents give
the gap between two single runs.
"""

import argparse
from collections.abc import Sequence

import numpy as np

from harness.evaluation.significance import SeedSpread, against_best
from harness.reports.formats.markdown import markdown
from harness.reports.tables.table import Table

DOCUMENTS = 60
_OWN_LUCK = 0.2
_UNIT = _OWN_LUCK * np.sqrt(2 / DOCUMENTS)
_GAPS = (4, 6, 10)
# Rows, seeds of each, and their standard deviation. Committed rows of three seeds have under 1.
_SETTINGS = [(2, 1, 0), (6, 1, 0), (17, 1, 0), (2, 3, 0.5), (6, 3, 0.5), (17, 3, 0.5)]
_SETTINGS += [(6, 2, 0.5), (6, 2, 3), (6, 3, 3), (17, 3, 3), (6, 5, 3)]


def called_worse(
    rng: np.random.Generator, gaps: Sequence[float], seeds: int, seed_deviation: float
) -> np.ndarray:
    """For each row of one table, whose true quality is so far behind."""
    values = rng.normal(0.5, 0.2, DOCUMENTS) + rng.normal(0, _OWN_LUCK, (len(gaps), 1, DOCUMENTS))
    shifts = rng.normal(0, seed_deviation, (len(gaps), seeds, 1)) - np.reshape(gaps, (-1, 1, 1))
    values = values + _UNIT * shifts
    rows = [np.column_stack([own.mean(axis=0), np.ones(DOCUMENTS)]) for own in values]
    by_seed = values.mean(axis=2)
    best, *others = np.argsort(-by_seed.mean(axis=1))
    spreads = [SeedSpread.of(by_seed[best], by_seed[other]) for other in others]
    is_worse = np.zeros(len(gaps), bool)
    verdicts = against_best(rows[best], [rows[other] for other in others], spreads)
    is_worse[others] = [verdict == "lower" for verdict in verdicts]
    return is_worse


def false_rate(tables: int, rows: int, seeds: int, deviation: float, behind: int = 0) -> float:
    """The share of tables in which any of the equal best rows is called worse.

    So many further rows are far `behind`, and make the test bolder as they drop out.
    """
    rng, gaps = np.random.default_rng(0), [0] * rows + [20] * behind
    found = [called_worse(rng, gaps, seeds, deviation)[:rows].any() for _ in range(tables)]
    return float(np.mean(found))


def power(tables: int, rows: int, seeds: int, deviation: float, gap: float) -> float:
    """How often the one row that is behind is called worse. The others are equal."""
    rng, gaps = np.random.default_rng(1), [0] * (rows - 1) + [gap]
    return float(np.mean([called_worse(rng, gaps, seeds, deviation)[-1] for _ in range(tables)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400)
    tables, lines = parser.parse_args().tables, []
    for setting in _SETTINGS:
        rates = [false_rate(tables, *setting, behind) for behind in (0, 3)]
        rates += [power(tables // 4, *setting, gap) for gap in _GAPS]
        lines.append([*map(str, setting), *(f"{100 * rate:.1f}" for rate in rates)])
    header = ["Rows", "Seeds", "Their deviation", "False", "False, with 3 far behind"]
    print(markdown(Table([*header, *(f"Power at {gap}" for gap in _GAPS)], lines)))


if __name__ == "__main__":
    main()
