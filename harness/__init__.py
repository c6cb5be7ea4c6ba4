"""A benchmark harness for extreme multi-label text classifiers.

These names, with `harness.text` and `harness.neural`, are the public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.approach import Approach as Approach
    from harness.benching import bench as bench
    from harness.config import Config as Config
    from harness.config import added_setting as added_setting
    from harness.context import Context as Context
    from harness.data.dataset import Dataset as Dataset
    from harness.data.dataset import load_dataset as load_dataset
    from harness.documents import TEXT_FIELDS as TEXT_FIELDS
    from harness.documents import Document as Document
    from harness.documents import Split as Split
    from harness.documents import TextField as TextField
    from harness.documents import indicator_matrix as indicator_matrix
    from harness.documents import require_text as require_text
    from harness.errors import HarnessError as HarnessError
    from harness.explaining import Explainer as Explainer
    from harness.explaining import Explanation as Explanation
    from harness.explaining import Span as Span
    from harness.labels import LabelSpace as LabelSpace
    from harness.metrics.outside import evaluate as evaluate
    from harness.metrics.ranking import ranking_metrics as ranking_metrics
    from harness.parts import Part as Part
    from harness.parts import score_densely as score_densely
    from harness.plugins.checks import check_approach as check_approach
    from harness.reports.leaderboard import leaderboard as leaderboard
    from harness.runs.model import Model as Model
    from harness.runs.model import load_model as load_model
    from harness.runs.record import Run as Run
    from harness.runs.runner import run as run
    from harness.scores import NO_LABEL as NO_LABEL
    from harness.scores import NO_SCORE as NO_SCORE
    from harness.scores import Scores as Scores
    from harness.scores import dense_scores as dense_scores
    from harness.scores import ranked_places as ranked_places
    from harness.scores import top_k as top_k
    from harness.search import Search as Search
    from harness.significance.comparison import compare as compare
    from harness.tagging import NO_CATEGORY as NO_CATEGORY
    from harness.tagging import GoldPair as GoldPair
    from harness.tagging import Question as Question
    from harness.tagging import TaggedList as TaggedList
    from harness.tagging import Tagger as Tagger
    from harness.tagging import category_scores as category_scores
    from harness.tagging import gold_pairs as gold_pairs
    from harness.tagging import token_categories as token_categories
    from harness.tuning.study import tune as tune

# Imported on first use, so that `harness --help` starts at once.
_EXPORTS = {
    "approach": "Approach",
    "benching": "bench",
    "config": "Config added_setting",
    "context": "Context",
    "data.dataset": "Dataset load_dataset",
    "documents": "TEXT_FIELDS Document Split TextField indicator_matrix require_text",
    "errors": "HarnessError",
    "explaining": "Explainer Explanation Span",
    "labels": "LabelSpace",
    "metrics.outside": "evaluate",
    "metrics.ranking": "ranking_metrics",
    "parts": "Part score_densely",
    "plugins.checks": "check_approach",
    "reports.leaderboard": "leaderboard",
    "runs.model": "Model load_model",
    "runs.record": "Run",
    "runs.runner": "run",
    "scores": "NO_LABEL NO_SCORE Scores dense_scores ranked_places top_k",
    "search": "Search",
    "significance.comparison": "compare",
    "tagging": "NO_CATEGORY GoldPair Question TaggedList Tagger category_scores gold_pairs "
    "token_categories",
    "tuning.study": "tune",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        return getattr(import_module(f"harness.{_HOMES[name]}"), name)
