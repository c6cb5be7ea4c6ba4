"""Find data sets through entry points, and import one only when it is used."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import suppress

from harness.core.errors import HarnessError
from harness.data.corpus import Corpus
from harness.data.plugin import DatasetInfo, DatasetPlugin
from harness.system.entry_points import entry_point, imported, registered

GROUP = "harness.datasets"


def dataset_names() -> list[str]:
    return sorted(registered(GROUP).names)


def load_plugin(name: str) -> DatasetPlugin:
    entry = entry_point(GROUP, name, "data set")
    loaded = imported(entry, "data set")
    if not (isinstance(loaded, type) and issubclass(loaded, DatasetPlugin)):
        raise HarnessError(f"{entry.value} is not a subclass of harness.DatasetPlugin.")
    if inspect.isabstract(loaded) or not isinstance(getattr(loaded, "info", None), DatasetInfo):
        raise HarnessError(f"The data set {name!r} needs a method `load` and a DatasetInfo `info`.")
    return loaded(name)


def info_of(name: str) -> DatasetInfo | None:
    """None for a user's own data, and for a plugin that is missing or broken."""
    with suppress(HarnessError):
        return load_plugin(name).info
    return None


def built_in_infos() -> Iterator[DatasetInfo]:
    for entry in registered(GROUP):
        if entry.module.startswith("harness.") and (info := info_of(entry.name)):
            yield info


def original_of(corpus: Corpus) -> DatasetInfo | None:
    """A whole copy of a built-in corpus is that corpus, and so shares its tables."""
    sizes = {name: len(examples) for name, examples in corpus.splits.items() if examples}
    alike = (i for i in built_in_infos() if {s: n for s, n in i.documents.items() if n} == sizes)
    return next((info for info in alike if info.fingerprint == corpus.fingerprint), None)
