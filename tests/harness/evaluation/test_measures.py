import numpy as np
import pytest

from harness import TaggedList
from tests.support import TOY_PLUGINS, Names, run_demo


class ByName(Names):
    """Tags the categories that the title names, wherever they stand."""

    def picks(self, question):
        return [term.name in question.document.title for term in question.choices.categories]

    def tag(self, questions):
        return [
            TaggedList(np.array(q.choices.spans), np.array(self.picks(q), float)) for q in questions
        ]


class ByPlace(ByName):
    def picks(self, question):
        return np.arange(len(question.choices.categories)) == 0


@pytest.fixture(autouse=True)
def _taggers(install):
    install(
        "taggers",
        by_name=f"{__name__}:ByName",
        by_place=f"{__name__}:ByPlace",
        names=TOY_PLUGINS["names"],
    )


def measured(approach, **measure):
    changes = {"measure": measure, "thresholds": {"gold-subdomains": 0.5}}
    return run_demo(approach, sample=40, overrides=changes).record


@pytest.mark.slow
def test_only_a_tagger_that_goes_by_place_flips():
    steady, biased = (
        measured(n, flips=True).metrics("validation") for n in ("by_name", "by_place")
    )
    assert (steady["flips/answers"], steady["flips/lists"]) == (0, 0)
    # A list that flips has two picks that differ, and any other has one that does not.
    share = biased["flips/lists"]
    assert share > 0.7
    assert biased["flips/answers"] == pytest.approx(2 * share / (1 + share))


@pytest.mark.slow
def test_zero_shot_is_measured_on_all_such_documents_whatever_the_sample(demo):
    test, unseen = demo.splits["test"], np.flatnonzero(demo.splits["train"].label_counts == 0)
    rows, places = test.gold[:, unseen].nonzero()
    record = measured("by_name", zero_shot=True)
    ranked, listed = (found for found in record.evaluations if found.sample == "zero-shot")
    assert ranked.documents == listed.documents == len(set(rows)) > 5
    assert ranked.metrics["zero/RP@5"] == run_demo("by_name").metrics["zero/RP@5"]
    titles = [test.documents[row].title for row in rows]
    named = [demo.labels.names[unseen[p]] in title for p, title in zip(places, titles, strict=True)]
    assert listed.metrics["zero/relaxed/R"] == pytest.approx(np.mean(named))
    assert record.metrics() == measured("by_name").metrics()
    assert record.hash != measured("by_name").hash
    untagged = measured("names", zero_shot=True).evaluations[-1].metrics
    assert all(untagged[f"zero/relaxed/{n}"] == listed.metrics[f"zero/relaxed/{n}"] for n in "PR")
