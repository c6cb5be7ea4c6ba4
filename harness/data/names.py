"""The names of splits and tasks. Light enough for `--help`."""

from typing import Literal

from harness.core.errors import unknown

SplitName = Literal["train", "validation", "test"]
SPLITS: tuple[SplitName, ...] = ("train", "validation", "test")
FILE_STEMS = {
    "train": ("train",),
    "validation": ("dev", "validation", "valid", "val", "validate"),
    "test": ("test",),
}

TASKS = ("concepts", "subdomains", "domains")
# The labels that occur in the splits, or a whole declared vocabulary.
LabelSpaceName = Literal["observed", "all"]

HUB_PREFIX, MEMORY_PREFIX = "hub:", "memory:"
# In front of the name of a user's own data, so that it cannot pass for a registered data set.
OWN_PREFIXES = ("folder:", "file:", MEMORY_PREFIX)
DEFAULT_DATASET, DEMO_DATASET = "eurlex57k", "demo"


def split_named(name: str) -> SplitName:
    for split in SPLITS:
        if name in FILE_STEMS[split]:
            return split
    raise unknown("split", name, SPLITS)
