"""What Parabel and Bonsai share: they are one program with other trees."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, TypeVar

from pydantic import Field

from harness import Environment, Search
from harness.text import TfidfLibrary, TfidfLibraryConfig

ENVIRONMENT = Environment(
    name="omikuji",
    requirements=(
        "cffi==2.1.1",
        "milksnake==0.1.6",
        "numpy==2.4.6",
        "omikuji==0.5.2",
        "pycparser==3.12",
        "scipy==1.17.1",
    ),
)
SEARCH_SPACE = {
    "linear_c": Search(low=0.02, high=32, log=True),
    "linear_weight_threshold": Search(low=0.005, high=0.3, log=True),
    "min_branch_size": Search(choices=(50, 100, 400, 1600)),
}


class OmikujiConfig(TfidfLibraryConfig):
    """The names and defaults are Omikuji's."""

    n_trees: int = Field(default=3, ge=1)
    """The number of trees whose scores are averaged."""
    min_branch_size: int = Field(default=100, ge=2)
    """A node with fewer labels than this, or than `cluster_k`, is not divided further."""
    max_depth: int = Field(default=20, ge=1)
    """The greatest depth of a tree."""
    collapse_every_n_layers: int = Field(default=0, ge=0)
    """After each level of the clustering, this many levels are removed, which gives a wider and
    shallower tree. 0 removes none."""
    cluster_k: int = Field(default=2, ge=2)
    """The number of clusters into which a node's labels are divided."""
    cluster_balanced: bool = True
    """Whether a node's clusters must be of equal size."""
    cluster_eps: float = Field(default=0.0001, gt=0)
    """The tolerance at which k-means stops."""
    linear_loss_type: Literal["hinge", "log"] = "hinge"
    """The loss of each node's classifier. `hinge` is the squared hinge loss, and `log` is the
    logistic loss."""
    linear_c: float = Field(default=1, gt=0)
    """The cost C of the loss. A larger value regularises less."""
    linear_eps: float = Field(default=0.1, gt=0)
    """The tolerance at which the solver stops."""
    linear_max_iter: int = Field(default=20, ge=1)
    """The most iterations of the solver."""
    linear_weight_threshold: float = Field(default=0.1, ge=0)
    """Weights below this size are dropped after training."""
    beam_size: int = Field(default=10, ge=1)
    """How many nodes of each level are opened for a document. Omikuji also keeps only this many
    labels of each leaf, so raise it for MAP or R@100."""
    top: int = Field(default=1000, ge=1)
    """The most labels that get a score for a document."""


ConfigT = TypeVar("ConfigT", bound=OmikujiConfig)


class Omikuji(TfidfLibrary[ConfigT]):
    script = Path(__file__).with_name("script.py")

    def scores_per_document(self) -> int:
        return min(self.config.top, len(self.labels))
