import pytest

from harness import HarnessError
from harness.plugins.recipes import parse_overrides, read_recipe, recipes_of
from harness.plugins.registry import approach_names, load_approach, summary
from tests.support import plan_of


def test_a_broken_plugin_is_listed_without_running_and_stops_no_other(install):
    site = install("broken", broken="broken_plugin:Broken", absent="absent_plugin:Absent")
    (site / "broken_plugin.py").write_text('"""It fails."""\nraise RuntimeError("boom")')
    assert summary("broken") == ["", "", "It fails."]
    assert summary("absent")[-1].startswith("Broken:")
    with pytest.raises(HarnessError, match=r"Cannot import the approach 'broken'.*boom"):
        load_approach("broken")
    assert load_approach("label_tree").__name__ == "LabelTree"


def test_duplicate_misspelt_and_unfit_plugins_are_errors(install):
    install("rival", label_tree="rival:Tree", plain="pathlib:Path", half="harness:Approach")
    for name, message in {
        "label_tree": "registered as .* and as rival:Tree",
        "qa_multi": "Did you mean 'qa_multianswer'",
        "plain": "not a subclass",
        "half": "lacks these methods: fit, load, save, score",
    }.items():
        with pytest.raises(HarnessError, match=message):
            load_approach(name)


def test_a_plugin_brings_its_own_recipes(install):
    site = install("own", own="own_plugin:Own")
    (site / "own_plugin" / "recipes").mkdir(parents=True)
    (site / "own_plugin" / "__init__.py").touch()
    (site / "own_plugin" / "recipes" / "big.yaml").write_text("default: true\nsize: 9")
    assert read_recipe("own", None, None) == ("big", {"default": True, "size": 9})


def test_set_reads_values_as_people_mean_them():
    found = parse_overrides(["rate=1e-3", "name=no", "fields=[title, body]", "a.b = x=y"])
    assert found == {"rate": 0.001, "name": "no", "fields": ["title", "body"], "a.b": "x=y"}


def test_set_changes_one_nested_key_and_keeps_the_defaults_beside_it(tiny_bert):
    changes = {"router.features.min_documents": 3, "sample.train": 9}
    plan = plan_of("qa_multianswer", overrides=changes, backbone=str(tiny_bert))
    features = plan.settings.config.router.features
    assert (features.min_documents, features.fields, features.max_terms) == (3, ("title",), 50_000)
    assert (plan.settings.run.sample.train, plan.settings.run.sample.test) == (9, "z95")


@pytest.mark.parametrize("approach", approach_names())
def test_every_approach_has_one_default_recipe_and_a_summary(approach):
    assert sum(bool(recipe.get("default")) for recipe in recipes_of(approach).values()) == 1
    info = load_approach(approach).info
    paradigm, implementation, sentence = summary(approach)
    assert (paradigm, implementation) == (info.paradigm, info.implementation)
    assert paradigm and implementation and sentence.endswith(".")
