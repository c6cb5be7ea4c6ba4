"""Category lists for a corpus that has no taxonomy."""

from __future__ import annotations

import math

import numpy as np
from sklearn.decomposition import TruncatedSVD

from eurovoc import Term, Thesaurus
from harness import LabelSpace, Split
from harness.text import TextAnalysis, Tfidf, TfidfBlock, unit_rows

_LONGEST_HEADING = 100  # In characters. Each window repeats it.


def clustered(
    labels: LabelSpace, train: Split, list_size: int, analysis: TextAnalysis, seed: int
) -> LabelSpace:
    """The same labels in lists of at most `list_size`, by the likeness of their documents."""
    terms = TfidfBlock(word_pairs=False, max_terms=50_000, analysis=analysis)
    features = Tfidf.fit([terms], train.documents).transform(train.documents)
    centroids = unit_rows(train.gold.T.tocsr() @ features)

    def halves(columns: np.ndarray) -> list[np.ndarray]:
        """Cut across the direction in which the labels differ most, so that sizes stay even."""
        if len(columns) <= list_size:
            return [columns]
        if centroids.shape[1] > 2 and centroids[columns].nnz:
            # The first direction is only what all of them share.
            places = TruncatedSVD(2, random_state=seed).fit_transform(centroids[columns])[:, 1]
            columns = columns[np.argsort(places, kind="stable")]
        lists = math.ceil(len(columns) / list_size)
        middle = len(columns) * (lists // 2) // lists
        return halves(columns[:middle]) + halves(columns[middle:])

    groups, counts = halves(np.arange(len(labels))), train.label_counts
    # A list is headed by the name of its most frequent label.
    heads = [
        Term("subdomain", f"{number:06}", name[:_LONGEST_HEADING])
        for number, name in enumerate(labels.names[own[counts[own].argmax()]] for own in groups)
    ]
    thesaurus = Thesaurus(
        "clusters",
        [Term("domain", "", "all"), *heads, *labels.terms],
        domain_of=[(head.id, "") for head in heads],
        memberships=[
            (labels.ids[column], head.id)
            for head, columns in zip(heads, groups, strict=True)
            for column in columns
        ],
    )
    return LabelSpace(labels.ids, thesaurus)
