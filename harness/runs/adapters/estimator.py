"""An approach made of a scikit-learn classifier, or of a pipeline that ends in one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import joblib
import numpy as np
import sklearn
from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, create_model
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.utils import get_tags

from harness.core.config import Config
from harness.core.documents import Document, Split, require_text
from harness.core.errors import HarnessError
from harness.core.fields import ALL, TextField
from harness.core.scores import NO_SCORE, Scores
from harness.core.strings import one_line
from harness.plugins.choosing import ChoosingApproach
from harness.plugins.info import ApproachInfo
from harness.plugins.registry import ESTIMATOR_PREFIX, give_class
from harness.runs.adapters import estimator_parts as parts
from harness.runs.adapters.estimator_files import load_estimator, save_estimator
from harness.runs.adapters.marks import HOLDS_DOCUMENTS, NO_MODEL
from harness.system.files import digest
from harness.system.orphans import exit_with_parent
from harness.system.progress import log
from harness.text.auto_features import (
    AutoFeatures,
    AutoFeaturesSetting,
    chosen_features,
    feature_blocks,
)
from harness.text.tfidf import Tfidf

_ESTIMATOR, _LABELS, _TERMS = "estimator.skops", "labels.npz", "terms.npz"
_KEEPING_DOCUMENTS = (KNeighborsClassifier, RadiusNeighborsClassifier, SVC, NuSVC)
_LINEAR = (LinearSVC, LogisticRegression, MultinomialNB, RidgeClassifier, SGDClassifier)
_FULL_TREES = {"max_depth": None, "max_leaf_nodes": None, "min_samples_leaf": 1}
_CERTAIN_MARGIN = 1e6  # For a label that every training document has.
_WORTH_PROCESSES = 1e8  # Feature values times labels. Below it, starting them takes longer.
_made: dict[str, type[EstimatorApproach]] = {}  # By fingerprint, so that seeds share a row.


class EstimatorConfig(Config):
    """The harness's own settings. The estimator's parameters stand beside them."""

    inputs: Literal["features", "texts"] = "features"
    fields: tuple[TextField, ...] = Field(default=(ALL,), min_length=1)  # For texts.
    features: AutoFeaturesSetting = AutoFeatures()


class _SavedConfig(EstimatorConfig):
    model_config = ConfigDict(extra="ignore")  # A fitted estimator has its parameters.


def give_estimator(estimator: Any) -> str:
    """Make an approach of a copy of the estimator, and return the name to load it by."""
    with _explained(type(estimator).__name__):
        template = clone(estimator)
        if not is_classifier(template):
            raise HarnessError(
                f"{parts.title(template)} is no classifier. End it with one, such as "
                "LogisticRegression or RidgeClassifier."
            )
        mark, is_stable = parts.fingerprint(template)
        name = ESTIMATOR_PREFIX + parts.title(template)
        if mark not in _made:
            _made[mark] = _approach_type(name, template)
    give_class(name, _made[mark], digest([mark, sklearn.__version__]) if is_stable else None)
    return name


def _approach_type(name: str, template: Any) -> type[EstimatorApproach]:
    inside = parts.estimators_in(template)
    reads_text = any(isinstance(part, CountVectorizer | HashingVectorizer) for part in inside)
    fields: dict[str, Any] = {
        "inputs": (Literal["features", "texts"], "texts" if reads_text else "features")
    }
    parameters = template.get_params()
    for key, value in parameters.items():
        is_free = not (hasattr(Config, key) or key in EstimatorConfig.model_fields)
        if is_free and re.fullmatch(r"[A-Za-z][\w -]*", key) and not key.endswith("memory"):
            owner, _, own_key = key.rpartition("__")
            with suppress(TypeError):
                default = parts.plain(value)
                is_whole = parts.is_whole_number(parameters.get(owner, template), own_key)
                check = BeforeValidator(partial(_as_setting, is_whole))
                fields[key] = (Annotated[JsonValue, check], default)
    info = ApproachInfo(
        implementation="scikit-learn",
        takes_features=not reads_text,
        gives_probabilities=_has_probabilities(template),
        holds_documents=any(isinstance(part, _KEEPING_DOCUMENTS) for part in inside),
        runs_setting="",
    )
    config_type = create_model("EstimatorConfig", __base__=EstimatorConfig, **fields)
    members = {"template": template, "info": info, "config_type": config_type}
    return type(name, (EstimatorApproach,), members)


def _as_setting(is_whole: bool, value: Any) -> Any:
    with suppress(TypeError):
        value = parts.plain(value)
    # The ends of a search range are floats, also for a parameter that counts something.
    return int(value) if is_whole and isinstance(value, float) and value.is_integer() else value


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """scikit-learn refuses a wrong parameter or input with one of these errors."""
    try:
        yield
    except (ValueError, TypeError, AttributeError) as error:
        hint = ""
        if "dense" in str(error).lower():
            hint = " The features are sparse, so put a step such as TruncatedSVD in front."
        raise HarnessError(f"{name} failed: {one_line(error)}{hint}") from error


def _steps(estimator: Any) -> list[Any]:
    """Those of a pipeline, with the ones of a pipeline at its end."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    *first, last = (step for _, step in estimator.steps)
    return [*filter(parts.is_estimator, first), *_steps(last)]


def _is_multi_label(classifier: Any) -> bool:
    classifier = _steps(classifier)[-1]
    if hasattr(classifier, "refit") and hasattr(classifier, "estimator"):  # A parameter search.
        return _is_multi_label(classifier.estimator)
    tags = get_tags(classifier)
    is_tagged = tags.target_tags.multi_output or tags.classifier_tags.multi_label
    return is_tagged or isinstance(classifier, OneVsRestClassifier)


def _has_probabilities(estimator: Any) -> bool:
    # This loss's probabilities are clipped, so that most labels would tie at 0.
    losses = (getattr(part, "loss", None) for part in parts.estimators_in(estimator))
    return hasattr(estimator, "predict_proba") and "modified_huber" not in losses


def _label_scores(classifier: Any, inputs: Any) -> np.ndarray:
    """Documents by labels. Some classifiers give a list, with the two classes of each label."""
    if _has_probabilities(classifier):
        given = classifier.predict_proba(inputs)
    elif isinstance(classifier, MultiOutputClassifier):
        given = [own.decision_function(inputs) for own in classifier.estimators_]
    else:
        given = classifier.decision_function(inputs)
    if isinstance(given, list):
        return np.column_stack([own if own.ndim == 1 else own[:, -1] for own in given])
    return given.toarray() if sparse.issparse(given) else np.asarray(given)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """For what draws from numpy's global numbers, as a shuffling KFold does."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)


class EstimatorApproach(ChoosingApproach[_SavedConfig]):
    """This class opens any saved estimator. To train one, a subclass holds it as `template`."""

    template: ClassVar[Any]
    _tfidf: Tfidf | None = None

    def fields_read(self) -> Sequence[TextField]:
        return self._tfidf.fields if self._tfidf else self.config.fields

    def _inputs(self, documents: Sequence[Document]) -> Any:
        if self._tfidf:
            return self._tfidf.transform(documents)
        return [document.join(self.config.fields) for document in documents]

    def _configured(self) -> Any:
        estimator, defaults = clone(self.template), type(self.config)()
        parameters, changes = estimator.get_params(), {}
        for key, value in self.config.model_dump(exclude=set(EstimatorConfig.model_fields)).items():
            if repr(value) != repr(getattr(defaults, key)):  # 1 and 1.0 can mean different things.
                is_tuple = isinstance(value, list) and isinstance(parameters[key], tuple)
                changes[key] = tuple(value) if is_tuple else value
        for key, value in (parameters | changes).items():
            if key.rpartition("__")[2] == "random_state" and value is None:
                changes[key] = self.context.seed
        return estimator.set_params(**changes)

    def choose(self, train: Split, validation: Split) -> dict[str, Any]:
        config = self.config
        if config.inputs == "texts":
            if not isinstance(config.features, AutoFeatures):
                raise HarnessError("The estimator gets texts, so features is not used.")
            return {}
        if config.fields != (ALL,):
            raise HarnessError("The estimator gets features, so fields is not used.")
        return chosen_features(config.features, train)

    def fit(self, train: Split, validation: Split) -> None:
        super().fit(train, validation)
        *transformers, classifier = _steps(self._configured())
        # A label that is the same in all documents has nothing to learn, and many solvers fail.
        counts = train.label_counts
        self._learned = np.flatnonzero((counts > 0) & (counts < len(train)))
        self._certain = np.flatnonzero(counts == len(train))
        if not len(self._learned):
            raise HarnessError("All training documents have the same labels.")
        if self.config.inputs == "texts":
            require_text(train.documents, self.config.fields)
        else:
            self._tfidf = Tfidf.fit(feature_blocks(self.config.features), train.documents)
        inputs = self._inputs(train.documents)
        with _explained(type(self).__name__), _seeded(self.context.seed):
            if is_wrapped := not _is_multi_label(classifier):
                self.context.log(f"Fitting a {type(classifier).__name__} for each label.")
                classifier = OneVsRestClassifier(classifier)
            gold = self._gold(train, classifier)
            for transformer in transformers:
                inputs = Pipeline([("step", transformer)]).fit_transform(inputs, gold)
            self._require_memory_for_weights(classifier, inputs)
            with self._on_all_cores(classifier, inputs) if is_wrapped else nullcontext():
                classifier.fit(inputs, gold)
        # Of a parameter search, only the winner is needed.
        steps = enumerate([*transformers, getattr(classifier, "best_estimator_", classifier)])
        self._fitted = Pipeline([(f"step{number}", step) for number, step in steps])

    def _gold(self, train: Split, classifier: Any) -> Any:
        # A single column would be taken for a binary task, whose scores have other shapes.
        columns = np.resize(self._learned, max(2, len(self._learned)))
        gold = train.gold[:, columns].astype(np.int8)
        if isinstance(classifier, OneVsRestClassifier):
            return gold
        purpose = f"The dense label matrix that {type(classifier).__name__} takes"
        self.context.require_memory(8 * len(train) * len(columns), purpose, on_device=False)
        if classifier.get_params(deep=False).items() >= _FULL_TREES.items():
            # A full tree has a leaf for each set of labels, and two numbers a label in each node.
            sets = len({train.columns_of(row).tobytes() for row in range(len(train))})
            needed = 16 * sets * len(columns) * getattr(classifier, "n_estimators", 1)
            self.context.require_memory(needed, "Growing full trees", on_device=False)
        return gold.toarray().astype(int)

    def _require_memory_for_weights(self, classifier: Any, inputs: Any) -> None:
        is_linear = any(isinstance(part, _LINEAR) for part in parts.estimators_in(classifier))
        if is_linear and len(getattr(inputs, "shape", ())) == 2:
            purpose = f"A dense linear model of {inputs.shape[1]:,} features"
            needed = 8 * inputs.shape[1] * len(self._learned)
            self.context.require_memory(needed, purpose, on_device=False)

    def _on_all_cores(self, classifier: OneVsRestClassifier, inputs: Any) -> Any:
        if getattr(inputs, "size", 0) * len(self._learned) < _WORTH_PROCESSES:
            return nullcontext()
        classifier.set_params(n_jobs=self.context.threads)
        return joblib.parallel_config("loky", initializer=exit_with_parent, initargs=(os.getpid(),))

    def score(self, documents: Sequence[Document]) -> Scores:
        *transformers, classifier = _steps(self._fitted)
        inputs = self._inputs(documents)
        with _explained(parts.title(classifier)):
            for transformer in transformers:
                inputs = transformer.transform(inputs)
            learned = _label_scores(classifier, inputs)[:, : len(self._learned)]
        scores = np.full((len(documents), len(self.labels)), NO_SCORE)
        scores[:, self._learned] = learned
        scores[:, self._certain] = 1 if _has_probabilities(classifier) else _CERTAIN_MARGIN
        return scores

    def save(self, folder: Path) -> None:
        if reason := save_estimator(self._fitted, folder / _ESTIMATOR):
            log.warning("This run keeps its figures and scores, and has no model. %s", reason)
            (folder / NO_MODEL).write_text(reason, "utf-8")
            return
        super().save(folder)
        np.savez(folder / _LABELS, learned=self._learned, certain=self._certain)
        if self._tfidf:
            self._tfidf.save(folder / _TERMS)
        if self.info.holds_documents:
            (folder / HOLDS_DOCUMENTS).touch()

    def load(self, folder: Path) -> None:
        super().load(folder)
        self._fitted = load_estimator(folder / _ESTIMATOR)
        with np.load(folder / _LABELS) as stored:
            self._learned, self._certain = stored["learned"], stored["certain"]
        if self.config.inputs == "features":
            self._tfidf = Tfidf.load(feature_blocks(self.config.features), folder / _TERMS)
