"""A record of format 1, as format 2 has it. No result changes."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from harness.core.config import read_yaml
from harness.data.sections import TEXT_FIELDS
from harness.store.format_1.settings import as_format_1, migrate_config
from harness.system.files import digest

# What a record lacks if it was written before these keys existed.
_EARLIEST: dict[str, Any] = {
    "measure": {},
    "embedding_style": {},
    "label_fingerprints": {},
    "language": None,
    "label_space": "observed",
    "label_count": None,
    "headline": "RP@5",
    "test_documents_per_second": None,
    "model_bytes": None,
    "approach_in_memory": False,
}
_ACTS = ("eurlex57k", "eurlex57k-chrono", "demo")
# A recipe gave other settings on EU acts. Those settings are now these recipes.
_RECIPES_FOR_ACTS = {
    ("dual_encoder", "default"): "eurlex57k",
    ("embedding_similarity", "default"): "earlier-paper",
    ("label_tree", "default"): "eurlex57k",
    ("qa_multianswer", "tuned"): "tuned-eurlex57k",
    ("rerank", "fast"): "fast-eurlex57k",
}
# These give other settings today, so their runs must not pass for today's.
_CHANGED_RECIPES = {
    "dual_encoder": ("default",),
    "knn": ("default",),
    "label_match": ("default",),
    "label_tree": ("default",),
    "llm_rerank": ("default",),
    "qa_multianswer": ("tuned",),
    "rerank": ("default", "fast"),
}


def migrate_record(stored: dict[str, Any]) -> dict[str, Any]:
    record: dict[str, Any] = _EARLIEST | stored
    record |= {"format_version": 2, "corpus_fields": None}
    had_defaults_for_acts = not record.pop("general_defaults", False)
    if record["dataset"] in _ACTS:
        record |= {"language": "en", "corpus_fields": _fields_of(record["dataset"])}
    source = "{data_fingerprint}-{thesaurus_fingerprint}-{task}".format_map(record)
    record["label_fingerprints"] = record["label_fingerprints"] or _fingerprints().get(source, {})
    record["evaluations"] = [_with_choices(own, record["task"]) for own in record["evaluations"]]
    if record.get("imported"):  # It was stored as a run, with these hashes for its config.
        return record | {"predictions": record["config"]}
    config = migrate_config(record["approach"], record["approach_version"], record["config"])
    # The best epoch was chosen by RP@5 whatever the headline, except by a tagger.
    is_tagger = any(own.get("choices") for own in record["evaluations"])
    if config.get("keep") == "best" and record["headline"] != "RP@5" and not is_tagger:
        config["best_by"] = config.get("best_by") or "RP@5"
    builds_on_runs = "reused_runs" in record["stage_seconds"]
    return record | {
        "config": config,
        "recipe": _recipe(record, had_defaults_for_acts),
        "members": [],
        "identity_is_complete": not (record["approach_in_memory"] or builds_on_runs),
    }


def _fields_of(dataset: str) -> list[str]:
    return ["title", "recitals", "body"] if dataset == "demo" else list(TEXT_FIELDS)


@cache
def _fingerprints() -> dict[str, dict[str, str]]:
    return read_yaml(Path(__file__).with_name("label_fingerprints.yaml"))


def _with_choices(evaluation: dict[str, Any], task: str) -> dict[str, Any]:
    """Only a tagger has token accuracy. Its lists held terms that are no labels, except domains."""
    if evaluation.get("choices") or evaluation["metrics"].get("strict/accuracy") is None:
        return evaluation
    return evaluation | {"choices": "labels" if task == "domains" else "listed"}


def _recipe(record: dict[str, Any], had_defaults_for_acts: bool) -> str:
    approach, recipe, dataset = record["approach"], record["recipe"], record["dataset"]
    if (approach, recipe, dataset) == ("knn", "default", "tib-sid"):
        return dataset  # Its settings for that data set are now a recipe of this name.
    if had_defaults_for_acts and (approach, recipe) in _RECIPES_FOR_ACTS:
        return _RECIPES_FOR_ACTS[approach, recipe]
    is_plain = not had_defaults_for_acts and dataset != "tib-sid"
    if (approach, recipe) == ("label_match", "default") and is_plain:
        return "zero-shot"
    return f"earlier-{recipe}" if recipe in _CHANGED_RECIPES.get(approach, ()) else recipe


def hash_in_format_1(identity: dict[str, Any]) -> str:
    """The hash that format 1 gave a run of this identity."""
    empty = [key for key in ("measure", "embedding_style") if not identity[key]]
    left_out = ["headline", "members", *empty]
    config = as_format_1(identity["approach"], identity["approach_version"], identity["config"])
    return digest({k: v for k, v in identity.items() if k not in left_out} | {"config": config})[
        :10
    ]
