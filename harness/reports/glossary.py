"""What each term of a leaderboard means, in words for a first-time reader."""

from __future__ import annotations

import re

from harness.metrics.names import DESCRIPTIONS

TERMS = {
    "Approach": "The method. Below it stand its recipe (a named set of settings) with any changes, "
    "and its backbone (a pretrained model). Click a row for the command that repeats it.",
    "Mean rank": "The approach's place in each column, averaged over the data sets that all shown "
    "approaches have. 1 is best.",
    "vs. best": "A paired test of the first metric against the best row, corrected for all pairs "
    "of rows. It covers the choice of test documents, and seeds where a row has several. "
    '"Not separable" means that the gap may be chance.',
    "Training documents": "How many documents any part of the run learned from. (sample) marks a "
    "part of the training split.",
    "Time": "Fitting, and all scoring of validation and test. (warm) leaves out cached work. A "
    "letter names the machine: times of different machines do not compare. One "
    "name can stand for several generations of a processor, so compare roughly in any case.",
    "Hardware": "The machine that the time was measured on.",
    "imported": "Another system's predictions, scored by the same code. Its time is not known.",
    "outdated": "An earlier version of the code made this row, so its command gives other figures "
    "today. Run it at the row's commit.",
    "seeds": "The mean of runs that differ in their seed alone. ± is the standard deviation.",
    "Published": "Figures that their authors report. They were not computed here, may rest on "
    "other settings, and are never ranked with the runs.",
}

PROTOCOLS = {
    "open": ("Rank all labels", "Each approach ranks the whole label space."),
    "gold-subdomains": (
        "Pick from the gold subdomains",
        "Each approach is told which subdomains of the hierarchy hold a gold label, and picks from "
        "their lists.",
    ),
}
LABEL_SPACES = {
    "observed": "The label space is the labels that occur in any split.",
    "all": "The label space is the whole vocabulary.",
}
LISTED = "A tagger may pick every listed term here, also those that are no labels."
SAMPLES = {
    "z95": "z95 is a fixed sample of the test split, sized for 95% confidence and a 5% margin.",
    "zero-shot": "These are the test documents that have a label with no training document.",
}

_RANKING = {
    "P": "Precision at {k}: the share of the top {k} labels that are correct.",
    "R": "Recall at {k}: the share of the gold labels that are among the top {k}.",
    "RP": "R-precision at {k}: the correct labels among the top {k}, over the most that could be "
    "there.",
    "nDCG": "Normalised discounted cumulative gain at {k}: correct labels count more the higher "
    "they rank, and 100 is the best possible ranking.",
    "PSP": "Propensity-scored precision at {k}: a correct label counts more the rarer it is in "
    "training.",
    "PSnDCG": "Propensity-scored nDCG at {k}: a correct label counts more the rarer it is and the "
    "higher it ranks.",
}
_SETS = {
    "micro-F1": "F1 of the selected labels, pooled over all documents. The threshold comes from "
    "validation.",
    "macro-F1": "The mean of each label's F1, so a rare label counts as much as a common one.",
    "subset-accuracy": "The share of documents whose selected labels are exactly the gold ones.",
    "pair-accuracy": "The share of (document, label) decisions that are right.",
    "F1": "F1 of the picked categories.",
    "P": "The share of the picked categories that are correct.",
    "R": "The share of the gold categories that were picked.",
}
_PREFIXES = {
    "frequent": "Only labels with 50 or more training documents count.",
    "few": "Only labels with 1 to 49 training documents count.",
    "zero": "Only labels with no training document count.",
    "train-labels": "Only labels with a training document are ranked, and all gold labels count.",
    "first-stage": "This is the row's router or candidates alone, without the model on top.",
    "relaxed": "A category counts as picked if any of its tokens is tagged.",
    "strict": "A tagged span must match its category exactly.",
}


def describe_metric(metric: str) -> str:
    *prefixes, name = metric.split("/")
    kind, _, k = name.partition("@")
    meaning = _RANKING[kind].format(k=k) if k and kind in _RANKING else _SETS.get(name)
    if meaning is None:
        patterns = ((p, text) for names, text in DESCRIPTIONS.items() for p in names.split(", "))
        matches = (text for p, text in patterns if re.fullmatch(p.replace("*", ".*"), metric))
        return next(matches, metric) + "."
    return " ".join([meaning, *(_PREFIXES[p] for p in prefixes if p in _PREFIXES)])
