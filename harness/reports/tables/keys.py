"""What must agree for two runs to be ranked in one table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from harness.evaluation.evaluations import Evaluation
from harness.evaluation.protocols import PROTOCOLS
from harness.store.records import Record

# Pairs of a name that a message can use, and a value.
TableKey = tuple[tuple[str, str], ...]
_NAMES = {"labels": "gold labels", "hierarchy": "label hierarchy", "lists": "category lists"}


def _source(record: Record) -> str:
    return f"{record.data_fingerprint}-{record.thesaurus_fingerprint}-{record.task}"


def known_label_fingerprints(records: Iterable[Record]) -> dict[str, dict[str, str]]:
    """By data, thesaurus and task, for the records that do not hold them."""
    return {_source(r): r.label_fingerprints for r in records if r.label_fingerprints}


def table_key(
    record: Record, evaluation: Evaluation, known: Mapping[str, Mapping[str, str]]
) -> TableKey:
    if fingerprints := record.label_fingerprints or known.get(_source(record)):
        used = PROTOCOLS[evaluation.protocol].depends_on
        labels = {_NAMES[part]: fingerprints[part] for part in used if part in fingerprints}
    else:
        labels = {"thesaurus": record.thesaurus_fingerprint or ""}
    return (
        ("corpus", record.data_fingerprint),
        *labels.items(),
        ("task", record.task),
        ("protocol", evaluation.protocol),
        ("headline", record.headline),
        ("terms to pick from", "listed" if evaluation.choices == "listed" else ""),
        ("test documents", evaluation.documents_fingerprint),
    )


def key_differences(key: TableKey, other: TableKey) -> list[str]:
    """The names of what differs between two tables."""
    values, other_values = dict(key), dict(other)
    names = [name for name in values if values[name] != other_values.get(name, values[name])]
    if values.keys() != other_values.keys():  # One knows only the whole thesaurus.
        names.append("thesaurus")
    return names
