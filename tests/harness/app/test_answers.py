"""What the app works out before it draws anything."""

import pytest
from sklearn.naive_bayes import MultinomialNB

import harness
from harness.app.answers import answer_of
from harness.app.classify import use_elsewhere
from harness.app.label_search import LabelDirectory
from harness.plugins.scaffold import new_plugin
from tests.support import run_demo


def test_a_run_says_what_it_reads_and_a_damaged_one_says_so():
    good, damaged = (run_demo(name, sample=20) for name in ("label_match", "knn"))
    (damaged.folder / "model/labels.json").write_text("{")
    document = harness.Document("1", "Decision on wine")
    answer = answer_of(good, document)
    assert answer.note.startswith("Reads title, ")
    assert (answer.labels[0].name, answer.problem) == ("wine", "")
    assert "is damaged" in answer_of(damaged, document).problem


def test_an_exact_name_comes_before_the_names_that_hold_it(demo):
    found = [term.name for term in LabelDirectory(demo.labels, None).search("SUGAR")]
    assert (found[0], sorted(found[1:])) == ("sugar", ["raw sugar", "white sugar"])


@pytest.mark.slow
def test_a_run_that_the_app_does_not_open_has_the_command_that_does():
    new_plugin("mine", kind="external")
    approaches = "label_match", MultinomialNB(), "mine/mine.yaml"
    assert [use_elsewhere(run_demo(approach, sample=20)) for approach in approaches] == [
        None,
        "Runs of scikit-learn estimators. Use: harness predict RUN",
        "Runs of mine.yaml. Use: harness predict RUN --approach PATH/mine.yaml",
    ]
