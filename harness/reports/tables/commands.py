"""The command that repeats a run."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.backbones import known_backbones
from harness.core.errors import HarnessError
from harness.data.names import MEMORY_PREFIX, OWN_PREFIXES
from harness.data.registry import dataset_names
from harness.data.splitting.samples import Sample
from harness.plugins.recipes import recipes_of
from harness.plugins.registry import built_in_version, file_approach, with_file
from harness.runs.request import Request
from harness.store.records import Record, RunRecord
from harness.store.tracks import TUNED_RECIPE
from harness.system.files import digest_files


def command_of(record: Record) -> str | None:
    """None for an import, and where Python code gave the data or the approach."""
    if not isinstance(record, RunRecord):
        return None
    if record.approach_in_memory or record.dataset.startswith(MEMORY_PREFIX):
        return None
    approach = record.approach
    if file_approach(approach) and "approach" in record.paths:
        approach = with_file(approach, record.paths["approach"])
    request = Request.of(
        approach,
        backbone=record.backbone and _source(record, "backbone", known_backbones()),
        dataset=_source(record, "dataset", dataset_names()),
        task=record.task,
        seed=record.seed,
        **_settings(record),
    )
    command = request.command
    if record.track == "tuned" and (tuning := record.tuning):
        # Its settings alone would give a row of the free track.
        study = request.model_copy(update={"overrides": {}, "sample": None})
        limit = ["--trials", str(tuning.trials)]
        if tuning.budget_minutes is not None:
            limit = ["--minutes", f"{tuning.budget_minutes:g}"]
        command = shlex.join(["harness", "tune", *study.arguments()[1:], *limit])
    # A blend looks for its members there.
    if record.members and (results := record.paths.get("results", "results")) != "results":
        command += f" --results {shlex.quote(results)}"
    if record.rule:
        command += f" && harness rescore {record.rule_applied_to} {record.rule.options}"
    return command


def _source(record: RunRecord, option: str, known: Collection[str]) -> str:
    """A registered name, or a path that cannot be taken for one."""
    name: str = getattr(record, option)
    if not name.startswith(OWN_PREFIXES):
        return name
    path = record.paths.get(option, name.partition(":")[2])
    return f"./{path}" if path in known else path


def _settings(record: RunRecord) -> dict[str, Any]:
    options: dict[str, Any] = {"overrides": record.overrides}
    if record.recipe == TUNED_RECIPE:
        options = {"overrides": _every_setting(record)}
    elif record.recipe.startswith("file:"):
        file = _unchanged_recipe(record)
        options |= {"config": file} if file else {"overrides": _every_setting(record)}
    elif built_in_version(record.approach) and record.recipe not in recipes_of(record.approach):
        options["overrides"] = _every_setting(record)  # The recipe of an earlier release.
    else:
        options["recipe"] = record.recipe
        # To look up the recipes of a user's file would run its code.
        with suppress(HarnessError, KeyError):
            recipes = {} if file_approach(record.approach) else recipes_of(record.approach)
            shipped = Sample.model_validate(recipes[record.recipe].get("sample", {}))
            if shipped.model_dump() == record.sample:
                return options
    overrides = {k: v for k, v in options["overrides"].items() if k.split(".")[0] != "sample"}
    if len(sizes := set(record.sample.values())) > 1:
        return options | {"overrides": overrides | {"sample": record.sample}}
    return options | {"overrides": overrides, "sample": sizes.pop()}


def _unchanged_recipe(record: RunRecord) -> Path | None:
    """A user edits a recipe's file between runs, and a longer study writes it anew."""
    with suppress(KeyError, OSError):
        file = Path(record.paths["config"])
        if file.is_file() and digest_files([file]) == record.recipe_digest:
            return file
    return None


def _every_setting(record: RunRecord) -> dict[str, Any]:
    """These leave nothing of the default recipe."""
    of_run = {
        "thresholds": record.fixed_thresholds,
        "measure": record.measure,
        "test_each_epoch": record.test_each_epoch,
        "text_analysis": None,
    }
    return record.config | of_run | ({"refit": True} if record.refit else {})
