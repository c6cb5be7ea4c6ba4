"""Test an approach against the plugin contract, on a little synthetic data."""

from __future__ import annotations

import tempfile
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.core.documents import Document, protected
from harness.core.errors import HarnessError
from harness.core.scores import NO_SCORE
from harness.data.names import DEMO_DATASET
from harness.evaluation.evaluator import validation_metrics
from harness.metrics.names import Metrics
from harness.plugins.approach import Approach
from harness.plugins.context import Context
from harness.plugins.parts import score_densely
from harness.plugins.registry import source_file
from harness.plugins.separate.process import ending_processes
from harness.runs.plan import Plan, make_plan
from harness.runs.request import Request, approach_name

_TRAINING_DOCUMENTS, _SCORED_DOCUMENTS = 60, 12
_REPEATS = "Gives the same result for the same seed"


class Check(NamedTuple):
    name: str
    fault: str | None


class _Trial:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._validation = plan, plan.data.split("validation", _SCORED_DOCUMENTS)
        self.documents = list(plan.data.split("test", _SCORED_DOCUMENTS).documents)

    def _new(self) -> Approach[Any]:
        plan, validation = self._plan, self._validation

        def on_epoch(_: Mapping[str, float], validate: bool) -> Metrics:
            train = plan.data.splits["train"]
            return validation_metrics(approach, train, validation) if validate else {}

        context = Context(
            plan.data.labels,
            plan.seed,
            plan.device,
            chosen_backbone=plan.backbone,
            on_epoch=on_epoch,
            validate_nested=validation_metrics,
        )
        approach = plan.code.kind(plan.settings.config, context)
        return approach

    def _fitted(self) -> Approach[Any]:
        approach = self._new()
        train = self._plan.data.split("train", _TRAINING_DOCUMENTS)
        approach.fit(protected(train), protected(self._validation))
        return approach

    def _expect(self, scores: np.ndarray, fault: str) -> None:
        if not np.allclose(scores, self.scores, rtol=1e-3, atol=1e-4):
            raise HarnessError(fault)

    def fits(self) -> None:
        self.approach = self._fitted()

    def gives_scores(self) -> None:
        self.scores = score_densely(self.approach, self.documents)
        if (self.scores == NO_SCORE).all():
            raise HarnessError("No label has a score.")

    def ignores_batches(self) -> None:
        def scored(documents: Sequence[Document]) -> np.ndarray:
            return score_densely(self.approach, documents)

        self._expect(scored(self.documents[::-1])[::-1], "Scores change with the batch's order.")
        alone = np.concatenate([scored([document]) for document in self.documents])
        self._expect(alone, "A document's scores depend on the others in its batch.")

    def takes_empty_text(self) -> None:
        score_densely(self.approach, [Document("empty")])

    def repeats(self) -> None:
        fault = "A second fit gives other scores. Draw all random numbers from context.seed."
        self._expect(score_densely(self._fitted(), self.documents), fault)

    def saves(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.approach.save(Path(folder))
            (loaded := self._new()).load(Path(folder))
            self._expect(
                score_densely(loaded, self.documents), "The loaded model gives other scores."
            )


def _attempt(name: str, check: Callable[[], None], home: Path) -> Check:
    try:
        check()
    except HarnessError as error:
        return Check(name, str(error))
    except Exception as error:  # A plugin can raise anything, and its author needs to know where.
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).resolve().is_relative_to(home)]
        frame = (own or frames)[-1]
        return Check(name, f"{error!r}, in {Path(frame.filename).name}, line {frame.lineno}")
    return Check(name, None)


@ending_processes()
def check_approach(approach: Any, **options: Any) -> list[Check]:
    """Test an approach against the contract on synthetic data, as `harness plugin check` does.

    Parameters
    ----------
    approach : str, Path, type or estimator
        As in `run`.
    **options
        Those of `run`, such as `backbone` and `overrides`.

    Returns
    -------
    list of Check
        Each has a `name`, and a `fault` that is None if it passed. An approach whose `info` says
        that it is not repeatable is not fitted twice.
    """
    approach = approach_name(approach)
    plan = make_plan(Request.of(approach, dataset=DEMO_DATASET, **options))
    plan.install_environments()
    trial = _Trial(plan)
    attempt = partial(_attempt, home=source_file(approach).resolve().parent)
    checks = [attempt("Fits", trial.fits)]
    if not checks[-1].fault:
        checks.append(attempt("Gives finite scores of the right shape", trial.gives_scores))
    if checks[-1].fault:
        return checks  # The others need scores to compare with.
    others = {
        "Is independent of batches and their order": trial.ignores_batches,
        "Scores an empty document": trial.takes_empty_text,
        _REPEATS: trial.repeats,
        "Saves and loads": trial.saves,
    }
    if not plan.code.kind.info.is_repeatable:
        del others[_REPEATS]
    return checks + [attempt(name, check) for name, check in others.items()]
