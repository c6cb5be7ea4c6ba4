"""Cut the lists down to the labels that another approach proposes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from approaches.qa_multianswer.config import CandidatesConfig
from approaches.qa_multianswer.lists import ListQuery
from eurovoc import CategoryList, Term
from harness import NO_LABEL, Document, LabelSpace

_ALL_CANDIDATES = Term("subdomain", "candidates", "candidates")


def candidate_questions(
    document: Document,
    ranking: np.ndarray,
    rank_shifts: np.ndarray,
    config: CandidatesConfig,
    labels: LabelSpace,
) -> Sequence[ListQuery]:
    """Each candidate once, in the thesaurus's order, so that its place does not give its rank."""
    rank_of = {int(column): rank for rank, column in enumerate(ranking) if column != NO_LABEL}
    groups = defaultdict(list)
    for column in sorted(rank_of, key=labels.first_listing.__getitem__):
        listed_in = labels.lists[labels.first_listing[column][0]].heading
        groups[_ALL_CANDIDATES if config.merged else listed_in].append(column)
    return [
        ListQuery(
            document,
            CategoryList(heading, tuple(labels.terms[column] for column in columns)),
            rank_shifts[[rank_of[column] for column in columns]],
        )
        for heading, columns in groups.items()
    ]
