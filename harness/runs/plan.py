"""Check everything that a run is asked to be, before any data loads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.approach import Approach
from harness.backbones import Backbone, resolve_backbone
from harness.config import Config, validate
from harness.data.samples import Sample
from harness.errors import HarnessError
from harness.metrics.names import ProtocolName
from harness.recipes import apply_overrides, read_recipe
from harness.registry import load_approach, recorded_name, version_of
from harness.runs import processes
from harness.runs.machine import resolve_device
from harness.runs.measures import Measures
from harness.runs.record import Record
from harness.search import Search


class RunSettings(Config):
    """The keys of a recipe that speak to the harness. All others go to the approach."""

    description: str | None = None
    default: bool = False
    backbone: str | None = None
    sample: Sample = Sample()
    # A protocol that is not named here gets its threshold from validation.
    thresholds: dict[ProtocolName, float | None] = {}  # noqa: RUF012  # pydantic copies it
    test_each_epoch: bool = False
    measure: Measures = Measures()
    # For `harness tune`. A null takes a setting out of the approach's own search space.
    search: dict[str, Search | None] = {}  # noqa: RUF012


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


def read_settings(
    approach: str,
    recipe: str | None,
    config_file: Path | None,
    overrides: Mapping[str, Any] | None,
    sample: str | int | None,
) -> tuple[str, dict[str, Any], RunSettings, Config]:
    """The recipe's name, the changes to it, and the checked settings. It fetches nothing."""
    recipe, values = read_recipe(approach, recipe, config_file)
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
    return (
        recipe,
        changes,
        settings,
        validate(load_approach(approach).config_type, values, approach),
    )


def is_current(record: Record) -> bool:
    """Whether a record's recipe and changes come to the same settings today."""
    try:
        *_, config = read_settings(record.approach, record.recipe, None, record.overrides, None)
        same = validate(type(config), record.config, record.approach) == config
        return same and record.approach_version == version_of(record.approach)
    except HarnessError:
        return False


def make_plan(
    approach: str,
    *,
    recipe: str | None = None,
    config_file: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    backbone: str | None = None,
    sample: str | int | None = None,
    device: str = "auto",
) -> Plan:
    recipe, changes, settings, config = read_settings(
        approach, recipe, config_file, overrides, sample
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
    )
