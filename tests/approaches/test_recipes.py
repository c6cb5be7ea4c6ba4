"""Every shipped recipe, on a little synthetic data."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import harness
from harness.metrics.names import CUTOFFS
from harness.plugins.recipes import recipes_of
from harness.plugins.registry import approach_names, load_approach
from tests.support import FEW_STEPS, marks_for, only_members, run_demo

# Twenty documents and two epochs are too few to judge these by their figures. Each has a test of
# its own in which it learns.
NETWORKS = {"bilstm_aslcb", "pair_similarity", "qa_multianswer", "sequence_classifier"}
NETWORKS |= {"attention_xml", "bert_lwan", "trans_aslcb"}
EMBEDDERS = {"dual_encoder", "embedding_similarity"}


def recipes():
    """`make quick` runs the default recipe of each approach."""
    for approach in approach_names():
        for recipe, values in recipes_of(approach).items():
            marks = [] if values.get("default") else [pytest.mark.slow]
            yield pytest.param(approach, recipe, marks=marks + marks_for(approach))


def small_run(approach, recipe, data, tiny_bert, chat):
    backbone = tiny_bert if "backbone" in recipes_of(approach)[recipe] else None
    changes = {"epochs": 2} if "epochs" in load_approach(approach).config_type.model_fields else {}
    if approach in ("bert_lwan", "sequence_classifier"):
        changes["learning_rate"] = 0.001  # Its own rate moves nothing in six steps.
    if (approach, recipe) == ("trans_aslcb", "paper"):
        changes["frozen_epochs"] = 1
    if (approach, recipe) == ("attention_xml", "paper"):
        changes |= {"word_vectors": "random", "rnn_dim": 16}
    if approach == "fasttext":
        changes["epoch"] = 500  # It makes one update for each document in an epoch.
    if approach == "llm_rerank":
        changes |= chat.settings
    if approach == "xr_transformer":
        changes |= FEW_STEPS
    if approach == "auto":
        changes |= only_members("label_tree")
    if approach == "ensemble":
        changes["runs"] = [run_demo(name).record.run for name in ("knn", "label_match")]
    options = {"recipe": recipe, "backbone": backbone, "task": data.task, "overrides": changes}
    return run_demo(approach, sample=20, **options)


@pytest.mark.usefixtures("environments")
@pytest.mark.parametrize(("approach", "recipe"), list(recipes()))
def test_a_recipe_learns_and_its_saved_model_repeats_the_figures(approach, recipe, tiny_bert, chat):
    # One pass for each document and label is affordable only with a few labels.
    data = harness.load_dataset("demo", "domains" if approach == "pair_similarity" else "concepts")
    run = small_run(approach, recipe, data, tiny_bert, chat)
    model = harness.load_model(run)
    predictions = model.predict(data.split("test", 20).documents, top=None)
    Path("out.jsonl").write_text("\n".join(found.to_line() for found in predictions))
    found = harness.evaluate("out.jsonl", data, sample=20, k=CUTOFFS)
    # A file does not say whether its scores are probabilities, so it gets no ECE.
    overall = {k: v for k, v in run.metrics.items() if "/" not in k and not k.startswith("ECE")}
    assert {name: found[name] for name in overall} == pytest.approx(overall)

    # The tuned tagger only corrects a first stage, which knows the training documents.
    if approach in NETWORKS and not recipe.startswith("tuned"):
        first, second = (epoch["train_loss"] for epoch in run.record.history[-2:])
        assert second < first
    elif approach in EMBEDDERS:  # Even with a random backbone, a name is most like itself.
        names = [harness.Document(name, name) for name in data.labels.names]
        best = harness.score_densely(model.approach, names).argmax(axis=1)
        assert np.mean(best == np.arange(len(names))) > 0.75
    else:  # The commonest labels of these documents alone give less than a half.
        train = data.split("train", 20)
        scores = harness.score_densely(model.approach, train.documents)
        assert harness.ranking_metrics(scores, train.gold, k=[5])["RP@5"] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("task", ["subdomains", "domains"])
def test_the_tagger_learns_the_coarser_tasks(task, tiny_bert):
    changes = {"epochs": 30, "validate_every": 30, "learning_rate": 0.01, "batch_size": 32}
    options = {"recipe": "demo", "backbone": tiny_bert, "task": task, "sample": 6}
    run = run_demo("qa_multianswer", overrides=changes | {"fields": ["title"]}, **options)
    data = harness.load_dataset("demo", task)
    pairs = harness.gold_pairs(data.split("train", 6), data.labels)
    tagged = harness.load_model(run).approach.tag([pair.question for pair in pairs])
    answers, probabilities = [], []
    for pair, found in zip(pairs, tagged, strict=True):
        choices = pair.question.choices
        for category, is_answer in zip(choices.categories, pair.answers, strict=True):
            start = choices.text.rindex(category.name)
            answers.append(is_answer)
            probabilities.append(found.probabilities[found.offsets[:, 0] >= start][0])
    assert roc_auc_score(answers, probabilities) > 0.7  # Chance gives a half.
