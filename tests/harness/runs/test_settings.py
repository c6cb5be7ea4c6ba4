"""Where a run's settings come from, and which text they make an approach read."""

import dataclasses
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest

import harness
from harness import Document, HarnessError
from harness.plugins.recipes import recipes_of
from harness.plugins.registry import approach_names, load_code
from tests.support import FEW_STEPS, Names, plan_of, run_demo, with_marks

WORDS = ("wine", "sugar", "coal", "ferry")
READS_ON_IMPORT = """
import pathlib
from approaches.knn import Knn
import harness, my_weight

class Mine(Knn):
    info = harness.ApproachInfo(files=("data",))
    total = my_weight.WEIGHT + int(next(pathlib.Path("work").rglob("*.txt")).read_text()[-1])
"""


def corpus(column="text", *, titled=True, **settings):
    """Only `column` tells the labels apart."""
    rows = [
        {"id": n, "text": "an act", column: f"{WORDS[n % 4]} {n}", "labels": WORDS[n % 4]}
        | ({"title": "a decision"} if titled else {})
        for n in range(60)
    ]
    return harness.load_dataset(pandas.DataFrame(rows), **settings)


def test_a_document_has_any_sections_in_reading_order():
    document = Document("1", "T", "B", summary="S", notes="N", empty="", after_body=["notes"])
    assert document.fields == {"title": "T", "summary": "S", "body": "B", "notes": "N"}
    assert (document.text, document.join(["content"])) == ("T\nS\nB\nN", "S\nB\nN")
    assert (document.summary, document.recitals, document.join(["absent"])) == ("S", "", "")
    assert dataclasses.replace(document, summary="X").text == "T\nX\nB\nN"
    assert {pickle.loads(pickle.dumps(document)), Document.of_fields("1", document.fields)} == {
        document
    }
    assert (
        Document("1", "T", "B", attachments="A", recitals="R", header="H").text == "T\nH\nR\nB\nA"
    )
    assert not hasattr(document, "titel")
    with pytest.raises(HarnessError, match="cannot be called 'text'"):
        Document("1", text="wine")


@pytest.mark.slow
@pytest.mark.parametrize("titled", [True, False])
@pytest.mark.usefixtures("environments")
@pytest.mark.parametrize(  # mllm needs wrong matches too, and this corpus has none.
    "approach", with_marks(set(approach_names()) - {"auto", "ensemble", "llm_rerank", "mllm"})
)
def test_every_default_recipe_reads_the_column_text(approach, titled, tiny_bert):
    recipe = next(own for own in recipes_of(approach).values() if own.get("default"))
    data = corpus(titled=titled)
    backbone = tiny_bert if "backbone" in recipe else None
    changes = FEW_STEPS if approach == "xr_transformer" else {}
    plan = plan_of(approach, data, backbone=backbone, overrides=changes)
    config = plan.settings.config
    if "epochs" in type(config).model_fields:
        config = config.model_copy(update={"epochs": 1})
    if approach == "attention_xml":
        config = config.model_copy(update={"word_vectors": "random"})
    fitted = plan.code.kind(config, harness.Context(data.labels, chosen_backbone=plan.backbone))
    fitted.fit(data.splits["train"], data.splits["validation"])
    documents = [Document("", "a decision" if titled else "", word) for word in WORDS[:2]]
    first, second = (harness.score_densely(fitted, [document]) for document in documents)
    assert not np.array_equal(first, second)


def test_a_section_of_ones_own_is_read_predicted_and_exported(cli):
    data = corpus("abstract", sections=["Abstract"])
    assert data.fields == ["title", "abstract", "body"]
    assert data.fingerprint != corpus("summary", sections=["summary"]).fingerprint
    run = run_demo("knn", dataset=data, overrides={"features": [{"fields": ["abstract"]}]})
    assert run.metrics["P@1"] == 1
    table = pandas.DataFrame({"text": ["wine"], "abstract": ["coal"]})
    assert harness.load_model(run).predict_table(table, top=1).label[0] == "coal"

    Path("mine").mkdir()
    pandas.DataFrame(
        {"text": "a", "abstract": WORDS * 9, "labels": WORDS * 9, "id": range(36)}
    ).to_csv("mine/train.csv", index=False)
    Path("mine/dataset.yaml").write_text("sections: [abstract]\nsplit: {seed: 0}")
    cli("data", "export", "copy", "--dataset", "mine")
    assert harness.load_dataset("copy").fingerprint == harness.load_dataset("mine").fingerprint
    with pytest.raises(HarnessError, match="No row has the column 'summary'"):
        corpus(sections=["summary"])


def test_a_papers_recipe_reads_its_own_fields_only_where_they_exist(demo, tiny_bert):
    def read(data, **overrides):
        config = plan_of(
            "qa_multianswer", data, backbone=tiny_bert, overrides=overrides
        ).settings.config
        return config.fields, config.router.features.fields, config.router.features.analysis.tokens

    assert read(demo) == (("title",), ("title",), "alphanumeric")
    assert read(corpus()) == (("all",), ("all",), "words")
    assert read(corpus("recitals", language="en")) == (("all",), ("all",), "words")
    assert read(dataclasses.replace(demo, language="de")) == (("all",), ("all",), "words")
    assert read(corpus(), fields=["title"]) == (("title",), ("all",), "words")


@pytest.mark.parametrize(
    ("fields", "read"),
    [
        ("[title, header]", ("all",)),
        ("[header, body]", ("header", "body")),
        ("[title]", ("title",)),
        ("[titel]", None),
    ],
)
def test_a_recipes_fields_fall_back_unless_they_are_misspelt_or_hold_the_body(fields, read):
    Path("r.yaml").write_text(f"features: [{{fields: {fields}}}]")
    if read:
        assert plan_of("knn", corpus(), config="r.yaml").settings.config.features[0].fields == read
    else:
        with pytest.raises(HarnessError, match="Unknown field"):
            plan_of("knn", corpus(), config="r.yaml")


def test_resolved_values_stay_as_they_are_when_saved_as_a_recipe():
    chosen = {"features": [{"fields": ["title", "recitals"]}]}
    first = plan_of("knn", corpus(), overrides=chosen).settings
    Path("r.yaml").write_text(json.dumps(first.values))
    assert plan_of("knn", corpus(), config="r.yaml").settings.config == first.config


@pytest.mark.parametrize("edited", ["work/data/weight.txt", "elsewhere/my_weight.py"])
def test_what_a_plugin_reads_as_it_is_imported_is_read_again_after_an_edit(edited, monkeypatch):
    for folder in ("work/data", "elsewhere"):
        Path(folder).mkdir(parents=True)
    monkeypatch.syspath_prepend("elsewhere")
    Path("work/p.py").write_text(READS_ON_IMPORT)
    seen = []
    for value in (1, 2):
        Path("work/data/weight.txt").write_text("WEIGHT = 1")
        Path("elsewhere/my_weight.py").write_text("WEIGHT = 1")
        Path(edited).write_text(f"WEIGHT = {value}")
        seen.append(load_code("work/p.py:Mine"))
    assert [code.kind.total for code in seen] == [2, 3]
    assert seen[0].version != seen[1].version


def test_an_installed_plugin_that_is_edited_after_its_import_is_never_skipped(install, monkeypatch):
    folder = install("edited", edited="edited_plugin:Mine")
    source = "from tests.support import Names\nclass Mine(Names): pass\n"
    (folder / "edited_plugin.py").write_text(source)
    assert load_code("edited").is_known
    (folder / "edited_plugin.py").write_text(source + "# An edit")
    assert not load_code("edited").is_known
    monkeypatch.delitem(sys.modules, "edited_plugin")


def test_no_shipped_recipe_knows_a_data_set_by_name():
    recipes = [recipe for name in approach_names() for recipe in recipes_of(name).values()]
    assert len(recipes) > 30
    assert [recipe for recipe in recipes if "on_datasets" in recipe] == []


@pytest.mark.parametrize(("headline", "epoch"), [("RP@5", 1), ("train-labels/nDCG@5", 2)])
def test_the_headline_picks_the_best_epoch(headline, epoch, demo, tiny_bert, monkeypatch):
    figures = iter(
        [{"RP@5": 0.9, "train-labels/nDCG@5": 0.1}, {"RP@5": 0.5, "train-labels/nDCG@5": 0.2}]
    )
    monkeypatch.setattr(
        "harness.evaluation.evaluator.Evaluator.after_epoch",
        lambda _: {"validation": next(figures)},
    )
    settings = {"epochs": 2, "units": 4, "best_by": None, "validate_every": 1}
    data = dataclasses.replace(demo, headline=headline)
    run = run_demo("bilstm_aslcb", dataset=data, backbone=tiny_bert, sample=8, overrides=settings)
    assert run.record.approach_metrics["best_epoch"] == epoch


def test_a_class_attribute_changes_one_fact_of_the_info():
    class Parent(Names):
        info = harness.ApproachInfo(version="2", learns_from="texts")

    class Child(Parent):
        version = "3"

    mixed = type("Mixed", (type("Mixin", (), {"version": "7", "files": "its own"}), Child), {})
    assert (mixed.info.version, mixed.info.files) == ("7", ())
    assert (Child.info.version, Child.info.learns_from, Parent.info.version) == ("3", "texts", "2")
    with pytest.raises(HarnessError, match="documents_per_batch"):
        type("Broken", (Names,), {"documents_per_batch": 0})
