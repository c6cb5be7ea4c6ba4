"""Two runs, or two rows of several seeds, side by side on the same test documents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from harness.core.errors import HarnessError, unknown
from harness.data.loading import DataSource
from harness.evaluation.evaluations import Evaluation
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import PROTOCOLS, OpenProtocol
from harness.evaluation.score_store import ScoreStore
from harness.evaluation.significance import (
    ALPHA,
    SeedSpread,
    gap_interval,
    holm,
    over_seeds,
    paired_p_value,
)
from harness.metrics.names import CUTOFFS, GROUPS, cutoff_of
from harness.metrics.ratios import Summands, precision_recall_f1
from harness.metrics.registry import metric_named
from harness.reports.errors.decisions import Decisions
from harness.reports.formats.html import table_html
from harness.reports.tables.entries import Entry, Row
from harness.reports.tables.grouping import SharedRows, shared_rows
from harness.reports.tables.named_runs import RunsName, runs_to_compare
from harness.reports.tables.selection import Names, listed
from harness.reports.tables.table import NOTHING, AnyCell, Cell, Score, Table, caveats_note
from harness.store.folders import SCORES, Run
from harness.store.gold import data_of

if TYPE_CHECKING:
    import pandas


class Difference(NamedTuple):
    """One metric. `low` and `high` bound the first side's value minus the second's."""

    protocol: str
    documents: int
    metric: str
    first: float
    second: float
    low: float
    high: float
    p: float  # After Holm's correction for all the metrics compared.

    @property
    def separable(self) -> bool:
        return self.p < ALPHA

    @property
    def better(self) -> str | None:
        """The side that is significantly better: "A", "B" or None."""
        if not self.separable:
            return None
        is_higher = self.first > self.second
        return "A" if is_higher == metric_named(self.metric).higher_is_better else "B"


class Side(NamedTuple):
    """One row's part in a paired test."""

    by_seed: Sequence[float]
    summands: Summands  # Of all seeds together.


def difference_of(first: Side, second: Side, metric: str, evaluation: Evaluation) -> Difference:
    """The test of one metric on the documents of an `evaluation`, with no correction."""
    pair, from_sums = (first.summands, second.summands), metric_named(metric).from_sums
    means = float(np.mean(first.by_seed)), float(np.mean(second.by_seed))
    spread = SeedSpread.of(first.by_seed, second.by_seed)
    p = spread.p_value(paired_p_value(pair, from_sums), pair, from_sums)
    bounds = spread.widen(means[0] - means[1], gap_interval(pair, from_sums))
    documents = evaluation.documents
    if set(GROUPS) & set(metric.split("/")):
        # Only the documents that have a label of the group, or were given one, have a say.
        documents = int(np.count_nonzero(sum(side.sum(axis=1) for side in pair)))
    return Difference(evaluation.protocol, documents, metric, *means, *bounds, p)


def difference_texts(difference: Difference) -> list[str]:
    """The gap, its two bounds and the p-value, as tables show them."""
    metric, p = metric_named(difference.metric), difference.p
    values = difference.first - difference.second, difference.low, difference.high
    signed = (f"{metric.scale * value:+z.{metric.decimals}f}" for value in values)
    return [*signed, "< 0.0001" if p < 0.0001 else f"{p:.4f}"]


class Untested(NamedTuple):
    """A metric for which a run has kept its value, but not its per-document statistics."""

    protocol: str
    documents: int
    metric: str
    first: float | None
    second: float | None
    cause: str


class _TooLittleKeptError(HarnessError):
    pass


class Breakdown(NamedTuple):
    """The selections of both sides, for one label or for all labels of one domain."""

    name: str
    gold: int
    first_f1: float
    second_f1: float
    mistakes_saved: int  # By the first side, in the mean over its seeds.


@dataclass(frozen=True)
class Comparison:
    # All seeds of each side.
    first_runs: Sequence[Run]
    second_runs: Sequence[Run]
    differences: list[Difference]
    untested: list[Untested]
    # Each from the first side's largest win to the second's. Empty where `missing` says why.
    labels: list[Breakdown]
    domains: list[Breakdown]
    missing: str | None
    # Of each side's rankings, if they do not hold all labels.
    cut_at: tuple[tuple[int, int] | None, ...] = (None, None)

    @property
    def covers(self) -> str:
        """The sources of variation that the intervals and p-values account for."""
        return {
            (False, False): "documents",
            (True, True): "documents and seeds",
            (True, False): "documents and the seeds of A",
            (False, True): "documents and the seeds of B",
        }[len(self.first_runs) > 1, len(self.second_runs) > 1]

    def to_pandas(self) -> pandas.DataFrame:
        import pandas

        rows = [
            d._asdict() | {"separable": d.separable, "better": d.better, "covers": self.covers}
            for d in self.differences
        ]
        return pandas.DataFrame(rows)

    def _scores(self, line: Difference | Untested) -> list[Score]:
        runs = (self.first_runs, self.second_runs)
        are_raw = (any(run.record.is_uncalibrated for run in side) for side in runs)
        return [
            Score(metric_named(line.metric), value, cut_at=cut, is_uncalibrated=is_raw)
            for value, cut, is_raw in zip(
                (line.first, line.second), self.cut_at, are_raw, strict=True
            )
        ]

    def to_table(self) -> Table:
        rows: list[list[AnyCell]] = []
        for d in self.differences:
            gap, low, high, p = difference_texts(d)
            values = self._scores(d)
            test = Cell(d.first - d.second, gap, f"({low} to {high})"), Cell(d.p, p)
            verdict = d.better or "not separable"
            rows.append([d.protocol, d.documents, d.metric, *values, *test, verdict])
        for u in self.untested:
            scores = self._scores(u)
            rows.append([u.protocol, u.documents, u.metric, *scores, NOTHING, NOTHING, "untested"])
        header = ["Protocol", "Documents", "Metric", "A", "B", "A - B (95%)", "p", "Better"]
        sides = [
            run.record.run
            + (f" and {len(further)} further seeds" if further else "")
            + run.record.refit_mark
            for run, *further in (self.first_runs, self.second_runs)
        ]
        note = (
            f"Intervals and paired tests cover {self.covers}. "
            "Only the p-values have Holm's correction."
        )
        if self.covers != "documents and seeds":
            note += " A side with one run might give other figures with another seed."
        if not all(d.separable for d in self.differences):
            note += ' "Not separable" is no tie: the interval shows how large the gap may be.'
        note = " ".join([note, *(u.cause for u in self.untested)])
        note += caveats_note(cell for row in rows for cell in row)
        return Table(header, rows, f"A is {sides[0]}, and B is {sides[1]}", note)

    def _repr_html_(self) -> str:
        return table_html(self.to_table())


def compare(
    first: RunsName,
    second: RunsName,
    *,
    results: str | Path = "results",
    dataset: DataSource | None = None,
    metrics: Names = None,
) -> Comparison:
    """Test the differences between two runs or rows, as `harness compare` does.

    Parameters
    ----------
    first, second : str, Path, Run, or a list of those
        A run, or its folder, name or hash. A list holds runs that differ in their seed alone. The
        name of an approach, or APPROACH/RECIPE, stands for its row with all seeds.
    results : str or Path
        The folder of runs.
    dataset : str, Path or Dataset, optional
        Chooses among the data sets that two named approaches have. Runs of an earlier release on
        your own data need it for their labels and for propensity metrics.
    metrics : str or list of str, optional
        Such as "PSP@5" or "few/RP@5". By default, the main metrics of both protocols.

    Returns
    -------
    Comparison
        With `differences`, `untested`, `covers`, `labels`, `domains` and `to_pandas`.

    Raises
    ------
    HarnessError
        If the runs share no table, a metric has no paired test, or the runs kept too little to
        test any of the metrics.
    """
    names = listed(metrics)
    ones, others = runs_to_compare(first, second, Path(results), dataset, names)
    shared = shared_rows(ones, others)
    differences, untested = _differences(_tested(shared, names), dataset)
    missing = None
    try:
        labels, domains = _breakdowns(shared.get(OpenProtocol.name), dataset)
    except HarnessError as error:
        labels, domains, missing = [], [], str(error)
    cut_at = tuple(row.cut_at for row in shared.get(OpenProtocol.name, ())) or (None, None)
    return Comparison(ones, others, differences, untested, labels, domains, missing, cut_at)


def _tested(shared: SharedRows, metrics: Sequence[str]) -> list[tuple[Row, Row, str]]:
    if not metrics:
        return [
            (one, other, metric)
            for protocol, (one, other) in shared.items()
            for metric in PROTOCOLS[protocol].tested_metrics(one.record.headline)
            if one.mean(metric) is not None and other.mean(metric) is not None
        ]
    homes = {m: pair for pair in shared.values() for row in pair for m in row.evaluation.metrics}
    tested = []
    for metric in metrics:
        # A K that no record holds is as well supported as the next one that it does hold.
        k, recorded = cutoff_of(metric), metric
        has_test = metric_named(metric).has_test
        if k and metric not in homes and k <= max(CUTOFFS):
            recorded = metric.replace(f"@{k}", f"@{min(n for n in CUTOFFS if n >= k)}")
        if recorded not in homes:
            raise unknown("metric", metric, homes)
        if not has_test:
            raise HarnessError(
                f"{metric} has no paired test. `harness list metrics` says which have one, and "
                "ranking metrics have it up to K = 100."
            )
        if lacking := [row for row in homes[recorded] if row.mean(recorded) is None]:
            raise HarnessError(f"{metric} is n/a for {lacking[0].record.run}.")
        tested.append((*homes[recorded], metric))
    return tested


def _fraction(entry: Entry, metric: str, dataset: DataSource | None) -> Summands:
    run, statistics = entry.run, entry.statistics
    if statistics and (fraction := statistics.fraction(metric)) is not None:
        return fraction
    if not (run.complete and statistics):
        raise _TooLittleKeptError(
            f"{run.record.run} kept too little to test {metric}, and has no scores. Repeat its run."
        )
    run.require_scores()
    # The stored scores give what the statistics lack.
    data = data_of(run.record, dataset)
    test = data.split("test", run.record.sample["test"])
    scored = ScoredSplit(test, ScoreStore(run.folder / SCORES / "test"), decider=run.record.decider)
    protocol = OpenProtocol(data.labels, data.frequency, [cutoff_of(metric) or 1, max(CUTOFFS)])
    arrays = protocol.evaluate(scored, entry.evaluation.threshold).per_document
    if (fraction := replace(statistics, arrays=arrays).fraction(metric)) is None:
        raise HarnessError(f"{metric} is n/a for {run.record.run}.")
    return fraction


def _differences(
    tested: Sequence[tuple[Row, Row, str]], dataset: DataSource | None
) -> tuple[list[Difference], list[Untested]]:
    differences, untested = [], []
    for one, other, metric in tested:
        where = one.evaluation.protocol, one.evaluation.documents
        try:
            fractions = [[_fraction(e, metric, dataset) for e in r.entries] for r in (one, other)]
        except _TooLittleKeptError as error:
            untested.append(
                Untested(*where, metric, one.mean(metric), other.mean(metric), str(error))
            )
            continue
        from_sums = metric_named(metric).from_sums
        first, second = (
            Side(
                row.values(metric) or [float(from_sums(seed.sum(axis=0))) for seed in seeds],
                over_seeds(seeds),
            )
            for row, seeds in zip((one, other), fractions, strict=True)
        )
        differences.append(difference_of(first, second, metric, one.evaluation))
    if untested and not differences:
        raise HarnessError(untested[0].cause)
    adjusted = holm(np.array([difference.p for difference in differences])).tolist()
    return [d._replace(p=p) for d, p in zip(differences, adjusted, strict=True)], untested


def _breakdowns(
    pair: tuple[Row, Row] | None, dataset: DataSource | None
) -> tuple[list[Breakdown], list[Breakdown]]:
    if pair is None or any(row.mean("micro-F1") is None for row in pair):
        raise HarnessError(
            "They need the labels that both sides select. `harness errors` does not."
        )
    means = []
    for row in pair:
        seeds = [Decisions.of(entry, dataset) for entry in row.entries]
        means.append(np.mean([decisions.by_label for decisions in seeds], axis=0))
    counts, labels = np.array(means), seeds[0].labels
    by_domain: dict[str, list[int]] = {}
    for column, term in enumerate(labels.terms if labels.lists else ()):
        for above in labels.thesaurus.ancestors(term) if labels.thesaurus else ():
            if above.level == "domain":
                by_domain.setdefault(above.name, []).append(column)
    each = [(name, [column]) for column, name in enumerate(labels.names)]
    return _ranked(counts, each), _ranked(counts, list(by_domain.items()))


def _ranked(counts: np.ndarray, groups: list[tuple[str, list[int]]]) -> list[Breakdown]:
    def breakdowns() -> Iterator[Breakdown]:
        for name, columns in groups:
            correct, selected, gold = counts[..., columns].sum(axis=-1).T
            first, second = precision_recall_f1(correct, selected, gold)["F1"].tolist()
            saved = round(np.diff(selected + gold - 2 * correct).item())
            yield Breakdown(name, int(gold[0]), first, second, saved)

    # Weighted, so that a label with one gold document does not head the list.
    return sorted(breakdowns(), key=lambda row: row.gold * (row.second_f1 - row.first_f1))
