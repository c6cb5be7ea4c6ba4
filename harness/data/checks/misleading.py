"""Find data on which a run's metrics would mislead."""

from __future__ import annotations

import re
from string import punctuation

import numpy as np

from harness.core.documents import Split
from harness.core.errors import HarnessError, NotApplicableError
from harness.core.labels import LabelSpace
from harness.data.dataset import Dataset
from harness.data.names import HUB_PREFIX, OWN_PREFIXES, SplitName
from harness.data.splitting.samples import Size, take_sample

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


def require_seen_labels(data: Dataset, name: SplitName, approach: str) -> None:
    """For an approach that knows a label only from its training documents."""
    seen = data.splits["train"].label_counts
    if seen.any() and not seen[data.splits[name].gold.indices].any():
        raise NotApplicableError(
            f"No {name} label of {data.name} occurs in training, and {approach} cannot predict "
            "unseen labels. Use one that reads their names, such as label_match or dual_encoder. "
            "A plugin that does says so in ApproachInfo.reads_label_names."
        )


def nameless_labels(labels: LabelSpace, validation: Split) -> list[str]:
    """The labels that are bare ids, if most are and the texts do not use them. Else none."""
    terms = labels.terms
    bare = [term.id for term in terms if term.name == term.id and _BARE_ID.fullmatch(term.id)]
    if len(bare) <= len(terms) / 2:
        return []
    # A code such as log4j or MP3 is a name, if the texts use it.
    sample, is_used = take_sample(validation, "z95"), []
    for row, document in enumerate(sample.documents):
        words = {word.strip(punctuation) for word in document.text.casefold().split()}
        is_used += [id_.casefold() in words for id_ in labels.ids_at(sample.columns_of(row))]
    return bare if np.mean(is_used) < 0.1 else []


def require_label_names(data: Dataset, approach: str) -> None:
    """For an approach that knows a label only by its name."""
    terms = data.labels.terms
    if bare := nameless_labels(data.labels, data.splits["validation"]):
        remedy = (
            "Put the columns id and name in a table, and 'labels: THAT_FILE' in a dataset.yaml."
            if data.name.startswith((*OWN_PREFIXES, HUB_PREFIX))
            else f"{data.name} comes without their names, so use an approach that learns them "
            "from training documents, such as label_tree."
        )
        raise NotApplicableError(
            f"{approach} knows labels by their names, and {len(bare)} of the {len(terms)} labels "
            f"are bare ids, such as {bare[0]!r}. {remedy}"
        )
