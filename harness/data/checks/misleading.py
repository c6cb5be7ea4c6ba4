"""Find data on which a run's metrics would mislead."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from harness.core.documents import Document, spelt_out
from harness.core.errors import HarnessError
from harness.core.features import feature_bytes
from harness.data.dataset import Dataset
from harness.data.names import HUB_PREFIX, SPLITS, SplitName
from harness.data.registry import dataset_names
from harness.data.splitting.samples import Size
from harness.system.progress import log

# A URI, or one word with a digit in it, such as 4315, A01B or LABEL_7.
_BARE_ID = re.compile(r"\w+://\S+|urn:\S+|(?=\S*\d)\S+")


def require_labels(data: Dataset, name: SplitName, size: Size) -> None:
    """Without labels, no threshold can be chosen and no metric is defined."""
    if data.split(name, size).gold.nnz:
        return
    if data.splits[name].gold.nnz:
        raise HarnessError(f"No document in the {name} sample has a label. Raise --sample.")
    hub_name = data.name.removeprefix(HUB_PREFIX)
    on_hub = f" Add 'hub: {hub_name}' to that file, and pass it as --dataset."
    raise HarnessError(
        f"No {name} document of {data.name} has a label, so that split cannot be scored. Label "
        f"it, or put 'ignore_splits: [{name}]' in a dataset.yaml to take one out of train instead."
        + (on_hub if data.name.startswith(HUB_PREFIX) else "")
    )


def warn_of_misleading_data(data: Dataset, approach: str, reads_label_names: bool) -> None:
    if reads_label_names:
        _warn_of_bare_ids(data, approach)
    # The splits of a registered data set are its publishers', and are not the user's to mend.
    if data.name not in dataset_names():
        _warn_of_copies(data)
        _warn_of_missing_labels(data)


def _warn_of_bare_ids(data: Dataset, approach: str) -> None:
    terms = data.labels.terms
    bare = [term.id for term in terms if term.name == term.id and _BARE_ID.fullmatch(term.id)]
    if len(bare) > len(terms) / 2:
        log.warning(
            "%s reads label names, but %d of the %d labels are bare ids, such as %r. Its metrics "
            "will not show what it can do. Put the columns id and name in a table, and "
            "'labels: THAT_FILE' in a dataset.yaml.",
            *(approach, len(bare), len(terms), bare[0]),
        )


def _warn_of_copies(data: Dataset) -> None:
    def content(document: Document) -> int:
        return hash((feature_bytes(document), *document.text.casefold().split()))

    hashes = {name: list(map(content, split.documents)) for name, split in data.splits.items()}
    pairs: list[tuple[SplitName, SplitName]] = [
        ("test", "train"),
        ("validation", "train"),
        ("test", "validation"),
    ]
    for name, other in pairs:
        known = set(hashes[other]) - {content(Document(""))}
        ids = data.splits[name].ids
        if copies := [id_ for id_, text in zip(ids, hashes[name], strict=True) if text in known]:
            log.warning(
                "%d of the %d %s texts are also in %s, such as that of %r. This makes the %s "
                "metrics too high. Remove the copies from one split.",
                *(len(copies), len(ids), name, other, copies[0], name),
            )


def _warn_of_missing_labels(data: Dataset) -> None:
    if not len(data.splits["train"]):
        return
    shares = {name: np.mean(np.diff(split.gold.indptr) == 0) for name, split in data.splits.items()}
    for name in SPLITS[1:]:
        if shares["train"] + 0.25 < shares[name] < 1:
            log.warning(
                "%.0f%% of the %s documents have no label, against %.0f%% in train. Each label "
                "selected for them counts as wrong. Remove those that are not labelled yet.",
                *(100 * shares[name], name, 100 * shares["train"]),
            )


def warn_of_unread_text(data: Dataset, approach: str, fields: Sequence[str]) -> None:
    """A plugin or a setting may read the titles of a corpus whose text is its body."""
    documents, chosen = data.splits["train"].documents, spelt_out(fields, data.fields)
    if set(data.fields) <= set(chosen):
        return
    lengths = {field: sum(len(d.join([field])) for d in documents) for field in data.fields}
    unread = [field for field in lengths if field not in chosen]
    total = sum(lengths.values())
    if (read := total - sum(lengths[field] for field in unread)) < total / 2:
        log.warning(
            "%s reads only %.0f%% of this corpus's text, and not its %s. To change that, add to "
            "the 'fields' in its settings.",
            *(approach, 100 * read / total, " or ".join(unread)),
        )
