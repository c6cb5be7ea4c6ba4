"""What a user asks of `harness run`."""

from __future__ import annotations

import json
import shlex
from pathlib import Path
from typing import Any, Self

from harness.backbones import known_backbones
from harness.core.config import Config, validate
from harness.data.dataset import Dataset
from harness.data.loading import DataSource, as_dataset
from harness.data.names import DEFAULT_DATASET
from harness.data.registry import dataset_names
from harness.plugins.registry import file_approach, name_of, with_file


def split_source(dataset: DataSource, task: str) -> tuple[str | Path, Dataset | None]:
    """The name for a request, and the data itself unless that name can load it later."""
    if isinstance(dataset, str | Path):
        return dataset, None
    data = as_dataset(dataset, task)
    return data.name, data


def approach_name(approach: Any) -> str:
    """The name to load it by, for whatever `harness.run` takes as its approach."""
    if isinstance(approach, Path):
        return str(approach)
    if hasattr(approach, "get_params") and not isinstance(approach, type):
        from harness.runs.adapters.estimator import give_estimator  # scikit-learn imports slowly.

        return give_estimator(approach)
    return name_of(approach)


class Request(Config):
    """The options of `harness run` that decide a result."""

    approach: str
    backbone: str | None = None
    dataset: str = DEFAULT_DATASET
    task: str = "concepts"
    recipe: str | None = None
    config: str | None = None
    overrides: dict[str, Any] = {}  # noqa: RUF012  # pydantic copies it
    sample: str | int | None = None
    seed: int = 0
    device: str = "auto"

    @classmethod
    def of(cls, approach: Any, **options: Any) -> Self:
        """From the arguments of `harness.run`, which may be paths or None."""
        given = {
            k: str(v) if isinstance(v, Path) else v for k, v in options.items() if v is not None
        }
        return validate(cls, {"approach": approach_name(approach), **given}, "the run")

    def arguments(self) -> list[str]:
        """The command line after `harness`."""
        options = self.model_dump(exclude_defaults=True)
        changes = options.pop("overrides", {}).items()
        pairs = [*options.items(), *(("set", f"{k}={_compact(value)}") for k, value in changes)]
        return ["run", *(word for name, value in pairs for word in (f"--{name}", str(value)))]

    @property
    def command(self) -> str:
        return shlex.join(["harness", *self.arguments()])

    def anchored(self, folder: Path) -> Self:
        """With its paths taken from `folder` and made absolute, for another process to find."""
        names = {"config": (), "dataset": dataset_names(), "backbone": known_backbones()}
        paths = {
            key: (folder / Path(value).expanduser()).resolve()
            for key, known in names.items()
            if (value := getattr(self, key)) and value not in known
        }
        changes = {key: str(path) for key, path in paths.items() if path.exists()}
        if own := file_approach(self.approach):
            changes["approach"] = with_file(self.approach, (folder / own[0]).resolve())
        return self.model_copy(update=changes)


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ": "))
