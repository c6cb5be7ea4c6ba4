"""Families of features of a (document, label) pair."""

from approaches.rerank.families.agreement import Agreement
from approaches.rerank.families.base import Batch, Candidates, Family, Features, Training
from approaches.rerank.families.citations import Citations
from approaches.rerank.families.dates import Dates
from approaches.rerank.families.label_structure import Cooccurrence, Frequency, Hierarchy
from approaches.rerank.families.name_ngrams import NameNgrams
from approaches.rerank.families.names import Names
from approaches.rerank.families.neighbours import Neighbours
from approaches.rerank.families.phrases import Phrases
from approaches.rerank.families.recency import Recency

FAMILIES: dict[str, type[Family]] = {
    "neighbours": Neighbours,
    "names": Names,
    "citations": Citations,
    "dates": Dates,
    "cooccurrence": Cooccurrence,
    "hierarchy": Hierarchy,
    "frequency": Frequency,
    "name_ngrams": NameNgrams,
    "agreement": Agreement,
    "phrases": Phrases,
    "recency": Recency,
}

__all__ = ["FAMILIES", "Batch", "Candidates", "Family", "Features", "Training"]
