"""`dataset.yaml`, which says how a user's files are to be read."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from harness.core.config import Config, read_yaml, validate
from harness.core.errors import HarnessError
from harness.data.readers.jsonl import Row, column_name
from harness.data.readers.rows import COLUMNS
from harness.data.splitting import SplitRule

SUFFIXES = (".yaml", ".yml")
_Column = Literal["id", "title", "text", "header", "recitals", "attachments", "labels", "split"]


class DatasetSettings(Config):
    """Paths count from its folder."""

    file: str | None = None
    hub: str | None = None
    subset: str | None = None  # Of the Hub data set.
    # Our name for a column, and the file's.
    columns: dict[_Column, str] = {}  # noqa: RUF012  # pydantic copies it
    label_separator: str | None = Field(default=None, min_length=1)
    split: SplitRule | None = None
    taxonomy: str | None = None
    language: str = "en"  # Of the names in a SKOS file.

    @classmethod
    def read(cls, source: Path, **changes: Any) -> Self:
        """From a YAML file, or from the one in a folder if there is one."""
        paths = [source] if source.is_file() else [source / f"dataset{s}" for s in SUFFIXES]
        existing = [path for path in paths if path.is_file()]
        if len(existing) > 1:
            raise HarnessError(f"There are both {existing[0]} and {existing[1]}. Keep one.")
        values = read_yaml(existing[0]) if existing else {}
        return validate(cls, values | changes, str(existing[0] if existing else source))

    @property
    def column_names(self) -> list[str]:
        return [*map(column_name, self.columns.values()), *COLUMNS]

    def renamed(self, row: Row, *, all_needed: bool = True) -> Row:
        place, fields = row
        theirs = {ours: column_name(name) for ours, name in self.columns.items()}
        if all_needed and (absent := [name for name in theirs.values() if name not in fields]):
            raise HarnessError(f"{place} has no {absent[0]!r}. Its keys: {', '.join(fields)}.")
        kept = {key: value for key, value in fields.items() if key not in theirs.values()}
        return place, kept | {str(ours): fields[n] for ours, n in theirs.items() if n in fields}
