"""Every shipped recipe, on a little synthetic data."""

from pathlib import Path

import pytest

import harness
from harness.metrics.names import CUTOFFS
from harness.plugins.recipes import recipes_of
from harness.plugins.registry import approach_names, load_approach
from tests.support import run_demo

RECIPES = [(name, recipe) for name in approach_names() for recipe in recipes_of(name)]


@pytest.mark.parametrize(("approach", "recipe"), RECIPES)
def test_the_saved_model_repeats_the_runs_figures(approach, recipe, demo, tiny_bert, chat):
    backbone = tiny_bert if "backbone" in recipes_of(approach)[recipe] else None
    changes = {"epochs": 2} if "epochs" in load_approach(approach).config_type.model_fields else {}
    if (approach, recipe) == ("trans_aslcb", "paper"):
        changes["frozen_epochs"] = 1
    if approach == "llm_rerank":
        changes |= chat.settings
    if approach == "ensemble":
        changes["runs"] = [run_demo(name).record.run for name in ("knn", "label_match")]
    run = run_demo(approach, recipe=recipe, backbone=backbone, sample=20, overrides=changes)
    predictions = harness.load_model(run).predict(demo.split("test", 20).documents, top=None)
    Path("out.jsonl").write_text("\n".join(found.to_line() for found in predictions))
    found = harness.evaluate("out.jsonl", demo, sample=20, k=CUTOFFS)
    overall = {name: value for name, value in run.metrics.items() if "/" not in name}
    assert {name: found[name] for name in overall} == pytest.approx(overall)
    assert run.metrics["RP@5"] > 0


@pytest.mark.parametrize("task", ["subdomains", "domains"])
def test_the_tagger_serves_the_coarser_tasks(task, tiny_bert):
    run = run_demo("qa_multianswer", recipe="demo", backbone=tiny_bert, task=task, sample=20)
    assert run.metrics["relaxed/F1"] > 0.3
