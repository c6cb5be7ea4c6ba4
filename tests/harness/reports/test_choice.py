"""Which row stands for an approach."""

import json

import numpy as np
import pytest

import harness
from harness.store.versions import sealed
from tests.support import Names, run_demo

pytestmark = pytest.mark.usefixtures("toys")


def posed(bonus, validation, test=None, seed=0):
    run = run_demo(overrides={"bonus": bonus}, seed=seed, sample=20)
    content = json.loads((path := run.folder / "result.json").read_text())
    for own in content["evaluations"]:
        if own["protocol"] == "open":
            own["metrics"] |= validation if own["split"] == "validation" else test or {}
    path.write_text(json.dumps(sealed(content)))
    return run.record.run


def shown(**options):
    return [cell["runs"] for cell in harness.summary(**options).to_json()[0]["cells"]]


@pytest.mark.slow
def test_the_first_metric_that_is_shown_chooses_in_its_own_direction():
    wide = posed(1, {"RP@5": 0.9, "micro-F1": 0.6, "hamming": 0.2})
    sharp = posed(2, {"RP@5": 0.8, "micro-F1": 0.7, "hamming": 0.1})
    assert shown() == [[wide]]
    assert shown(metrics="micro-F1") == shown(metrics="hamming") == [[sharp]]
    assert shown(metrics="micro-F1,RP@5") == [[sharp], [sharp]]
    assert harness.compare("names", wide, metrics="micro-F1").first_runs[0].record.run == sharp


def test_a_tie_on_validation_is_not_broken_on_test():
    first = posed(2, {"RP@5": 0.5}, {"RP@5": 0.1})
    posed(3, {"RP@5": 0.5}, {"RP@5": 0.9})
    assert shown() == [[first]]


def test_one_seed_displaces_three_only_with_a_lead_that_luck_cannot_explain():
    three = [posed(1, {"RP@5": value}, seed=n) for n, value in enumerate([0.50, 0.52, 0.54])]
    # The bound is 0.52 + 2.92 * 0.02 * sqrt(1 + 1/3) = 0.587.
    posed(2, {"RP@5": 0.58}, seed=7)
    assert shown() == [three]
    clear = posed(3, {"RP@5": 0.60})
    assert shown() == [[clear]]


@pytest.mark.parametrize("is_sampled_better", [True, False])
def test_rows_are_compared_on_the_documents_that_both_have(demo, monkeypatch, is_sampled_better):
    """The recorded values, which are of different documents, say the opposite."""
    validation = demo.splits["validation"]
    gold = dict(zip(validation.ids, validation.gold.toarray(), strict=True))
    sample = demo.split("validation", 10).ids
    # By bonus, the documents that it gets wrong. The run with bonus 1 sees only the sample.
    others = [id_ for id_ in gold if id_ not in sample]
    wrong = {1: sample[:2], 2: sample[:3]} if is_sampled_better else {1: sample[:1], 2: others}

    def score(self, documents):
        rows = np.array([gold.get(d.id, self.prior) for d in documents])
        return rows * [[-1 if d.id in wrong[self.config.bonus] else 1] for d in documents]

    monkeypatch.setattr(Names, "score", score)
    sampled = run_demo(overrides={"bonus": 1, "sample.validation": 10}).record
    full = run_demo(overrides={"bonus": 2}).record
    better, worse = (sampled, full) if is_sampled_better else (full, sampled)
    assert better.metrics("validation")["RP@5"] < worse.metrics("validation")["RP@5"]
    assert shown() == [[better.run]]
