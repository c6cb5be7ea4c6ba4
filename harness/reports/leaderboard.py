"""Sort run records into tables whose rows can fairly be compared."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.metrics.names import HEADLINE
from harness.progress import log
from harness.runs.record import Evaluation, Record, Run, run_folders


@dataclass(frozen=True)
class Entry:
    """One run under one protocol, on one set of test documents."""

    record: Record
    evaluation: Evaluation

    @property
    def comparable(self) -> tuple[str, ...]:
        """Entries share a table only where all of this agrees."""
        record, evaluation = self.record, self.evaluation
        data = (record.data_fingerprint, record.thesaurus_fingerprint or "", record.task)
        return (*data, evaluation.protocol, evaluation.documents_fingerprint)

    @property
    def recipe(self) -> str:
        """The recipe with its changes, so that a changed one never passes for the shipped one."""
        changes = [f"{key}={json.dumps(value)}" for key, value in self.record.overrides.items()]
        seed = [f"seed={self.record.seed}"] if self.record.seed else []
        number = self.record.approach_version
        version = [f"(version {number})"] if number != "1" else []
        return " ".join([self.record.recipe, *changes, *seed, *version])

    def to_json(self) -> dict[str, Any]:
        record, evaluation = self.record, self.evaluation
        named = ("run", "approach", "backbone", "recipe", "overrides", "seed", "dataset")
        return {name: getattr(record, name) for name in named} | {
            "approach_version": record.approach_version,
            "synthetic": record.synthetic,
            "task": record.task,
            "protocol": evaluation.protocol,
            "sample": evaluation.sample,
            "table": "-".join(filter(None, self.comparable)),
            "train_documents": record.train_documents,
            "test_documents": evaluation.documents,
            "seconds": record.seconds,
            "warm_cache": record.warm_cache,
            "hardware": str(record.hardware),
            "metrics": evaluation.metrics,
        }


def read_records(results: Path) -> list[Record]:
    """Every record that can be read. A damaged one is left out, with a warning."""
    if not results.is_dir():
        raise HarnessError(f"There is no results folder {results}. `harness run` makes one.")
    records = []
    for folder in run_folders(results):
        try:
            records.append(Run.open(folder).record)
        except HarnessError as error:
            log.warning("Left out: %s", error)
    return records


def ranked_tables(results: Path) -> list[list[Entry]]:
    """Real data before synthetic, whole test splits before samples, and the best row first."""
    tables = defaultdict(list)
    for record in read_records(results):
        for entry in (
            Entry(record, found) for found in record.evaluations if found.split == "test"
        ):
            tables[entry.comparable].append(entry)
    for entries in tables.values():
        entries.sort(key=lambda e: -(e.evaluation.metrics[HEADLINE[e.evaluation.protocol]] or 0))
    return sorted(tables.values(), key=_place)


def _place(table: list[Entry]) -> tuple[Any, ...]:
    record, evaluation = table[0].record, table[0].evaluation
    data = (record.synthetic, record.dataset, record.data_fingerprint, record.task)
    return (*data, -evaluation.documents, evaluation.protocol != "open")


def leaderboard(results: str | Path = "results") -> list[dict[str, Any]]:
    """Every measured row. Compare only rows with the same `table`."""
    return [entry.to_json() for table in ranked_tables(Path(results)) for entry in table]
