"""Annif's MLLM."""

import numpy as np
import pytest

import harness
from approaches.annif.mllm import Mllm, MllmConfig

pytestmark = pytest.mark.usefixtures("environments")
# The trained model, asked as Annif's backend asks it.
ANNIFS_OWN_SCORES = """
import runpy
import numpy as np

class Model(runpy.run_path({script!r})["Model"]):
    def annifs_scores(self, inputs):
        scores = np.full((len(inputs), len(self.vocabulary.subjects)), -np.inf)
        for row, text in zip(scores, inputs):
            candidates = self.model.generate_candidates(text, self.analyzer)
            for score, label in self.model.predict(candidates):
                row[label] = score
        return scores

    def links(self):
        return [self.model._broader_matrix.nnz, self.model._related_matrix.nnz]
"""


def fitted_on(rows, labels, **settings):
    texts, columns = zip(*rows, strict=True)
    documents = [harness.Document(str(number), body=text) for number, text in enumerate(texts)]
    train = harness.Split(documents, harness.indicator_matrix(columns, len(labels)))
    approach = Mllm(MllmConfig(**settings), harness.Context(labels))
    approach.fit(train, train)
    return approach


@pytest.mark.library
def test_its_saved_model_gives_the_scores_of_annifs_own_classifier(demo, tmp_path, monkeypatch):
    stored = demo.labels.to_json()
    stored["thesaurus"]["links"]["related"] = [demo.labels.ids[:2]]
    config = MllmConfig(min_samples_leaf=2)
    context = harness.Context(harness.LabelSpace.from_json(stored))
    (script := tmp_path / "own.py").write_text(ANNIFS_OWN_SCORES.format(script=str(Mllm.script)))
    trained, loaded = Mllm(config, context), Mllm(config, context)
    monkeypatch.setattr(trained, "script", script)
    trained.fit(demo.splits["train"], demo.splits["validation"])
    trained.save(tmp_path)
    loaded.load(tmp_path)
    documents = [*demo.splits["test"].documents, harness.Document("empty", "")]
    expected = trained.call("annifs_scores", inputs=trained.inputs(documents))
    scores, is_match = harness.score_densely(loaded, documents), np.isfinite(expected)
    assert len(np.unique(expected)) > 10
    assert scores[is_match] == pytest.approx(expected[is_match], abs=1e-6)
    assert np.all(scores[~is_match] == harness.NO_SCORE)
    assert trained.call("links") == [33, 2]


@pytest.mark.library
def test_it_learns_which_matches_count_and_finds_a_label_without_documents():
    rows = [("Wines are sold. Then comes coal.", [2]), ("Coal is sold. Then comes wine.", [0])] * 40
    labels = harness.LabelSpace(["coal", "ferry", "wine"])
    approach = fitted_on(rows, labels, analysis={"stemmer": "en"})
    document = harness.Document("", body="Ferries are sold. Then comes coal.")
    coal, ferry, wine = harness.score_densely(approach, [document])[0]
    assert (ferry, coal, wine) == (1, 0, harness.NO_SCORE)


@pytest.mark.library
def test_it_stops_where_no_name_is_in_the_texts():
    with pytest.raises(harness.HarnessError, match=r"0 right and 0 wrong.*'labels: FILE'"):
        fitted_on([("wine", [0]), ("coal", [1])], harness.LabelSpace(["abc", "xyz"]))


@pytest.mark.parametrize("ids", [["1", "2"], ["n44.8", "s72.001a"], ["http://a.org/1", "urn:b:2"]])
def test_it_refuses_labels_without_names(ids):
    with pytest.raises(harness.HarnessError, match=r"have only ids.*'labels: FILE'"):
        fitted_on([("wine", [0]), ("coal", [1])], harness.LabelSpace(ids))


def test_it_refuses_an_analysis_that_it_would_not_follow():
    with pytest.raises(harness.HarnessError, match=r"analysis\.tokens=words"):
        fitted_on([("wine", [0])], harness.LabelSpace(["wine"]), analysis={"tokens": "characters"})
