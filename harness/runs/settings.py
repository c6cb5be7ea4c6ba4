"""Resolve a run's settings: the config class, then the recipe, then `--set`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple, Self

from harness.core.config import Config, validate
from harness.core.errors import HarnessError
from harness.core.fields import ALL, CONTENT
from harness.core.search import Search
from harness.core.text_analysis import (
    AUTO,
    ENGLISH_PLURALS,
    TextAnalysis,
    language_code,
    stemmer_for,
)
from harness.data.dataset import Dataset
from harness.data.registry import dataset_names
from harness.data.sections import ACT_SECTIONS
from harness.data.splitting.samples import Sample
from harness.evaluation.settings import EvaluationSettings
from harness.plugins.recipes import apply_overrides, read_recipe
from harness.plugins.registry import load_approach, version_of
from harness.store.records import RunRecord
from harness.store.tracks import TUNED_RECIPE, Tuning


class WrittenFor(Config):
    """What a recipe's `fields` and `text_analysis` presuppose of a corpus."""

    sections: tuple[str, ...] = ()
    """The corpus must have at least one of these sections."""
    language: str | None = None
    """The corpus must be in this language."""


class RunSettings(EvaluationSettings):
    """The keys of a recipe that are for the harness. All others go to the approach."""

    description: str | None = None
    """What the recipe is for, as `harness list recipes` shows it."""
    default: bool = False
    """Marks the recipe that is used when `--recipe` is not given."""
    backbone: str | None = None
    """The pretrained encoder, unless `--backbone` names another."""
    search: dict[str, Search | None] = {}  # noqa: RUF012
    """By setting, what `harness tune` tries. It adds to the approach's own search space, and `null`
    takes a setting out of that."""
    text_analysis: TextAnalysis | None = None
    """How text is cut into terms, wherever the approach's own settings leave that open."""


class CorpusFacts(NamedTuple):
    """All that settings can depend on. Only the task is known before the corpus is loaded."""

    task: str
    name: str | None = None
    language: str | None = None
    fields: Sequence[str] | None = None

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(data.task, data.name, data.language, data.fields)


class Settings(NamedTuple):
    run: RunSettings
    config: Config
    overrides: dict[str, Any]  # Those that took effect.
    values: dict[str, Any]  # A recipe that gives the same on this corpus, with no changes.
    falls_back: bool  # The recipe was written for another kind of corpus, and reads all the text.
    tuning: Tuning | None = None  # Only a study sets it.

    def in_identity(self) -> dict[str, Any]:
        """The fields of a run's identity that they decide, apart from sample and backbone."""
        return {
            "config": self.config.model_dump(mode="json"),
            "fixed_thresholds": {k: v for k, v in self.run.thresholds.items() if v is not None},
            "test_each_epoch": self.run.test_each_epoch,
            "refit": self.run.refit,
            "tuning": self.tuning,
            "measure": self.run.measure.model_dump(mode="json", exclude_defaults=True),
        }


def resolve_settings(
    approach: str,
    recipe: Mapping[str, Any],
    overrides: Mapping[str, Any],
    sample: str | int | None,
    corpus: CorpusFacts,
) -> Settings:
    """Check every setting. It fetches nothing."""
    values = _recipe_for(corpus, recipe)
    if not (suits := _suits(values, corpus)):
        if "written_for" in values:
            values.pop("text_analysis", None)
        for choice in filterfalse(_reads_body, _text_choices(values)):
            choice["fields"] = [ALL]
    values.pop("written_for", None)
    if not isinstance(size := values.get("sample", {}), dict):
        values["sample"] = dict.fromkeys(Sample.model_fields, size)  # For --set sample.train=N.
    if "backbone" in overrides:
        raise HarnessError("Choose the backbone with --backbone, not with --set.")
    # A row lists these changes, so each of them must take effect.
    changes = {k: v for k, v in overrides.items() if sample is None or k.split(".")[0] != "sample"}
    values = apply_overrides(values, changes if sample is None else changes | {"sample": sample})
    own = {key: value for key, value in values.items() if key in RunSettings.model_fields}
    run = validate(RunSettings, own, "the run")

    def config_with(analysis: TextAnalysis) -> Config:
        sections = None if corpus.fields is None else {*corpus.fields, *ACT_SECTIONS}
        context = {"analysis": analysis, "sections": sections, "stemmer_is_given": stemmer_is_given}
        others = {key: value for key, value in values.items() if key not in own}
        return validate(load_approach(approach).config_type, others, approach, context)

    analysis = run.text_analysis or TextAnalysis()
    if not (stemmer_is_given := analysis.stemmer != AUTO):
        analysis = analysis.model_copy(update={"stemmer": stemmer_for(corpus.language)})
    config = config_with(analysis)
    if run.text_analysis:
        other = TextAnalysis(tokens="alphanumeric", stemmer=ENGLISH_PLURALS)
        if config_with(other) == config_with(TextAnalysis()):
            raise HarnessError(f"text_analysis changes nothing in {approach}. Leave it out.")
    if _written_for(values).sections:  # So that these values, saved as a recipe, stay as they are.
        values["written_for"] = {}
    return Settings(run, config, changes, values, falls_back=not suits)


def _recipe_for(corpus: CorpusFacts, recipe: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's values, with what it says of this task and this data set applied."""
    values = dict(recipe)
    on_domains = values.pop("on_domains", None) or {}
    by_name = values.pop("on_datasets", None) or {}
    if not _is_changes(on_domains):
        raise HarnessError("on_domains must hold lines of the form 'key: value'.")
    if not (isinstance(by_name, dict) and all(map(_is_changes, by_name.values()))):
        raise HarnessError("on_datasets must hold lines of the form 'NAME: {key: value}'.")
    values = apply_overrides(values, on_domains if corpus.task == "domains" else {})
    return apply_overrides(values, by_name.get(corpus.name, {}))


def _is_changes(section: Any) -> bool:
    return isinstance(section, dict) and all(isinstance(key, str) for key in section)


def _text_choices(value: Any) -> Iterator[dict[str, Any]]:
    """Each section of a recipe that has `fields`."""
    if isinstance(value, dict):
        if isinstance(value.get("fields"), list):
            yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _text_choices(inner)


def _reads_body(choice: dict[str, Any]) -> bool:
    return any(name in choice["fields"] for name in ("body", ALL, CONTENT))


def _written_for(values: dict[str, Any]) -> WrittenFor:
    """As the recipe says, or else the sections that it reads in place of the body."""
    if "written_for" in values:
        return validate(WrittenFor, values["written_for"] or {}, "written_for")
    choices = list(_text_choices(values))
    named = [name for name in ACT_SECTIONS if any(name in own["fields"] for own in choices)]
    return WrittenFor(sections=() if any(map(_reads_body, choices)) else tuple(named))


def _suits(values: dict[str, Any], corpus: CorpusFacts) -> bool:
    """Whether the recipe's own way to read text applies to this corpus."""
    meant = _written_for(values)
    if corpus.fields is None or meant == WrittenFor():
        return True
    # A default must read a user's text, whatever further columns the corpus has.
    if "written_for" in values and values.get("default") and corpus.name not in dataset_names():
        return False
    has_section = not meant.sections or not set(meant.sections).isdisjoint(corpus.fields)
    return has_section and language_code(meant.language) in ("", language_code(corpus.language))


def follows_recipe(record: RunRecord, recipe: str | None, overrides: Mapping[str, Any]) -> bool:
    """Whether a run has the settings and versions that this recipe and changes give today."""
    corpus = CorpusFacts(record.task, record.dataset, record.language, record.corpus_fields)
    try:
        _, values = read_recipe(record.approach, recipe, None)
        settings = resolve_settings(record.approach, values, overrides, None, corpus)
        expected = settings.in_identity() | {"approach_version": version_of(record.approach)}
    except HarnessError:
        return False
    own = record.model_dump(mode="json", include=set(expected))
    return own | {"refit": record.refit, "tuning": record.tuning} == expected


def is_current(record: RunRecord) -> bool:
    """Whether the recipe and changes that a record names still give its settings."""
    if record.tuning and record.recipe == TUNED_RECIPE:  # The default, as a study changed it.
        return follows_recipe(
            record.model_copy(update={"tuning": None}), None, record.tuning.settings
        )
    return follows_recipe(record, record.recipe, record.overrides)
