"""The label space and the gold labels that a task gives a corpus."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from scipy import sparse

from eurovoc import Level, Thesaurus
from harness.core.document_table import document_ids
from harness.core.documents import Split, indicator_matrix
from harness.core.errors import HarnessError
from harness.core.labels import LabelSpace
from harness.core.scores import NO_LABEL
from harness.core.vocabulary import NOT_FOUND, Vocabulary, positions_in
from harness.data.corpus import Corpus
from harness.data.label_lists import LabelLists
from harness.data.names import LabelSpaceName, SplitName

_LEVELS: dict[str, Level] = {"concepts": "concept", "subdomains": "subdomain", "domains": "domain"}


def task_splits(
    name: str, task: str, corpus: Corpus, thesaurus: Thesaurus | None, label_space: LabelSpaceName
) -> tuple[LabelSpace, dict[SplitName, Split]]:
    labels, gold = _gold_labels(name, task, corpus, thesaurus, label_space)
    pa.default_memory_pool().release_unused()  # Arrow would keep what its hash tables took.
    splits = {}
    for split, examples in corpus.tables.items():
        documents, days, excluded = examples.documents, None, None
        if corpus.dates:
            days = np.array([corpus.dates[id_].toordinal() for id_ in document_ids(documents)], int)
        if corpus.excluded and task == "concepts":
            lists = [corpus.excluded.get(id_, ()) for id_ in document_ids(documents)]
            excluded = _indicators(LabelLists.of(lists), labels)
        # A table of its own, since a user may change it.
        splits[split] = Split(documents.with_packed_features()[:], gold[split], days, excluded)
    return labels, splits


def _declared_ids(thesaurus: Thesaurus, *, with_deprecated: bool) -> pa.Array:
    if isinstance(thesaurus, Vocabulary):
        return thesaurus.ids
    left_out = set() if with_deprecated else thesaurus.deprecated
    return pa.array(thesaurus.concepts.keys() - left_out, pa.large_string())


def _gold_labels(
    name: str, task: str, corpus: Corpus, thesaurus: Thesaurus | None, label_space: LabelSpaceName
) -> tuple[LabelSpace, dict[SplitName, sparse.csr_array]]:
    written = {split: examples.labels for split, examples in corpus.tables.items()}
    occurring = pa.concat_arrays([lists.used_names for lists in written.values()])
    if not len(occurring):
        raise HarnessError(f"No document of {name} has a label.")
    declared = _declared_ids(thesaurus, with_deprecated=True) if thesaurus else occurring
    if thesaurus and (is_missing := positions_in(declared, occurring) == NOT_FOUND).any():
        missing = occurring.filter(is_missing).unique().sort()
        raise HarnessError(
            f"{len(missing)} labels of {name} are not in {thesaurus.name}, such as "
            f"{missing[0].as_py()!r}."
        )
    if label_space == "all":
        if thesaurus is None:
            raise HarnessError(
                f"The label space 'all' needs a vocabulary, and {name} has none. Put "
                "'labels: FILE' or 'taxonomy: FILE' in dataset.yaml."
            )
        occurring = pa.concat_arrays([_declared_ids(thesaurus, with_deprecated=False), occurring])
    concepts = LabelSpace(occurring, thesaurus)
    gold = {split: _indicators(lists, concepts) for split, lists in written.items()}
    if task == "concepts":
        return concepts, gold
    if not (thesaurus and thesaurus.domains):
        raise HarnessError(
            f"The task {task} needs a taxonomy. Put 'taxonomy: eurovoc' in dataset.yaml."
        )
    level = _LEVELS[task]
    above = [[a.id for a in thesaurus.ancestors(t) if a.level == level] for t in concepts.terms]
    labels = LabelSpace((id_ for ids in above for id_ in ids), thesaurus, level)
    upwards = indicator_matrix([[labels.column[id_] for id_ in ids] for ids in above], len(labels))
    return labels, {split: _as_ones(matrix @ upwards) for split, matrix in gold.items()}


def _indicators(lists: LabelLists, labels: LabelSpace) -> sparse.csr_array:
    columns, pointers = labels.columns_of(lists.names)[lists.codes], lists.starts
    is_label = columns != NO_LABEL  # An excluded label may lie outside the label space.
    pointers = np.concatenate([[0], is_label.cumsum()]).astype(np.int32)[pointers]
    arrays = (np.ones(is_label.sum(), np.float32), columns[is_label], pointers)
    return _as_ones(sparse.csr_array(arrays, shape=(len(lists), len(labels))))


def _as_ones(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
