"""A pack as an MLflow `pyfunc`. Logged models name this module, so it must keep its name."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from harness.core.errors import HarnessError
from harness.runs.model import Model
from harness.runs.saved_models import load_model

_TOP = 10


def save_pyfunc(pack: Path, folder: Path, run_id: str, model_id: str) -> None:
    """Write MLflow's files around a pack. There is no input example, which would be corpus text."""
    import mlflow.pyfunc
    from mlflow.models import Model as Description
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
    from mlflow.types.schema import Array, Object, Property

    label = [
        Property("id", DataType.string),
        Property("name", DataType.string, required=False),
        Property("score", DataType.double),
        Property("selected", DataType.boolean),
        Property("probability", DataType.double, required=False),
    ]
    # Under an input schema, MLflow refuses a list of texts, and drops a misnamed column silently.
    signature = ModelSignature(
        outputs=Schema([ColSpec(DataType.string, "id"), ColSpec(Array(Object(label)), "labels")]),
        params=ParamSchema([ParamSpec("top_k", DataType.long, _TOP)]),
    )
    # MLflow would add the pyproject.toml and uv.lock of the working folder.
    with mock.patch.dict(os.environ, MLFLOW_UV_AUTO_DETECT="false"):
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            data_path=str(pack),
            mlflow_model=Description(run_id=run_id, model_id=model_id, signature=signature),
            pip_requirements=[f"xmc-harness=={metadata.version('xmc-harness')}"],
        )


class _Pyfunc:
    def __init__(self, model: Model) -> None:
        self._model = model
        # The server answers in several threads, and no approach promises to bear that.
        self._one_at_a_time = threading.Lock()

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> list[Any]:
        from mlflow.exceptions import MlflowException

        try:
            if (top := (params or {}).get("top_k", _TOP)) < 0:
                raise HarnessError(f"top_k must be 0 or more, not {top}.")
            with self._one_at_a_time:
                predictions = list(self._model.predict(_documents(model_input), top or None))
        except HarnessError as error:  # The server would answer any other kind with a traceback.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return [
            {"id": id_, "labels": [label._asdict() for label in labels]}
            for id_, labels in predictions
        ]


def _documents(given: Any) -> Any:
    """MLflow hands over a table as it is, and turns other lists in a request into arrays."""
    import pandas

    def plain(value: Any) -> Any:
        return (
            value.tolist() if isinstance(value, np.ndarray | np.generic | pandas.Series) else value
        )

    given = plain(given)
    if isinstance(given, Mapping):
        columns = {name: plain(cells) for name, cells in given.items()}
        lists = {n: cells if isinstance(cells, list) else [cells] for n, cells in columns.items()}
        if len({len(cells) for cells in lists.values()}) > 1:
            raise HarnessError("Each column must have one value for each document.")
        return pandas.DataFrame(lists)
    if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
        return pandas.DataFrame([{name: plain(c) for name, c in row.items()} for row in given])
    return given


def _load_pyfunc(pack: str) -> _Pyfunc:
    """MLflow calls this by name."""
    return _Pyfunc(load_model(pack))
