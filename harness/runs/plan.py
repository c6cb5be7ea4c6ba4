"""Check everything that a run is asked to be, before any data loads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.backbones import Backbone, resolve_backbone
from harness.backbones.embedding_style import EmbeddingStyle
from harness.core.config import Config, validate
from harness.core.corpus_defaults import CorpusDefaults
from harness.core.errors import HarnessError
from harness.core.search import Search
from harness.core.text_analysis import ENGLISH_WORDS, TextAnalysis, analysis_for_language
from harness.data.dataset import Dataset
from harness.data.splitting.samples import Sample
from harness.evaluation.settings import EvaluationSettings
from harness.plugins.approach import Approach
from harness.plugins.recipes import apply_overrides, read_recipe
from harness.plugins.registry import load_approach, recorded_name, version_of
from harness.runs.record import Record
from harness.system import processes
from harness.system.hardware import resolve_device


class RunSettings(EvaluationSettings):
    """The keys of a recipe that are for the harness. All others go to the approach."""

    description: str | None = None
    default: bool = False
    backbone: str | None = None
    # For `harness tune`. A null takes a setting out of the approach's own search space.
    search: dict[str, Search | None] = {}  # noqa: RUF012
    # Changes to the corpus's own analysis, for every part of the approach.
    text_analysis: TextAnalysis | None = None


@dataclass(frozen=True)
class Plan:
    approach: str
    approach_type: type[Approach[Any]]
    version: str
    recipe: str
    overrides: dict[str, Any]
    settings: RunSettings
    config: Config
    backbone: Backbone | None
    device: str
    recipe_values: dict[str, Any]

    @property
    def shares_training(self) -> bool:
        """Whether the workers of `accelerate launch` take part. They share a backbone's batches."""
        return self.backbone is not None

    @property
    def needs_training_labels(self) -> bool:
        kind = self.approach_type
        return kind.needs_training_labels() and not kind.trains_nothing(self.config)


def recipe_on(
    corpus: Dataset | Record | None, recipe: Mapping[str, Any], name: str | None = None
) -> dict[str, Any]:
    """A recipe's values, with each of its conditional sections applied where that holds.

    Before the corpus is loaded, its `name` alone picks the section of `on_datasets`.
    """
    conditions = {
        "on_other_corpora": corpus and corpus.general_defaults,
        "on_domains": corpus and corpus.task == "domains",
    }
    values = {key: value for key, value in recipe.items() if key not in conditions}
    for section, holds in conditions.items():
        changes = recipe.get(section) or {}
        if not _is_changes(changes):
            raise HarnessError(f"{section} must hold lines of the form 'key: value'.")
        values = apply_overrides(values, changes if holds else {})
    by_dataset = values.pop("on_datasets", None) or {}
    if not (isinstance(by_dataset, dict) and all(map(_is_changes, by_dataset.values()))):
        raise HarnessError("on_datasets must hold lines of the form 'NAME: {key: value}'.")
    if corpus is not None:
        name = corpus.name if isinstance(corpus, Dataset) else corpus.dataset
    return apply_overrides(values, by_dataset.get(name, {}))


def _is_changes(section: Any) -> bool:
    return isinstance(section, dict) and all(isinstance(key, str) for key in section)


def read_settings(
    approach: str,
    recipe: Mapping[str, Any],
    overrides: Mapping[str, Any] | None,
    sample: str | int | None,
    corpus: Dataset | Record | None = None,
) -> tuple[dict[str, Any], RunSettings, Config]:
    """The changes to a recipe's values, and the checked settings. It fetches nothing.

    Without a corpus, the keys that the recipe leaves open get the config classes' own defaults.
    """
    values = recipe_on(corpus, recipe)
    if not isinstance(size := values.get("sample", {}), dict):
        values["sample"] = dict.fromkeys(Sample.model_fields, size)  # For --set sample.train=N.
    # A row lists these changes, so each of them must take effect.
    changes = dict(overrides or {})
    if "backbone" in changes:
        raise HarnessError("Choose the backbone with --backbone, not with --set.")
    if sample is not None:
        changes = {key: value for key, value in changes.items() if key.split(".")[0] != "sample"}
    values = apply_overrides(values, changes)
    if sample is not None:
        values["sample"] = sample
    own = {key: values.pop(key) for key in RunSettings.model_fields if key in values}
    settings = validate(RunSettings, own, "the run")
    return changes, settings, _approach_config(approach, values, settings.text_analysis, corpus)


def _approach_config(
    approach: str,
    values: Mapping[str, Any],
    chosen_analysis: TextAnalysis | None,
    corpus: Dataset | Record | None,
) -> Config:
    general = bool(corpus and corpus.general_defaults)

    def config_with(analysis: TextAnalysis) -> Config:
        config_type = load_approach(approach).config_type
        return validate(config_type, values, approach, CorpusDefaults(general, analysis))

    analysis = analysis_for_language(corpus.language) if corpus and general else ENGLISH_WORDS
    if chosen_analysis:
        if config_with(ENGLISH_WORDS) == config_with(TextAnalysis()):
            raise HarnessError(f"text_analysis changes nothing in {approach}. Leave it out.")
        analysis = analysis.model_copy(update=chosen_analysis.model_dump(exclude_unset=True))
    return config_with(analysis)


def settings_in_identity(settings: RunSettings, config: Config) -> dict[str, Any]:
    """The fields of a run's identity that its recipe decides, apart from sample and backbone."""
    return {
        "config": config.model_dump(mode="json"),
        "fixed_thresholds": {k: v for k, v in settings.thresholds.items() if v is not None},
        "test_each_epoch": settings.test_each_epoch,
        "measure": settings.measure.model_dump(mode="json", exclude_defaults=True),
    }


def follows_recipe(record: Record, recipe: str, overrides: Mapping[str, Any]) -> bool:
    """Whether a run has the settings and versions that this recipe and changes give today."""
    try:
        _, values = read_recipe(record.approach, recipe, None)
        _, settings, config = read_settings(record.approach, values, overrides, None, record)
        version = version_of(record.approach)
    except HarnessError:
        return False
    expected = settings_in_identity(settings, config) | {"approach_version": version}
    return record.model_dump(mode="json", include=set(expected)) == expected


def is_current(record: Record) -> bool:
    """Whether the recipe and changes that a record names still give its settings."""
    return bool(record.imported) or follows_recipe(record, record.recipe, record.overrides)


def make_plan(
    approach: str,
    *,
    recipe: str | None = None,
    config_file: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    backbone: str | None = None,
    sample: str | int | None = None,
    device: str = "auto",
    dataset: str | None = None,
) -> Plan:
    recipe, values = read_recipe(approach, recipe, config_file)
    changes, settings, config = read_settings(
        approach, recipe_on(None, values, dataset), overrides, sample
    )
    approach_type = load_approach(approach)
    source = backbone or settings.backbone
    if not approach_type.uses_backbone(config):
        if backbone:
            raise HarnessError(f"{approach} uses no backbone in this set-up. Leave out --backbone.")
        source = None
    elif not source:
        raise HarnessError(f"{approach} needs --backbone. See `harness list backbones`.")
    device = processes.join(resolve_device(device, has_backbone=source is not None))
    resolved = resolve_backbone(source) if source else None
    if resolved and not approach_type.uses_embedding_style(config):
        resolved = replace(resolved, embedding_style=EmbeddingStyle())
    return Plan(
        recorded_name(approach),
        approach_type,
        version_of(approach),
        recipe,
        changes,
        settings,
        config,
        resolved,
        device,
        values,
    )
