"""Derive a run's track from the settings that it ran with, and never from a name."""

from __future__ import annotations

from typing import Any

from harness.core.errors import HarnessError
from harness.plugins import protocols
from harness.plugins.recipes import recipes_of
from harness.plugins.registry import built_in_version, file_approach, is_given_class, load_approach
from harness.runs.settings import CorpusFacts, Settings, resolve_settings
from harness.store.records import Record, RunRecord
from harness.store.tracks import Track, Tuning, has_own_conditions

# The one setting that is a budget, which says nothing about the data set.
_BUDGETS = {"auto": ("minutes",)}


def track_of(
    approach: str, run: dict[str, Any], backbone: str | None, corpus: CorpusFacts, can_train: bool
) -> Track:
    """`approach` is the name to load it by, and `run` holds the fields of the run's identity.

    `can_train` is whether the data set has a training split.
    """
    tuning = Tuning.model_validate(run["tuning"]) if run.get("tuning") else None
    if is_given_class(approach) or has_own_conditions(run) or (tuning and not tuning.is_standard):
        return "free"
    changes = {key: run["config"].get(key) for key in _BUDGETS.get(approach, ())}
    changes |= tuning.settings if tuning else {}
    default = default_settings(approach, corpus, can_train, changes)
    if default is None or default.config.model_dump(mode="json") != run["config"]:
        return "free"
    if backbone not in (None, default.run.backbone):
        return "free"
    return "tuned" if tuning else "defaults"


def default_settings(
    approach: str, corpus: CorpusFacts, can_train: bool, changes: dict[str, Any]
) -> Settings | None:
    """None if the default recipe is a paper's, or says something about this data set.

    Where the default needs a training split and there is none, `zero-shot` takes its place.
    """
    recipes = recipes_of(approach)
    name = next(key for key, recipe in recipes.items() if recipe.get("default"))
    try:
        if not can_train and "zero-shot" in recipes:
            config = resolve_settings(approach, recipes[name], {}, None, corpus).config
            if protocols.learns_from(load_approach(approach), config) == "labels":
                name = "zero-shot"
        if name == "paper" or corpus.name in (recipes[name].get("on_datasets") or {}):
            return None
        return resolve_settings(approach, recipes[name], changes, None, corpus)
    except HarnessError:  # It lacks a value that only the user can give.
        return None


def check_track(record: Record) -> list[str]:
    """Derive the track of a record from elsewhere again, and say what cannot be checked.

    Raises a HarnessError if the record's own settings contradict its track.
    """
    if record.track == "free":
        return []
    refusal = f"{record.run} claims the track {record.track}, but"
    if not isinstance(record, RunRecord) or has_own_conditions(record.model_dump()):
        raise HarnessError(
            f"{refusal} it used a sample, a fixed threshold, a refit, a rule or other runs."
        )
    tuning = record.tuning
    if (record.track == "tuned") != bool(tuning) or (tuning and not tuning.is_standard):
        raise HarnessError(f"{refusal} what it says of its tuning does not fit that track.")
    unchecked = []
    if tuning:
        if tuning.metric != record.headline:
            raise HarnessError(f"{refusal} it was not tuned for {record.headline}.")
        unchecked.append("The trials and minutes of its tuning are as the record states them.")
    # Opening a record must not run a file or a package that the record names.
    if (
        file_approach(record.approach)
        or built_in_version(record.approach) != record.approach_version
    ):
        return [
            *unchecked,
            f"Version {record.approach_version} of {record.approach} is not built in here, so "
            "its settings were not compared with its default recipe.",
        ]
    if tuning and tuning.settings.keys() - load_approach(record.approach).info.search_space.keys():
        raise HarnessError(f"{refusal} it tuned settings outside the approach's search space.")
    corpus = CorpusFacts(record.task, record.dataset, record.language, record.corpus_fields)
    can_train = bool(record.split_sizes["train"])
    if (
        track_of(record.approach, record.model_dump(), record.backbone, corpus, can_train)
        != record.track
    ):
        raise HarnessError(
            f"{refusal} its settings or backbone are not those of this release's default recipe."
        )
    return unchecked
