"""What each term of a leaderboard means, in words for a first-time reader."""

from __future__ import annotations

from harness.metrics.names import PREFIXES
from harness.metrics.registry import families, find_metric
from harness.reports.tables.table import Table

TERMS = {
    "Approach": "The method. Below it stand its recipe (a named set of settings) with any changes, "
    "and its backbone (a pretrained model). Click a row for the command that repeats it.",
    "Mean rank": "The approach's place in each column, averaged over the data sets. 1 is best, and "
    "a cell without a value ranks last.",
    "defaults": "The track of each approach's default recipe, with nothing set for the data set.",
    "tuned": "The track of settings that a study tuned on validation, in the time shown.",
    "free": "The track of all other runs, such as a paper's recipe or settings found by hand.",
    "vs. best": "A paired test of the first metric against the best row, corrected for the number "
    "of rows. It covers the choice of test documents, and seeds where a row has several. "
    '"Not separable" is no tie: there are too few documents or seeds to rule out chance.',
    "Training documents": "How many documents any part of the run learned from. (sample) marks a "
    "part of the training split.",
    "Time": "Fitting, and all scoring of validation and test. (warm) leaves out cached work. A "
    "letter names the machine: times of different machines do not compare. One "
    "name can stand for several generations of a processor, so compare roughly in any case.",
    "Hardware": "The machine that the time was measured on.",
    "imported": "Another system's predictions, scored by the same code. Its time is not known.",
    "submitted": "Another person's run. Its figures were computed here from the rankings that they "
    "sent. Its method, settings and time are as they state them.",
    "outdated": "An earlier version of the code made this row, so its command gives other figures "
    "today. Run it at the row's commit.",
    "refit": "After every choice on validation, the model was fitted again on train and validation "
    "together. It has seen more documents than the other rows.",
    "rule": "A run's scores with another way to select labels, which may rank rare ones higher.",
    "seeds": "The mean of runs that differ in their seed alone. ± is the standard deviation.",
    "Published": "Figures that their authors report. They were not computed here, may rest on "
    "other settings, and are never ranked with the runs.",
}

LEGEND = (
    "Test metrics in percent. Brackets hold a 95% bootstrap interval over documents, and ± is the "
    'standard deviation over seeds. "vs. best" is a paired test of the first metric against the '
    'best row, corrected for the number of rows. "Not separable" is no tie: there are too few '
    "documents or seeds to rule out chance. Time covers fitting and all scoring of validation "
    "and test, after each epoch too; (warm) marks a time that leaves out cached work. The open "
    "protocol ranks all labels, and gold-subdomains picks only from the subdomains that hold a "
    "gold label. z95 is a fixed sample, sized for 95% confidence and a 5% margin. A few label has "
    "1 to 49 training documents, and a zero label has none. The label space is the labels that are "
    "observed in the splits, or all labels of a vocabulary. train-labels/ ranks only those with a "
    "training document. Where a tagger may pick every listed term, label or not, it has a table of "
    "its own. An outdated row comes from an earlier version of the code, so its command gives "
    "other figures today. An imported row holds another system's predictions, with no time or "
    "hardware of ours. A submitted row is another person's run, scored here from its rankings. "
    "The track says how a row's settings came about: as the approach's defaults, "
    "tuned on validation for the time shown, or free. A + B is the approach B correcting the "
    "scores of A."
)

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


def describe_metric(name: str) -> str:
    return metric.meaning if (metric := find_metric(name)) else f"{name}."


def metrics_table() -> Table:
    """Each installed family of metrics, as `harness list metrics` and the manual show them."""
    rows = []
    for family in families():
        names = ", ".join(family.name.replace("*", variant) for variant in family.variants)
        if family.prefixes != ("",):
            prefixes = ", ".join(f"{prefix}/" for prefix in family.prefixes if prefix)
            names += f" ({'also' if '' in family.prefixes else 'only'} after {prefixes})"
        *others, last = family.variants.values()
        meanings = f"{', '.join(others)} or {last}" if others else last
        rows.append(
            [
                names,
                family.description.replace("*", meanings),
                "higher" if family.higher_is_better else "lower",
                "yes" if family(1, family.prefixes[0]).has_test else "no",
            ]
        )
    note = " ".join(f"{prefix}/: {meaning}" for prefix, meaning in PREFIXES.items())
    return Table(["Name", "What it is", "Better", "Paired test"], rows, note=note)
