"""Sort run records into tables whose rows can fairly be compared."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.core.errors import HarnessError
from harness.data.names import DEFAULT_DATASET
from harness.evaluation.protocols import PROTOCOLS
from harness.metrics.bootstrap import bootstrap, interval
from harness.metrics.names import ZERO_SHOT
from harness.reports.entries import Entry, Row, entries_of, on_zero_shot_documents
from harness.reports.selection import EVERYTHING, Names, Selection
from harness.reports.standings import oriented, standings
from harness.reports.tables import Table, percent, table_html
from harness.store.folders import Run, run_folders
from harness.store.records import Record, RunRecord
from harness.system.files import digest
from harness.system.progress import log

if TYPE_CHECKING:
    import pandas


def read_runs(results: Path) -> list[Run]:
    """Every run whose record can be read. A damaged one is left out, with a warning."""
    if not results.is_dir():
        raise HarnessError(f"There is no results folder {results}. `harness run` makes one.")
    runs = []
    for folder in run_folders(results):
        try:
            runs.append(Run.open(folder))
        except HarnessError as error:
            log.warning("Left out: %s", error)
    return runs


def grouped_tables(results: Path, selection: Selection = EVERYTHING) -> list[list[Row]]:
    """Real data before synthetic, whole test splits before samples, and the best row first."""
    grouped: dict[Any, dict[Any, dict[int, Entry]]] = defaultdict(lambda: defaultdict(dict))
    runs = read_runs(results)
    records = {name: run.record for run in runs for name in (run.record.run, run.record.hash)}
    for entry in _with_zero_shot_rows(entries_of(*runs)):
        settings = hash_without_seed(entry.record, records)
        by_seed, seed = grouped[entry.table_key][settings], entry.record.seed
        # A blend is made anew when a member changes, and the newest one counts.
        if seed not in by_seed or by_seed[seed].record.finished < entry.record.finished:
            by_seed[seed] = entry
    tables = [
        [Row([by_seed[seed] for seed in sorted(by_seed)]) for by_seed in table.values()]
        for table in grouped.values()
    ]
    for rows in tables:
        rows.sort(key=lambda row: -oriented(row, row.ranking_metric))
        _mark_rows_with_other_code(rows)
        _mark_rows_with_other_defaults(rows)
    return selection.apply(sorted(tables, key=_place))


def _with_zero_shot_rows(entries: list[Entry]) -> list[Entry]:
    """Where a run asked for a table of the zero-shot documents, every full run belongs in it."""
    tables = {
        e.table_key: e.record.data_fingerprint for e in entries if e.evaluation.sample == ZERO_SHOT
    }
    corpora = set(tables.values())
    derived = (on_zero_shot_documents(e) for e in entries if e.record.data_fingerprint in corpora)
    return entries + [entry for entry in derived if entry and entry.table_key in tables]


def ranked_tables(results: Path, selection: Selection = EVERYTHING) -> list[list[Row]]:
    """The tables that are worth showing, with intervals and paired tests."""
    return [_tested(rows) for rows in grouped_tables(results, selection) if _is_needed(rows)]


def _is_needed(rows: Sequence[Row]) -> bool:
    """A full run is also scored on samples, but only for the sake of runs that are not."""

    def has_larger_table(entry: Entry) -> bool:
        own = entry.evaluation
        if own.sample == ZERO_SHOT:
            return own not in entry.record.evaluations
        return own.sample == "z95" and any(
            (other.split, other.protocol, other.sample) == ("test", own.protocol, "full")
            for other in entry.record.evaluations
        )

    return not all(has_larger_table(row.entries[0]) for row in rows)


def hash_without_seed(record: Record, records: Mapping[str, Record]) -> str:
    """Equal for runs that differ only in their seed, or in that of the runs that they name."""
    if not isinstance(record, RunRecord):
        same = {"approach", "data_fingerprint", "thesaurus_fingerprint", "task", "sample"}
        return digest([record.model_dump(include=same), sorted(record.predictions)])

    def without_seeds(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without_seeds(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [without_seeds(inner) for inner in value]
        if value in records:
            return hash_without_seed(records[value], {})
        return value

    config = without_seeds(record.config)
    return record.model_copy(update={"seed": 0, "members": [], "config": config}).identity_digest


def _mark_rows_with_other_code(rows: list[Row]) -> None:
    versions = Counter(name for name, _ in {version for row in rows for version in row.versions})
    for row in rows:
        row.shows_source_hash = any(versions[name] > 1 for name, _ in row.versions)


def _mark_rows_with_other_defaults(rows: list[Row]) -> None:
    """One recipe gives other settings after a change of `language`, or of a default."""
    alike = defaultdict(list)
    for row in rows:
        alike[row.record.approach, row.backbone, row.changed_recipe, *row.versions].append(row)
    for group in alike.values():
        if len({digest(row.trained[0].config) for row in group if row.trained}) > 1:
            languages = [row.record.language for row in group]
            for row, language in zip(group, languages, strict=True):
                row.distinction = f"language {language}" if language else "no language"
                if languages.count(language) > 1:
                    row.distinction = f"the settings of {row.record.hash}"


def _tested(rows: list[Row]) -> list[Row]:
    metric = rows[0].ranking_metric
    if any(row.fraction(metric) is not None for row in rows):
        for row, standing in zip(rows, standings(rows, metric), strict=True):
            fractions = {name: row.fraction(name) for name in (metric, *row.entries[0].fractions)}
            row.intervals = {
                n: interval(bootstrap([f])) for n, f in fractions.items() if f is not None
            }
            row.standing = standing
    return rows


def _place(table: list[Row]) -> tuple[Any, ...]:
    record, evaluation = table[0].record, table[0].evaluation
    is_default = record.dataset.startswith(DEFAULT_DATASET)  # Its variants follow it.
    data = (record.synthetic, not is_default, record.dataset, record.data_fingerprint, record.task)
    protocol = list(PROTOCOLS).index(evaluation.protocol)
    return (*data, -evaluation.documents, protocol, evaluation.choices == "listed")


def _as_json(entry: Entry, row: Row, selection: Selection) -> dict[str, Any]:
    record, evaluation = entry.record, entry.evaluation
    trained = record if isinstance(record, RunRecord) else None
    return {
        "run": record.run,
        "approach": record.approach,
        "backbone": row.backbone,
        "recipe": trained.recipe if trained else row.recipe_name,
        "overrides": trained.overrides if trained else {},
        "seed": record.seed,
        "dataset": record.dataset,
        "name": selection.approach_name(row),
        "imported": bool(record.imported),
        "approach_version": trained.approach_version if trained else row.recipe_name,
        "synthetic": record.synthetic,
        "task": record.task,
        "protocol": evaluation.protocol,
        "sample": evaluation.sample,
        "label_space": record.label_space,
        "picks_beyond_labels": evaluation.choices == "listed",
        "table": "-".join(value for _, value in entry.table_key if value),
        "train_documents": trained and trained.train_documents,
        "test_documents": evaluation.documents,
        "seconds": trained and trained.seconds,
        "test_documents_per_second": trained and trained.test_documents_per_second,
        "model_bytes": trained and trained.model_bytes,
        "warm_cache": bool(trained and trained.warm_cache),
        "hardware": trained and str(trained.hardware),
        "command": entry.command,
        # These three speak of the mean over the seeds.
        "seeds": len(row.entries),
        "standing": row.standing,
        "intervals": {name: list(bounds) for name, bounds in row.intervals.items()},
        "metrics": {
            name: evaluation.metrics[name]
            for name in selection.metrics or evaluation.metrics
            if name in evaluation.metrics
        },
    }


class LeaderboardRows(list[dict[str, Any]]):
    """A list of dictionaries that is also a table."""

    def flat(self) -> list[dict[str, Any]]:
        """With a key for each metric."""
        return [{k: v for k, v in row.items() if k != "metrics"} | row["metrics"] for row in self]

    def to_pandas(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(self.flat())

    def _repr_html_(self) -> str:
        about = ["dataset", "protocol", "sample", "name", "backbone", "recipe", "seed"]
        usual = ["RP@5", "nDCG@5", "P@1", "micro-F1", "relaxed/F1"]
        metrics = list(dict.fromkeys(name for row in self for name in row["metrics"]))
        shown = metrics if len(metrics) <= 8 else [name for name in usual if name in metrics]
        rows = [
            [
                *(str("-" if row[k] is None else row[k]) for k in about),
                *(percent(row["metrics"].get(m)) for m in shown),
            ]
            for row in self
        ]
        return table_html(Table([*about, *shown], rows, note="In percent. to_pandas() has more."))


def leaderboard(
    results: str | Path = "results",
    *,
    datasets: Names = None,
    approaches: Names = None,
    metrics: Names = None,
    names: Mapping[str, str] | None = None,
    task: str | None = None,
) -> LeaderboardRows:
    """List every run, as `harness leaderboard --format json` does.

    Parameters
    ----------
    results : str or Path
        The folder of runs.
    datasets, approaches, metrics : str or list of str, optional
        Keep only these. An approach can also be APPROACH/RECIPE, or the hash of a run.
    names : mapping of str to str, optional
        The "name" of an approach's rows.
    task : {"concepts", "subdomains", "domains"}, optional

    Returns
    -------
    list of dict
        One row for each run, protocol and test sample. Compare only rows with the same "table".
        The list has the method `to_pandas`.

    Raises
    ------
    HarnessError
        If the folder does not exist, or no run passes a filter.
    """
    selection = Selection.of(datasets, approaches, metrics, names, task)
    rows = (row for table in grouped_tables(Path(results), selection) for row in _tested(table))
    return LeaderboardRows(_as_json(entry, row, selection) for row in rows for entry in row.entries)
