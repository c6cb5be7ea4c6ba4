"""What the summary calls each of its lines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from harness.reports.tables.selection import Selection, short_approach
from harness.reports.tables.summary_columns import Method, SummaryColumn


def method_names(columns: Sequence[SummaryColumn], selection: Selection) -> dict[Method, str]:
    """Lines of one name are told apart by their track, and failing that by their key."""
    # The approach, its short name, and the recipe or variant.
    known: dict[Method, tuple[str, str, str]] = {}
    for column in reversed(columns):
        for method, row in column.rows.items():
            variant = row.variant or row.recipe_name
            known[method] = row.record.approach, short_approach(row.record), variant
    absent = {method: own[0].first for column in columns for method, own in column.absences.items()}
    for method, run in absent.items():
        known.setdefault(method, (run.approach, short_approach(run), run.recipe))

    names = {method: _plain_name(method, *parts, selection) for method, parts in known.items()}
    for field in ("track", "key", "stacked_on"):
        values = defaultdict(set)
        for method, name in names.items():
            values[name, method.is_imported].add(getattr(method, field))
        for method, name in list(names.items()):
            if len(values[name, method.is_imported]) > 1:
                names[method] += f" [{getattr(method, field)}]"
    for method in names:
        rows = [column.rows[method] for column in columns if method in column.rows]
        if rows and all(row.has_no_usable_reply for row in rows):
            names[method] += " (no usable reply)"
    return names


def _plain_name(
    method: Method, approach: str, short_name: str, variant: str, selection: Selection
) -> str:
    names, is_variant = selection.names, method.key not in (approach, short_name)
    if is_variant and method.key in names:
        return f"{names[method.key]} (submitted)" if method.is_submitted else names[method.key]
    name = names.get(method.key, names.get(approach, short_name))
    name = selection.stacked(method.stacked_on, name)
    if is_variant:
        return f"{name} ({variant})"
    return f"{name} (submitted)" if method.is_submitted else name
