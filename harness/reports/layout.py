"""Lay leaderboards out for people: columns, marks and published figures."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from harness.config import read_yaml
from harness.locations import CONFIGS
from harness.metrics.names import ZERO_SHOT, Metrics, ProtocolName
from harness.reports.leaderboard import Entry, ranked_tables
from harness.reports.tables import Table, markdown, percent
from harness.runs.record import Evaluation, Record

COLUMNS: dict[ProtocolName, tuple[str, ...]] = {
    "open": ("RP@5", "nDCG@5", "P@1", "micro-F1", "PSP@5", "macro-F1", "few/RP@5", "zero/RP@5"),
    "gold-subdomains": ("relaxed/F1", "relaxed/P", "relaxed/R", "strict/F1"),
}
_ZERO_SHOT_COLUMNS: dict[ProtocolName, tuple[str, ...]] = {
    "open": ("zero/RP@5", "RP@5"),
    "gold-subdomains": ("zero/relaxed/F1", "zero/relaxed/P", "zero/relaxed/R", "relaxed/F1"),
}
_LEGEND = (
    "Test figures in percent. Brackets hold a 95% interval. Time covers fitting and all scoring "
    "of validation and test, after each epoch too; (warm) marks a run that reused cached work."
)


def columns_of(record: Record, evaluation: Evaluation) -> list[str]:
    """The figures worth showing for one evaluation."""
    protocol = evaluation.protocol
    if evaluation.sample == ZERO_SHOT:
        return list(_ZERO_SHOT_COLUMNS[protocol])
    columns = list(COLUMNS[protocol])
    if protocol == "open" and record.task == "domains":
        columns[4:] = ["subset-accuracy", "pair-accuracy"]  # As in the multi-answer paper.
    elif protocol == "open" and evaluation.sample != "full":
        columns.remove("zero/RP@5")  # A sample holds too few documents with unseen labels.
    return columns + [name for name in ["first-stage/RP@5"] if name in evaluation.metrics]


def figure(metrics: Metrics, name: str) -> str:
    """A metric in percent, with its interval if it has one."""
    low, high = metrics.get(f"{name}/low"), metrics.get(f"{name}/high")
    interval = "" if low is None or high is None else f" ({100 * low:.0f}-{100 * high:.0f})"
    return percent(metrics.get(name)) + interval


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def measured(entries: list[Entry], most_metrics: int | None = None) -> Table:
    record, evaluation = entries[0].record, entries[0].evaluation
    named = (name for entry in entries for name in columns_of(entry.record, entry.evaluation))
    columns = list(dict.fromkeys(named))[:most_metrics]
    documents = f"all {record.split_sizes['test']:,}"
    if evaluation.sample == ZERO_SHOT:
        documents = f"the {evaluation.documents:,} zero-shot"
    elif evaluation.sample != "full":
        kind = "z95 sample" if evaluation.sample == "z95" else "sample"
        documents = f"{kind} of {evaluation.documents:,}"
    name = f"{record.dataset} (synthetic)" if record.synthetic else record.dataset
    about = ("Approach", "Backbone", "Recipe")
    return Table(
        [*about, *columns, "Trained on", "Time", "Hardware", "Run"],
        [_cells(entry, columns) for entry in entries],
        f"{name}, {record.task}, {evaluation.protocol}: {documents} test documents",
        f"Data {record.data_fingerprint}, thesaurus {record.thesaurus_fingerprint or 'none'}.",
    )


def _cells(entry: Entry, columns: list[str]) -> list[str]:
    record = entry.record
    sampled = record.train_documents < record.split_sizes["train"]
    return [
        record.approach,
        record.backbone or "-",
        entry.recipe,
        *(figure(entry.evaluation.metrics, name) for name in columns),
        f"{record.train_documents:,}{' (sample)' if sampled else ''}",
        duration(record.seconds) + (" (warm)" if record.warm_cache else ""),
        str(record.hardware),
        record.hash,
    ]


def _published() -> Iterator[Table]:
    for protocol, entries in read_yaml(CONFIGS / "published.yaml").items():
        names = list(dict.fromkeys(name for entry in entries for name in entry["metrics"]))
        rows = [
            [entry["method"], *(str(entry["metrics"].get(n, "-")) for n in names), entry["source"]]
            for entry in entries
        ]
        title = f"Published by others, not run here: eurlex57k, concepts, {protocol}"
        yield Table(["Method", *names, "Source"], rows, title)


def leaderboard_tables(results: Path, most_metrics: int | None = None) -> list[Table]:
    ranked = ranked_tables(results)
    real = any((t[0].record.dataset, t[0].record.task) == ("eurlex57k", "concepts") for t in ranked)
    return [*(measured(table, most_metrics) for table in ranked), *(_published() if real else ())]


def leaderboard_markdown(results: Path) -> str:
    heading = f"# Leaderboard\n\nMade by `harness leaderboard --format markdown`. {_LEGEND}\n"
    return "\n".join([heading, *map(markdown, leaderboard_tables(results))])
