"""Store a fitted scikit-learn estimator without pickle."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.runs.adapters.estimator_parts import estimators_in

# Besides what skops trusts. They are listed one by one, since these libraries also have functions
# that read files or run code.
_TRUSTED = [
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.multiclass._ConstantPredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
]


def save_estimator(estimator: Any, path: Path) -> str | None:
    """Write it so that `load_estimator` can read it, or else return the reason why not."""
    from skops import io

    for part in estimators_in(estimator):
        if isinstance(terms := getattr(part, "vocabulary_", None), dict):
            # skops would write a file for each of numpy's integers.
            part.vocabulary_ = {term: int(column) for term, column in terms.items()}
    try:
        io.dump(estimator, path)
        others = sorted(set(io.get_untrusted_types(file=path)) - set(_TRUSTED))
    except OSError:
        raise
    except Exception as error:  # A user's object can raise anything when asked for its state.
        others = [f"an object that cannot be written ({one_line(error)})"]
    if not others:
        return None
    path.unlink(missing_ok=True)
    return (
        f"Its estimator holds {', '.join(others)}, and loading that could execute code. For a "
        "model, use only scikit-learn's own parts, or write a harness.Approach."
    )


def load_estimator(path: Path) -> Any:
    from skops import io
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        return io.load(path, trusted=_TRUSTED)
    except UntrustedTypesFoundException:
        others = sorted(set(io.get_untrusted_types(file=path)) - set(_TRUSTED))
        raise HarnessError(
            f"{path} is not opened, since it names code that is not trusted: {others}."
        ) from None
