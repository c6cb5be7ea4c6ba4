"""The names of protocols and metrics. Light enough for `--help`."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import Literal, TypeAlias, get_args

from harness.core.errors import HarnessError

ProtocolName = Literal["open", "gold-subdomains"]
# The ways to select labels under the open protocol. The first is every run's own.
RuleName = Literal["threshold", "top-k", "propensity", "macro-f1", "coverage"]
RULES: tuple[RuleName, ...] = get_args(RuleName)

# Fractions by name. None stands for "n/a".
Metrics: TypeAlias = dict[str, float | None]

CUTOFFS = (1, 3, 5, 10, 20, 100)
LARGEST_CUTOFF = 10_000
# How many ranks of each document a run keeps for paired tests.
KEPT_RANKS = max(CUTOFFS)
# Metrics whose ranking holds only the labels that have a training document.
TRAIN_LABELS = "train-labels"
# The sample of all test documents that have a label of the zero group.
ZERO_SHOT = "zero-shot"
GROUPS = ("frequent", "few", "zero")
FIRST_STAGE = "first-stage"
# As a data set's headline, it is also what the open protocol's threshold is chosen for.
UFET_F1 = "UFET-F1"
# A record keeps the reliability curve of this many labels of each document.
RELIABILITY_AT = 5

# What can stand before a metric's name, in the order of a record.
PREFIXES = {
    "frequent": "Only labels with 50 or more training documents count.",
    "few": "Only labels with 1 to 49 training documents count.",
    "zero": "Only labels with no training document count.",
    TRAIN_LABELS: "Only labels with a training document are ranked, and all gold labels count.",
    FIRST_STAGE: "This is the row's router or candidates alone, without the model on top.",
    "strict": "A tagged span must match its category exactly.",
    "relaxed": "A category counts as picked if any of its tokens is tagged.",
}


def checked_cutoffs(k: int | Iterable[int]) -> tuple[int, ...]:
    cutoffs = list(k) if isinstance(k, Iterable) else [k]
    if not cutoffs or not all(
        isinstance(n, Integral) and 1 <= int(n) <= LARGEST_CUTOFF for n in cutoffs
    ):
        raise HarnessError(f"K must be whole numbers from 1 to {LARGEST_CUTOFF:,}, not {k!r}.")
    return tuple(sorted(set(map(int, cutoffs))))


def cutoff_of(metric: str) -> int | None:
    """The K in a name such as few/RP@5."""
    found = re.search(r"@([1-9][0-9]{0,8})(?:/|$)", metric)
    return int(found[1]) if found else None


def prefixed(prefix: str, name: str) -> str:
    return f"{prefix}/{name}" if prefix else name
