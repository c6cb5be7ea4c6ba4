"""A corpus made ready for one task."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from eurovoc import Level, Thesaurus
from harness.data.corpus import Corpus
from harness.data.demo import demo_corpus, demo_thesaurus
from harness.data.eurlex57k import load_eurlex57k
from harness.data.names import TASKS, SplitName
from harness.data.own import load_own
from harness.data.samples import Size, sample_rows
from harness.data.thesaurus import load_eurovoc
from harness.documents import Split, indicator_matrix
from harness.errors import HarnessError, unknown
from harness.labels import LabelSpace

_LEVELS: dict[str, Level] = {"concepts": "concept", "subdomains": "subdomain", "domains": "domain"}


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    task: str
    labels: LabelSpace
    splits: Mapping[SplitName, Split]
    fingerprint: str
    synthetic: bool = False

    @property
    def thesaurus_fingerprint(self) -> str | None:
        return self.labels.thesaurus.fingerprint if self.labels.thesaurus else None

    @property
    def has_text(self) -> bool:
        """False where the documents are ready features."""
        return not any(document.features for document in self.splits["train"].documents)

    def split(self, name: SplitName, size: Size = "full") -> Split:
        """A split, or its common sample of the given size."""
        whole = self.splits[name]
        return whole if size == "full" else whole.take(sample_rows(whole.ids, size))


def load_dataset(name: str | Path = "eurlex57k", task: str = "concepts") -> Dataset:
    """A built-in data set by name, or a folder, a file or hub:OWNER/NAME."""
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if name == "demo":
        return _for_task("demo", task, demo_corpus(), demo_thesaurus(), synthetic=True)
    if name == "eurlex57k":
        return _for_task("eurlex57k", task, load_eurlex57k(), load_eurovoc())
    title, corpus, thesaurus = load_own(name)
    synthetic = corpus.fingerprint == demo_corpus().fingerprint
    return _for_task(title, task, corpus, thesaurus, synthetic=synthetic)


def _for_task(
    name: str, task: str, corpus: Corpus, thesaurus: Thesaurus | None, *, synthetic: bool = False
) -> Dataset:
    concepts = {label for split in corpus.splits.values() for e in split for label in e.labels}
    if not concepts:
        raise HarnessError(f"No document of {name} has a label.")
    targets = _task_labels(name, task, concepts, thesaurus)
    labels = LabelSpace((t for found in targets.values() for t in found), thesaurus, _LEVELS[task])
    splits = {
        split: Split(
            [example.document for example in examples],
            indicator_matrix(
                [[labels.column[t] for c in e.labels for t in targets[c]] for e in examples],
                len(labels),
            ),
        )
        for split, examples in corpus.splits.items()
    }
    return Dataset(name, task, labels, splits, corpus.fingerprint, synthetic)


def _task_labels(
    name: str, task: str, concepts: set[str], thesaurus: Thesaurus | None
) -> dict[str, list[str]]:
    """The task's labels for each of the corpus's concepts."""
    if thesaurus and (missing := sorted(concepts - thesaurus.concepts.keys())):
        raise HarnessError(
            f"{len(missing)} labels of {name} are not in {thesaurus.name}, such as {missing[0]!r}."
        )
    if task == "concepts":
        return {concept: [concept] for concept in concepts}
    if not (thesaurus and thesaurus.domains):
        raise HarnessError(
            f"The task {task} needs a taxonomy. Put 'taxonomy: eurovoc' in dataset.yaml."
        )
    return {
        id_: [
            a.id for a in thesaurus.ancestors(thesaurus.concepts[id_]) if a.level == _LEVELS[task]
        ]
        for id_ in concepts
    }
