"""A request with its settings, backbone and data resolved: all that a run needs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.backbones import Backbone, resolve_backbone
from harness.backbones.embedding_style import EmbeddingStyle
from harness.core.config import Config, validate
from harness.core.documents import Split
from harness.core.errors import HarnessError, NotApplicableError
from harness.data.dataset import Dataset
from harness.data.loading import load_dataset
from harness.data.names import SplitName
from harness.data.splitting.samples import Sample
from harness.evaluation.settings import EvaluationSettings
from harness.plugins import protocols
from harness.plugins.approach import Approach
from harness.plugins.parts import nested_versions
from harness.plugins.recipes import read_recipe
from harness.plugins.registry import Code, load_approach, load_code, recorded_name
from harness.runs.earlier import find_earlier
from harness.runs.origin import Origin
from harness.runs.request import Request
from harness.runs.settings import CorpusFacts, Settings, resolve_settings
from harness.runs.tracks import track_of
from harness.store.folders import STATISTICS, Run, folder_name
from harness.store.records import Identity
from harness.store.tracks import Track
from harness.system import processes
from harness.system.hardware import resolve_device


@dataclass(frozen=True)
class Plan:
    approach: str
    code: Code
    recipe: str
    settings: Settings
    backbone: Backbone | None
    device: str
    data: Dataset
    seed: int
    results: Path
    origin: Origin
    members: list[Run]  # The finished runs that its settings name.
    source: str  # The name that the approach is loaded by, which may hold a path.

    @property
    def learns_from(self) -> str:
        return protocols.learns_from(self.code.kind, self.settings.config)

    @property
    def fits_twice(self) -> bool:
        """For `refit`. A blend has nothing to fit again, since its members are refitted ones."""
        return self.settings.run.refit and not (self.members and self.learns_from == "nothing")

    @property
    def shares_training(self) -> bool:
        """Whether the workers of `accelerate launch` take part. They share a backbone's batches."""
        return self.backbone is not None

    @cached_property
    def identity(self) -> Identity:
        data, backbone, device = self.data, self.backbone, self.device.partition(":")[0]
        sizes = {name: getattr(self.settings.run.sample, name) for name in data.splits}
        for name, split in data.splits.items():
            if isinstance(sizes[name], int) and sizes[name] >= len(split):
                sizes[name] = "full"
        return Identity(
            approach=self.approach,
            approach_version=self.code.version,
            members=[run.record.results_digest for run in self.members],
            backbone_revision=backbone.revision if backbone else None,
            embedding_style=backbone.embedding_style.model_dump(exclude_defaults=True)
            if backbone
            else {},
            data_fingerprint=data.fingerprint,
            thesaurus_fingerprint=data.thesaurus_fingerprint,
            task=data.task,
            headline=data.headline,
            sample=sizes,
            seed=self.seed,
            # Each process draws its own dropout.
            device_type=device if processes.count() == 1 else f"{processes.count()} x {device}",
            **self.settings.in_identity(),
        )

    @property
    def track(self) -> Track:
        corpus, can_train = CorpusFacts.of(self.data), bool(len(self.data.splits["train"]))
        return track_of(
            self.source, self.identity.model_dump(), self.backbone_name, corpus, can_train
        )

    @property
    def evaluation_settings(self) -> EvaluationSettings:
        """With `full` for a sample that holds its whole split."""
        sample = Sample.model_validate(self.identity.sample)
        return self.settings.run.model_copy(update={"sample": sample})

    def install_environments(self) -> dict[str, dict[str, str]]:
        """Those of the approach and its parts, each with the versions of its packages."""
        parts = nested_versions(self.settings.config.model_dump(mode="json"))
        kinds = [self.code.kind, *(load_approach(name) for name, _ in parts)]
        return {own.name: own.install() for kind in kinds if (own := kind.info.environment)}

    def split(self, name: SplitName) -> Split:
        return self.data.split(name, self.identity.sample[name])

    @property
    def backbone_name(self) -> str | None:
        return self.backbone.name if self.backbone else None

    @property
    def name(self) -> str:
        """For a new folder."""
        about = (self.approach, self.backbone_name or "", self.recipe, self.data.name)
        return folder_name(*about, self.data.task, self.identity.identity_digest[:10])

    def earlier_run(self) -> Run | None:
        """The same run in the results folder, whatever its folder and recipe are called."""
        return find_earlier(self.results, self.identity, self.backbone_name, self.data.name)

    def is_done_by(self, run: Run) -> bool:
        try:
            record = Run.open(run.folder).require_model() if run.complete else None
            run.check(STATISTICS)
        except HarnessError:
            return False
        # The mark changes no metric, but it does change the tables.
        return bool(
            record and record.identity_is_complete and record.synthetic == self.data.synthetic
        )


def check_settings(request: Request, corpus: CorpusFacts | None = None) -> tuple[str, Settings]:
    """The name of the recipe, and the settings. It fetches nothing."""
    file = Path(request.config) if request.config else None
    name, recipe = read_recipe(request.approach, request.recipe, file)
    corpus = corpus or CorpusFacts(request.task, request.dataset)
    return name, resolve_settings(
        request.approach, recipe, request.overrides, request.sample, corpus
    )


def make_plan(
    request: Request, data: Dataset | None = None, results: Path = Path("results")
) -> Plan:
    """Check the settings and fetch the backbone, and only then load the data."""
    if not 0 <= request.seed < 2**31:
        raise HarnessError(f"The seed must be from 0 to {2**31 - 1}, not {request.seed}.")
    approach, code = recorded_name(request.approach), load_code(request.approach)
    _, settings = check_settings(request, CorpusFacts.of(data) if data else None)
    source = _backbone_source(request, code, settings)
    resolve_device(request.device, has_backbone=source is not None)
    backbone = resolve_backbone(source) if source else None
    # A copy is fingerprinted again, in case the caller has replaced a split in place.
    data = replace(data) if data else load_dataset(request.dataset, request.task)
    recipe, settings = check_settings(request, CorpusFacts.of(data))
    if (for_data := _backbone_source(request, code, settings)) != source:  # By `on_datasets`.
        backbone = resolve_backbone(for_data) if for_data else None
    if backbone:
        backbone = as_used_by(backbone, code.kind, settings.config)
    device = processes.join(resolve_device(request.device, has_backbone=backbone is not None))
    members, settings = _members(settings, code.kind.info.runs_setting, results)
    seed, origin = request.seed, Origin.of(request, results)
    plan = Plan(
        approach,
        code,
        recipe,
        settings,
        backbone,
        device,
        data,
        seed,
        results,
        origin,
        members,
        request.approach,
    )
    if not (data.has_text or code.kind.info.takes_features):
        raise NotApplicableError(
            f"{approach} reads text, and {data.name} has ready features only. Use label_tree, "
            "knn or rerank."
        )
    if not len(data.splits["train"]) and plan.learns_from == "labels":
        raise NotApplicableError(
            f"{approach} learns from labelled documents, and {data.name} has no training split. "
            "Use label_match, embedding_similarity, or dual_encoder with --recipe zero-shot. A "
            "plugin that needs none says so in ApproachInfo.learns_from."
        )
    return plan


def as_used_by(backbone: Backbone, kind: type[Approach[Any]], config: Config) -> Backbone:
    """Its pooling and prefixes count only for an approach that uses them, which needs them all."""
    if not protocols.uses_embedding_style(kind, config):
        return replace(backbone, embedding_style=EmbeddingStyle())
    backbone.require_whole_embedder()
    return backbone


def _members(settings: Settings, key: str, results: Path) -> tuple[list[Run], Settings]:
    """The runs that a setting names, and the settings with each path replaced by its run's name."""
    given = getattr(settings.config, key, ())
    is_several = isinstance(given, list | tuple)
    names = list(given) if is_several else [given]
    runs = {n: Run.open(n, results) for n in names if isinstance(n, str) and Run.find(n, results)}
    if paths := [name for name in runs if Path(name).name != name]:
        named = [runs[name].record.run if name in paths else name for name in names]
        value = {key: named if is_several else named[0]}
        config = validate(type(settings.config), settings.config.model_dump() | value, key)
        overrides = settings.overrides | value if key in settings.overrides else settings.overrides
        settings = settings._replace(config=config, overrides=overrides)
    return list(runs.values()), settings


def _backbone_source(request: Request, code: Code, settings: Settings) -> str | None:
    approach = recorded_name(request.approach)
    if protocols.uses_backbone(code.kind, settings.config):
        if not (source := request.backbone or settings.run.backbone):
            raise HarnessError(f"{approach} needs --backbone. See `harness list backbones`.")
        return source
    if request.backbone:
        raise HarnessError(f"{approach} uses no backbone in this set-up. Leave out --backbone.")
    return None
