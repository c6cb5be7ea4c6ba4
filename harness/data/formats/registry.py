"""Find the file formats through entry points, and choose the one that a file has."""

from __future__ import annotations

import inspect

from harness.core.errors import HarnessError
from harness.data.formats import jsonl, tables
from harness.data.formats.format import CorpusFile, FileFormat
from harness.data.formats.header import NoDocumentsError
from harness.system.entry_points import entry_point, imported, registered
from harness.system.progress import log

GROUP = "harness.formats"


def load_format(name: str) -> FileFormat:
    entry = entry_point(GROUP, name, "format")
    loaded = imported(entry, "format")
    is_format = isinstance(loaded, type) and issubclass(loaded, FileFormat)
    if not is_format or inspect.isabstract(loaded) or not hasattr(loaded, "suffixes"):
        raise HarnessError(
            f"{entry.value} must be a subclass of harness.FileFormat with `suffixes`, `fits` and "
            "`read`."
        )
    return loaded()


def all_formats(*, quietly: bool = False) -> dict[str, FileFormat]:
    """One broken plugin does not keep the other formats from being read."""
    formats = {}
    for name in sorted(registered(GROUP).names):
        try:
            formats[name] = load_format(name)
        except HarnessError as error:
            if not quietly:
                log.warning("%s", error)
    return formats


def suffix_groups() -> list[tuple[str, ...]]:
    """Other files in a corpus's folder often end in .txt or .json, so tables come first."""
    known = {suffix for format_ in all_formats().values() for suffix in format_.suffixes}
    others = sorted(known - {*tables.SUFFIXES, ".json"})
    packed = tuple(suffix + packing for suffix in others for packing in ("", ".gz"))
    return [tables.SUFFIXES, packed, (".json", ".json.gz")]


def format_name(file: CorpusFile, preferred: str | None = None) -> str:
    """That of the one format which fits, or the `preferred` one if it is among several."""
    formats, suffix = all_formats(), file.suffix
    possible = {name: format_ for name, format_ in formats.items() if suffix in format_.suffixes}
    if not possible:
        suffixes = sorted({suffix for format_ in formats.values() for suffix in format_.suffixes})
        raise HarnessError(f"Cannot tell the format of {file.path}. Use {', '.join(suffixes)}.")
    fitting = [name for name, format_ in possible.items() if format_.fits(file)]
    if preferred in fitting:
        return preferred
    general = {other for name in fitting for other in formats[name].refines if other != name}
    names = [name for name in fitting if name not in general] or fitting
    if len(names) > 1:
        lines = " or ".join(f"'format: {name}'" for name in names)
        raise HarnessError(
            f"{file.path} fits the formats {' and '.join(names)}. Put {lines} in a dataset.yaml."
        )
    if names:
        return names[0]
    if not (first := jsonl.first_line(file.path, file.encoding).strip()):
        raise HarnessError(f"{file.path} is empty.")
    raise NoDocumentsError(
        f"Cannot tell the format of {file.path}, which starts with {first[:60]!r}. It has no "
        f"header with columns such as {', '.join(list(file.columns)[:4])}, and fits none of "
        f"{', '.join(possible)}. Add a first line that names the columns 'text' and 'labels', or "
        "put 'columns: {text: NAME, labels: NAME}' or 'format: NAME' in a dataset.yaml."
    )
