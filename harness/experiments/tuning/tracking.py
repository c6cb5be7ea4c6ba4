"""Mirror a study to MLflow: one run for the study, and one nested in it for each trial."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from optuna.trial import FrozenTrial, TrialState

from harness.data.dataset import Dataset
from harness.experiments.tuning.trials import StudyPlan
from harness.runs.tracking import Mirror, Point, mirror

_STATUS = {TrialState.COMPLETE: "FINISHED", TrialState.PRUNED: "KILLED", TrialState.FAIL: "FAILED"}


def mirror_study(
    plan: StudyPlan, data: Dataset, trials: Sequence[FrozenTrial], best: FrozenTrial
) -> None:
    def write(mlflow: Mirror) -> None:
        parent = mlflow.find(plan.name) or mlflow.add(
            plan.name, plan.name, plan.request.model_dump()
        )
        for trial in trials:
            if mlflow.find(stamp := f"{plan.name} {trial.number}"):
                continue
            metrics = trial.user_attrs.get("metrics", {})
            points: list[Point] = [(f"validation/{name}", v, 0) for name, v in metrics.items()]
            curve = trial.intermediate_values.items()
            points += [(f"epoch/validation/{plan.metric}", value, epoch) for epoch, value in curve]
            parameters = {f"config.{key}": value for key, value in trial.params.items()}
            name, status = f"trial {trial.number}", _STATUS[trial.state]
            # The first trial is added to the study when it has ended, so Optuna lacks its start.
            ended = (trial.datetime_complete or datetime.now(UTC)).astimezone()
            started = ended - timedelta(seconds=trial.user_attrs.get("seconds", 0))
            mlflow.add(
                stamp,
                name,
                parameters,
                points,
                parent=parent,
                status=status,
                started=started,
                ended=ended,
            )
        mlflow.log(parent, [(f"best/validation/{plan.metric}", best.value, trials[-1].number)])

    mirror(write, plan.results, data.name, data.synthetic, data.task)
