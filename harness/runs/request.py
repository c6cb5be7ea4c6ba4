"""What a user asks of `harness run`, and the run that it comes to."""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from harness.backbones import known_backbones
from harness.core.config import Config, validate
from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.loading import DataSource, as_dataset, load_dataset
from harness.data.names import DEFAULT_DATASET, RESERVED_NAMES
from harness.data.splitting.samples import Sample
from harness.evaluation.settings import EvaluationSettings
from harness.plugins.registry import file_approach, name_of
from harness.runs.plan import Plan, make_plan, read_settings, settings_in_identity
from harness.runs.record import Identity, folder_name, folders_with_hash
from harness.system import processes


@dataclass(frozen=True)
class Job:
    plan: Plan
    data: Dataset
    identity: Identity
    # The name of an earlier run of the same settings, which this one then shares.
    earlier_name: str | None = None

    def in_results(self, results: Path) -> Job:
        """The same job, under the name that `results` has for it with any recipe name."""
        start, _, end = self._name_parts()
        names = (folder.name for folder in folders_with_hash(results, self.identity.hash))
        matching = (name for name in names if name.startswith(start) and name.endswith(end))
        return replace(self, earlier_name=next(matching, None))

    @property
    def evaluation_settings(self) -> EvaluationSettings:
        """With `full` for a sample that holds its whole split."""
        sample = Sample.model_validate(self.identity.sample)
        return self.plan.settings.model_copy(update={"sample": sample})

    @property
    def name(self) -> str:
        return self.earlier_name or "-".join(self._name_parts())

    def _name_parts(self) -> tuple[str, str, str]:
        """What comes before the recipe's name, that name, and what comes after it."""

        plan, data = self.plan, self.data
        return (
            folder_name(plan.approach, plan.backbone.name if plan.backbone else ""),
            folder_name(plan.recipe),
            folder_name(data.name, data.task, self.identity.hash),
        )


def split_source(dataset: DataSource, task: str) -> tuple[str | Path, Dataset | None]:
    """The name for a request, and the data itself unless that name can load it later."""
    if isinstance(dataset, str | Path):
        return dataset, None
    data = as_dataset(dataset, task)
    return data.name, data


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
    def of(cls, approach: str | type, **options: Any) -> Self:
        """From the arguments of `harness.run`, which may be paths or None."""
        given = {
            k: str(v) if isinstance(v, Path) else v for k, v in options.items() if v is not None
        }
        return validate(cls, {"approach": name_of(approach), **given}, "the run")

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
        names = {"config": (), "dataset": RESERVED_NAMES, "backbone": known_backbones()}
        paths = {
            key: (folder / Path(value).expanduser()).resolve()
            for key, known in names.items()
            if (value := getattr(self, key)) and value not in known
        }
        changes = {key: str(path) for key, path in paths.items() if path.exists()}
        if own := file_approach(self.approach):
            changes["approach"] = f"{(folder / own[0]).resolve()}:{own[1]}"
        return self.model_copy(update=changes)

    def _plan(self, dataset: str) -> Plan:
        return make_plan(
            self.approach,
            recipe=self.recipe,
            config_file=Path(self.config) if self.config else None,
            overrides=self.overrides,
            backbone=self.backbone,
            sample=self.sample,
            device=self.device,
            dataset=dataset,
        )

    def prepare(self, data: Dataset | None = None) -> Job:
        """Check the settings and fetch the backbone, and only then load the data."""
        if not 0 <= self.seed < 2**31:
            raise HarnessError(f"The seed must be from 0 to {2**31 - 1}, not {self.seed}.")
        name = data.name if data else self.dataset
        plan = self._plan(name)
        # A copy is fingerprinted again, in case the caller has replaced a split in place.
        data = replace(data) if data else load_dataset(self.dataset, self.task)
        if data.name != name and data.name in (plan.recipe_values.get("on_datasets") or ()):
            plan = self._plan(data.name)  # That section may choose the backbone.
        if not (data.has_text or plan.approach_type.takes_features):
            raise HarnessError(
                f"{plan.approach} reads text, and {data.name} has ready features only. Use "
                "label_tree or knn."
            )
        _, settings, config = read_settings(
            self.approach, plan.recipe_values, self.overrides, self.sample, data
        )
        plan = replace(plan, settings=settings, config=config)
        if not len(data.splits["train"]) and plan.needs_training_labels:
            raise HarnessError(
                f"{plan.approach} learns from labelled documents, and {data.name} has no training "
                "split. Use label_match, embedding_similarity, or dual_encoder with --recipe "
                "zero-shot."
            )
        return Job(plan, data, _identity(plan, data, self.seed))


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ": "))


def _identity(plan: Plan, data: Dataset, seed: int) -> Identity:
    sizes, device = plan.settings.sample.model_dump(), plan.device.partition(":")[0]
    return Identity(
        approach=plan.approach,
        approach_version=plan.version,
        backbone_revision=plan.backbone.revision if plan.backbone else None,
        embedding_style=plan.backbone.embedding_style.model_dump(exclude_defaults=True)
        if plan.backbone
        else {},
        data_fingerprint=data.fingerprint,
        thesaurus_fingerprint=data.thesaurus_fingerprint,
        task=data.task,
        sample={
            name: "full" if isinstance(sizes[name], int) and sizes[name] >= len(s) else sizes[name]
            for name, s in data.splits.items()
        },
        seed=seed,
        # Each process draws its own dropout.
        device_type=device if processes.count() == 1 else f"{processes.count()} x {device}",
        **settings_in_identity(plan.settings, plan.config),
    )
