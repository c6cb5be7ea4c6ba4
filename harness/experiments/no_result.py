"""Describe an attempt that gave no result, in words that can be published."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError, NotApplicableError
from harness.core.strings import one_line
from harness.experiments.attempt import Attempt
from harness.experiments.suites import Planned
from harness.plugins.registry import file_approach, recorded_name, version_of
from harness.runs.plan import check_settings
from harness.runs.provenance import source_commit
from harness.runs.settings import CorpusFacts, Settings
from harness.runs.tracks import track_of
from harness.store.non_results import NonResult
from harness.store.records import Hardware
from harness.system import hardware
from harness.system.locations import cache_folder, data_folder
from harness.system.worker import MemoryLimitError, OutOfTimeError

_LONGEST_CAUSE = 500
# From a root, a home or a drive to the path's last separator. An address's "//" is none.
_FOLDERS = re.compile(r"""(?<![\w:/.\\-])(?:~|[A-Za-z]:)?[/\\](?:[^\s'"/\\]+[/\\])+""")


def without_paths(text: str, known: Iterable[Path] = ()) -> str:
    """Only the last part of each path stays. The `known` folders may have spaces in their names."""
    folders = [*known, Path.cwd(), cache_folder(), data_folder(), Path(tempfile.gettempdir())]
    for folder in sorted({*folders, Path.home()}, key=lambda path: -len(str(path))):
        if folder.is_absolute() and folder.name:
            text = re.sub(rf"(?<![\w.]){re.escape(str(folder))}(?![\w-])", "/in/a-folder", text)
    return _FOLDERS.sub("", text)


def describe(planned: Planned, attempt: Attempt, error: HarnessError, results: Path) -> NonResult:
    request, limit = planned.request, planned.limit
    own_file = file_approach(request.approach)
    given = (request.dataset, request.config, request.backbone, own_file and own_file[0])
    folders = [results, *(Path(path).parent for path in given if path)]

    def published(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: published(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(published, value))
        return without_paths(value, folders) if isinstance(value, str) else value

    outcome: dict[str, Any] = {
        "status": "not applicable" if isinstance(error, NotApplicableError) else "failed",
        "cause": published(one_line(error))[:_LONGEST_CAUSE],
    }
    if limit and limit.minutes and isinstance(error, OutOfTimeError):
        cause = f"It had not finished after {limit.minutes:g} minutes."
        outcome = {"status": "over budget", "exceeded": "minutes", "cause": cause}
    elif limit and isinstance(error, MemoryLimitError):
        cause = f"It needed more than {limit.memory} of memory."
        outcome = {"status": "over budget", "exceeded": "memory", "cause": cause}
    recipe, settings = check_settings(request)
    facts = attempt.facts._asdict() if attempt.facts else _without_plan(planned, recipe, settings)
    return NonResult(
        **outcome,
        **published(facts),
        limit=limit,
        approach=recorded_name(request.approach),
        approach_version=version_of(request.approach),
        recipe=recipe,
        overrides=published(settings.overrides),
        task=request.task,
        sample=request.sample,
        seed=request.seed,
        tuning_minutes=planned.tuning_minutes,
        seconds=round(attempt.seconds, 2),
        hardware=Hardware(**hardware.describe("cpu")),
        commit=source_commit(),
        finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
    )


def _without_plan(planned: Planned, recipe: str, settings: Settings) -> dict[str, Any]:
    """What the request alone says. The data may not have been read."""
    request = planned.request
    backbone, dataset = request.backbone or settings.run.backbone, Path(request.dataset)
    run = settings.in_identity() | {"sample": settings.run.sample.model_dump()}
    corpus, can_train = CorpusFacts(request.task, request.dataset), recipe != "zero-shot"
    track = track_of(
        request.approach, run | {"members": planned.members}, backbone, corpus, can_train
    )
    if planned.tuning_minutes:
        track = "tuned" if track == "defaults" and not settings.run.search else "free"
    name = request.dataset
    if dataset.is_absolute():
        name = f"{'folder' if dataset.is_dir() else 'file'}:{dataset.name}"
    return {"identity": None, "dataset": name, "backbone": backbone, "track": track}
